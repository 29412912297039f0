"""MLIR's own diagnostics as plain data, and its failures as `MemoptError`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

from mlir_memopt.bindings import Handle
from mlir_memopt.diagnostics import Diagnostic, MemoptError
from mlir_memopt.model.locations import read_location

Emit: TypeAlias = Callable[[Diagnostic], None]


@contextmanager
def capture_diagnostics(context: Handle, emit: Emit, errors_fail: bool = False) -> Iterator[None]:
    """Send what MLIR reports to `emit`. On failure the last error is raised instead.

    With `errors_fail`, an error is a failure even if nothing raises.
    """
    seen: list[Diagnostic] = []

    def handle(diagnostic: Handle) -> bool:
        seen.append(_read(diagnostic))
        return True

    # Left to themselves the bindings keep errors back, and abort if the pass then succeeds.
    previous, context.emit_error_diagnostics = context.emit_error_diagnostics, True
    try:
        with context.attach_diagnostic_handler(handle):
            yield
    except Exception as failure:
        # Each copy of the bindings has its own MLIRError.
        if not hasattr(failure, "error_diagnostics"):
            raise
        raise _take_last_error(seen) or MemoptError(str(failure)) from None
    else:
        if errors_fail and (error := _take_last_error(seen)):
            raise error
    finally:
        context.emit_error_diagnostics = previous
        for diagnostic in seen:
            emit(diagnostic)


def _take_last_error(seen: list[Diagnostic]) -> MemoptError | None:
    errors = [index for index, each in enumerate(seen) if each.severity == "error"]
    if not errors:
        return None
    last = seen.pop(errors[-1])
    return MemoptError(last.message, last.location, last.notes)


def _read(diagnostic: Handle) -> Diagnostic:
    try:
        message = diagnostic.message
    except RuntimeError:  # The bindings cannot hand over a message that quotes such a name.
        message = "something is wrong here, in an op with a name or string that is not UTF-8"
    return Diagnostic(
        diagnostic.severity.name.lower(),
        message,
        read_location(diagnostic.location),
        tuple(map(_read, diagnostic.notes)),
    )
