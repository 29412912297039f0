"""Counts the memory that a program uses as it is written, for the report and for budgets.

It shares no code with the passes' estimates in `cost/`, so that each can check the other.

1. `events` reduces a function to its allocations, frees and calls, inside their control flow.
2. `simulation` adds those up, innermost first, to the function's peak. `accounts` supplies the
   bytes of each buffer and call.
3. `replay` retraces the path to that peak, to find the live bytes at each op and whose they are.
4. `functions` collects the figures, with the slots of arenas from `slots`.
"""
