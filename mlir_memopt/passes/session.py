"""The state that consecutive passes over one operation share."""

import gc
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from mlir_memopt.bindings import Handle
from mlir_memopt.diagnostics import Diagnostic

if TYPE_CHECKING:
    from mlir_memopt.analysis.program import Program

_RECURSION_LIMIT = 1_000_000


class Session:
    """An operation (a module or a function), its snapshot, and where remarks go."""

    def __init__(
        self, operation: Handle, emit: Callable[[Diagnostic], None], remarks: bool = False
    ) -> None:
        self.operation = operation.operation
        self.emit = emit
        self.remarks = remarks
        self._program: Program | None = None

    @property
    def program(self) -> "Program":
        """The snapshot and its analyses. Use it within `working`."""
        if self._program is None:
            from mlir_memopt.analysis.program import Program  # Keeps start-up lean.

            self._program = Program(self.operation)
        return self._program

    def invalidate(self) -> None:
        """Forget the snapshot: something else has changed the IR."""
        self._program = None

    def reanalyse(self) -> None:
        """Keep the snapshot, but forget the calls and summaries: edits have crossed functions."""
        program = self.program
        snapshot = program.snapshot
        snapshot.functions[:] = [each for each in snapshot.functions if not each.op.erased]
        self._program = type(program)(self.operation, snapshot)

    @contextmanager
    def on_clone(self) -> Iterator["Session"]:
        """A silent session, already `working`, on a copy that is thrown away."""
        trial = Session(self.operation.clone(False), lambda diagnostic: None)
        with trial.working():
            yield trial

    @contextmanager
    def working(self) -> Iterator[None]:
        """Enter the IR's context, allow for deep nesting, and pause the garbage collector."""
        with _INTERPRETER_SETTINGS, self.operation.context, self.operation.location:
            yield


class _InterpreterSettings:
    """Both settings belong to the process, so the last thread to leave restores them.

    The collector would rescan the growing snapshot again and again, for a third of the time.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit, self._was_collecting = sys.getrecursionlimit(), gc.isenabled()
                sys.setrecursionlimit(max(self._limit, _RECURSION_LIMIT))
                gc.disable()
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                sys.setrecursionlimit(self._limit)
                if self._was_collecting:
                    gc.enable()


_INTERPRETER_SETTINGS = _InterpreterSettings()
