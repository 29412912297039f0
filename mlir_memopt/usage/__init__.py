"""The memory that a program uses as it is written, for the report and for budgets."""
