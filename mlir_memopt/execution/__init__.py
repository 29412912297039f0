"""JIT execution under a metered, poisoning heap.

Unlike the rest of the library, this layer imports the `mlir` package by name: it needs its JIT.
It shares nothing with the analyses, so that it can be a check on them.
"""

from mlir_memopt.execution.comparison import differences, regressions
from mlir_memopt.execution.runs import Run, Settings
from mlir_memopt.execution.sandbox import Crash, Sandbox, measure

__all__ = ["Crash", "Run", "Sandbox", "Settings", "differences", "measure", "regressions"]
