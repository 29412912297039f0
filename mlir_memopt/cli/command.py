"""Runs a command so that every way it can end is one message and an exit code.

The work happens in a child process. Native code holds the GIL for seconds on end and may abort, so
only a parent can answer Ctrl-C at once, put a crash into words, and clean up after either.
"""

import ctypes
import errno
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from mlir_memopt.cli.messages import print_diagnostic
from mlir_memopt.diagnostics import MemoptError

FAILURE = 1
INTERNAL_ERROR = 70  # EX_SOFTWARE

# MLIR parses, verifies and prints recursively. Only the pages that are touched take memory.
_STACK_BYTES = 256 * 2**20
_RECURSION_LIMIT = 200_000
_STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
_PR_SET_PDEATHSIG = 1
_SHOW_CURSOR = "\x1b[?25h"

_leftovers_pipe: int | None = None


def run(work: Callable[[], int | None]) -> NoReturn:
    """Call `work` and exit with its result. It reports a failure by raising `MemoptError`."""
    global _leftovers_pipe
    _replace_closed_streams()
    leftovers, _leftovers_pipe = os.pipe()
    lifeline, held_by_supervisor = os.pipe()
    signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
    child = os.fork()
    if child == 0:
        os.close(held_by_supervisor)
        _work_on_large_stack(work, lifeline)
    code = _supervise(child)
    _remove_leftovers(leftovers)
    os._exit(code)


def remove_at_exit(path: Path) -> None:
    """Have `path` removed when the command ends, even by a signal."""
    if _leftovers_pipe is not None:
        os.write(_leftovers_pipe, bytes(path.absolute()) + b"\0")


def _replace_closed_streams() -> None:
    """Otherwise the next file to be opened would become that stream.

    Messages go to the null device. Input and output get it too, but opened the wrong way round,
    so that using them is still an error.
    """
    streams = (
        ("stdin", "r", os.O_WRONLY),
        ("stdout", "w", os.O_RDONLY),
        ("stderr", "w", os.O_WRONLY),
    )
    for name, mode, flags in streams:
        if getattr(sys, name) is None:
            descriptor = os.open(os.devnull, flags)  # The lowest free number: that of the stream.
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, mode, errors="backslashreplace"))


def _work_on_large_stack(work: Callable[[], int | None], lifeline: int) -> NoReturn:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)
    sys.setrecursionlimit(_RECURSION_LIMIT)
    _die_with_parent()
    # Processes that the work forks, such as one that runs compiled code, must not outlive it.
    os.register_at_fork(after_in_child=_die_with_parent)
    os.register_at_fork(
        after_in_child=lambda: threading.Thread(
            target=_end_with_supervisor, args=[lifeline], daemon=True
        ).start()
    )
    # Freeing a large module op by op takes as long as printing it, so skip the interpreter's exit.
    worker = threading.Thread(target=lambda: os._exit(_exit_code_of(work)))
    threading.stack_size(_STACK_BYTES)
    try:
        worker.start()
    except RuntimeError:
        os._exit(_complain("out of memory", FAILURE))
    threading.stack_size(0)
    _end_with_supervisor(lifeline)


def _die_with_parent() -> None:
    """`_end_with_supervisor` needs the GIL, which a native pass holds for as long as it runs."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _end_with_supervisor(lifeline: int) -> NoReturn:
    os.read(lifeline, 1)  # Nothing is ever written: this returns when the other end closes.
    os._exit(FAILURE)


def _exit_code_of(work: Callable[[], int | None]) -> int:
    try:
        try:
            return work() or 0
        finally:
            sys.stdout.flush()
    except SystemExit as request:
        return request.code if isinstance(request.code, int) else int(request.code is not None)
    except MemoptError as error:
        with suppress(OSError):
            print_diagnostic(error.diagnostic)
        return FAILURE
    except OSError as error:
        if error.errno == errno.EBADF:
            return _complain("standard output is closed", FAILURE)
        subject = f"{error.filename}: " if error.filename else ""
        return _complain(f"{subject}{error.strerror or error}", FAILURE)
    except MemoryError:
        return _complain("out of memory", FAILURE)
    except BaseException as error:
        if os.environ.get("MEMOPT_TRACEBACK"):
            sys.excepthook(type(error), error, error.__traceback__)
        advice = "please report it, with the traceback that MEMOPT_TRACEBACK=1 prints"
        return _complain(f"this is a bug: {error!r}; {advice}", INTERNAL_ERROR)


def _supervise(child: int) -> int:
    def forward(number: int, _frame: object) -> None:
        with suppress(ProcessLookupError):
            os.kill(child, number)

    for number in _STOP_SIGNALS:
        signal.signal(number, forward)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
    if code >= 0:
        return code
    if os.isatty(2):
        print(_SHOW_CURSOR, file=sys.stderr)  # A progress bar may have hidden it.
    if -code in _STOP_SIGNALS:
        return _complain("interrupted", 128 - code)
    if -code == signal.SIGKILL:
        return _complain("killed, most likely for want of memory", 128 - code)
    causes = "the input is damaged or nested too deeply, memory ran out, or a pass has a bug"
    return _complain(f"MLIR stopped ({signal.strsignal(-code)}): {causes}", INTERNAL_ERROR)


def _remove_leftovers(pipe: int) -> None:
    os.set_blocking(pipe, False)
    with suppress(BlockingIOError):
        for path in os.read(pipe, 2**16).split(b"\0"):
            if os.path.isdir(path):  # noqa: PTH112
                from shutil import rmtree  # Slow to import, and seldom needed.

                rmtree(path, ignore_errors=True)
            with suppress(OSError):
                os.unlink(path)  # noqa: PTH108


def _complain(message: str, code: int) -> int:
    with suppress(OSError):
        print_diagnostic(MemoptError(message).diagnostic)
    return code
