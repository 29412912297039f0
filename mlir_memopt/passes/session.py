"""The state that consecutive passes over one operation share."""

from collections.abc import Callable

from mlir_memopt.bindings import Handle
from mlir_memopt.diagnostics import Diagnostic


class Session:
    """An operation (a module or a function), its snapshot, and where remarks go."""

    def __init__(
        self, operation: Handle, emit: Callable[[Diagnostic], None], remarks: bool = False
    ) -> None:
        self.operation = operation.operation
        self.emit = emit
        self.remarks = remarks

    def invalidate(self) -> None:
        """Forget the snapshot: something else has changed the IR."""
