"""What a pass is: a frozen dataclass whose fields are its options."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

from mlir_memopt.bindings import Handle
from mlir_memopt.model.capture import capture_diagnostics
from mlir_memopt.passes.session import Session

T = TypeVar("T")


def option(default: T, help: str, parse: Callable[[str], Any] | None = None) -> T:
    """Declare a pass option, spelled with dashes in pipeline text.

    `bool`, `int`, `float`, `str` and `Literal` fields are read by their type; others need `parse`.
    """
    return field(default=default, metadata={"help": help, "parse": parse})


@dataclass(frozen=True)
class Pass:
    """A pass. The first line of a subclass's docstring is its help."""

    name: ClassVar[str]

    def run(self, operation: Handle) -> None:
        """Transform `operation` in place. To fail, raise `MemoptError` or emit an MLIR error."""
        raise NotImplementedError

    def apply(self, session: Session) -> None:
        """Run within a pipeline. The built-in passes override this to share one snapshot."""
        session.invalidate()
        operation = session.operation
        with (
            capture_diagnostics(operation.context, session.emit, errors_fail=True),
            operation.context,
            operation.location,
        ):
            self.run(operation)
