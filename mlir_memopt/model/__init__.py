"""Plain records of the IR, and the table of what each op does to memory."""
