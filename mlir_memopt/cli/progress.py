"""A sign of life on standard error during long work."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_QUIET_SECONDS = 1
_SECONDS_PER_LOG_LINE = 10
_ERASE_LINE = "\r\x1b[K"


@contextmanager
def show_progress(subject: str) -> Iterator[Callable[[str], None]]:
    """Yield a function to call often with the stage. A terminal gets one line, a log a few."""
    start = time.monotonic()
    is_terminal = sys.stderr.isatty()
    due = _QUIET_SECONDS if is_terminal else _SECONDS_PER_LOG_LINE

    def update(stage: str) -> None:
        nonlocal due
        seconds = int(time.monotonic() - start)
        if seconds >= due:
            line = f"{subject}: {stage}, {seconds} s"
            sys.stderr.write(_ERASE_LINE + line if is_terminal else f"{line}\n")
            sys.stderr.flush()
            due = seconds + (1 if is_terminal else _SECONDS_PER_LOG_LINE)

    try:
        yield update
    finally:
        if is_terminal and due > _QUIET_SECONDS:
            sys.stderr.write(_ERASE_LINE)
            sys.stderr.flush()
