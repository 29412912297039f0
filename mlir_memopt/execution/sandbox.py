"""Runs programs in a child process, so that a crash or a hang is an error like any other."""

import faulthandler
import gc
import multiprocessing
import os
import resource
import signal
import threading
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, Self, TypeVar

from mlir_memopt.diagnostics import MemoptError
from mlir_memopt.execution.compiled import CompiledFunction
from mlir_memopt.execution.runs import Run, Settings

T = TypeVar("T")

OnStage = Callable[[str], None]
"""Is told what a job is doing, such as `compiling` or `running`."""

_PROGRESS_INTERVAL = 0.25
_JOBS_PER_CHILD = 200
"""The JIT and the MLIR context only ever grow."""


class Crash(MemoptError):
    """The child process died or ran out of time."""


class Sandbox:
    """A child process that serves many jobs, and is replaced after any that may have hurt it."""

    def __init__(self) -> None:
        self._child: tuple[BaseProcess, Connection] | None = None
        self._jobs = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def measure(
        self,
        source: str | bytes,
        function: str = "main",
        settings: Settings | None = None,
        progress: OnStage | None = None,
    ) -> Run:
        """Compile `function` of the module `source`, text or bytecode, and call it once."""
        settings = settings or Settings()
        job = partial(_compile_and_run, source, function, settings)
        run = self.call(job, settings.timeout, progress)
        if run.faults:
            self.close()
        return run

    def call(
        self, job: Callable[[OnStage], T], timeout: float, progress: OnStage | None = None
    ) -> T:
        """Run a picklable `job` in the child. `progress` hears its stage a few times a second."""
        if self._jobs >= _JOBS_PER_CHILD:
            self.close()
        self._jobs += 1
        try:
            result: T = self._request(job, timeout, progress)
        except BaseException:
            self.close()
            raise
        return result

    def close(self) -> None:
        if self._child:
            process, connection = self._child
            process.kill()
            process.join()
            connection.close()
        self._child, self._jobs = None, 0

    def _request(self, job: Callable[..., Any], timeout: float, progress: OnStage | None) -> Any:
        process, connection = self._child = self._child or _start_child()
        stage = "starting"
        try:
            connection.send((job, timeout))
            while True:
                while progress and not connection.poll(_PROGRESS_INTERVAL):
                    progress(stage)
                match connection.recv():
                    case "stage", stage:
                        continue
                    case "result", result:
                        return result
                    case "error", error:
                        raise MemoptError(error.message, error.location, error.notes)
        except (EOFError, ConnectionError):
            process.join()
            raise Crash(f"{_cause(process.exitcode or 0, timeout)} while {stage}") from None


def measure(source: str | bytes, function: str = "main", settings: Settings | None = None) -> Run:
    """One run in a sandbox of its own."""
    with Sandbox() as sandbox:
        return sandbox.measure(source, function, settings)


def _compile_and_run(source: str | bytes, function: str, settings: Settings, enter: OnStage) -> Run:
    try:
        enter("compiling")
        program = CompiledFunction(source, function, settings)
        enter("running")
        return program.run()
    except MemoryError:
        raise MemoptError(f"this machine has too little memory to run @{function}") from None


def _start_child() -> tuple[BaseProcess, Connection]:
    # A fork has the bindings loaded already, and asks nothing of the caller's `__main__`.
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs,), daemon=True)
    # If the child collected one of our dead contexts, it would wait for threads that it lacks.
    gc.freeze()
    try:
        process.start()
    finally:
        gc.unfreeze()
    theirs.close()
    return process, ours


def _serve(connection: Connection) -> None:
    faulthandler.disable()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The timer's default action stops native code too, which no Python handler can.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    reply: tuple[str, object]
    while True:
        job, timeout = connection.recv()
        signal.setitimer(signal.ITIMER_REAL, timeout)
        try:
            reply = "result", job(lambda stage: connection.send(("stage", stage)))
        except MemoptError as error:
            reply = "error", error.diagnostic
        signal.setitimer(signal.ITIMER_REAL, 0)
        connection.send(reply)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _cause(exit_code: int, timeout: float) -> str:
    if exit_code == -signal.SIGALRM:
        return f"timed out after {timeout:g} s"
    if exit_code < 0:
        return f"crashed with {signal.Signals(-exit_code).name}"
    return f"exited with status {exit_code}"
