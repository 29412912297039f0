"""Runs programs in a child process, so that a crash or a hang is an error like any other."""

import faulthandler
import multiprocessing
import resource
import signal
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Self

from mlir_memopt.diagnostics import Diagnostic, MemoptError
from mlir_memopt.execution.program import Program
from mlir_memopt.execution.records import Run, Settings

Progress = Callable[[str], None]
"""Called a few times a second with the stage: `compiling` or `running`."""

_PROGRESS_INTERVAL = 0.25
_RUNS_PER_CHILD = 200
"""The JIT and the MLIR context only ever grow."""


class Crash(MemoptError):
    """The program, or the compiler on its way to it, died or ran out of time."""


class Sandbox:
    """A child process that serves many runs, and is replaced after any that may have hurt it."""

    def __init__(self) -> None:
        self._child: tuple[BaseProcess, Connection] | None = None
        self._runs = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def measure(
        self,
        source: str | bytes,
        function: str = "main",
        settings: Settings | None = None,
        progress: Progress | None = None,
    ) -> Run:
        """Compile `function` of the module `source`, text or bytecode, and call it once."""
        try:
            run = self._request(source, function, settings or Settings(), progress)
        except BaseException:
            self.close()
            raise
        self._runs += 1
        if run.faults or self._runs >= _RUNS_PER_CHILD:
            self.close()
        return run

    def close(self) -> None:
        if self._child:
            process, connection = self._child
            process.kill()
            process.join()
            connection.close()
        self._child, self._runs = None, 0

    def _request(
        self, source: str | bytes, function: str, settings: Settings, progress: Progress | None
    ) -> Run:
        process, connection = self._child = self._child or _start_child()
        stage = "compiling"
        try:
            connection.send((source, function, settings))
            while True:
                while progress and not connection.poll(_PROGRESS_INTERVAL):
                    progress(stage)
                match connection.recv():
                    case Run() as run:
                        return run
                    case Diagnostic() as error:
                        raise MemoptError(error.message, error.location, error.notes)
                    case next_stage:
                        stage = next_stage
        except (EOFError, ConnectionError):
            process.join()
            raise Crash(f"{_cause(process.exitcode or 0, settings)} while {stage}") from None


def measure(source: str | bytes, function: str = "main", settings: Settings | None = None) -> Run:
    """One run in a sandbox of its own."""
    with Sandbox() as sandbox:
        return sandbox.measure(source, function, settings)


def _start_child() -> tuple[BaseProcess, Connection]:
    # A fork has the bindings loaded already, and asks nothing of the caller's `__main__`.
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs, ours), daemon=True)
    process.start()
    theirs.close()
    return process, ours


def _serve(connection: Connection, parents_end: Connection) -> None:
    parents_end.close()
    faulthandler.disable()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The timer's default action kills native code too, even if the parent is long gone.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    try:
        while True:
            source, function, settings = connection.recv()
            signal.setitimer(signal.ITIMER_REAL, settings.timeout)
            reply = _run(source, function, settings, connection)
            signal.setitimer(signal.ITIMER_REAL, 0)
            connection.send(reply)
    except (EOFError, ConnectionError):
        return


def _run(
    source: str | bytes, function: str, settings: Settings, connection: Connection
) -> Run | Diagnostic:
    try:
        program = Program(source, function, settings)
        connection.send("running")
        return program.run()
    except MemoptError as error:
        return error.diagnostic
    except MemoryError:
        return Diagnostic("error", f"this machine has too little memory to run @{function}")


def _cause(exit_code: int, settings: Settings) -> str:
    if exit_code == -signal.SIGALRM:
        return f"timed out after {settings.timeout:g} s"
    if exit_code < 0:
        return f"crashed with {signal.Signals(-exit_code).name}"
    return f"exited with status {exit_code}"
