"""Output files, which are replaced whole or not at all."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from mlir_memopt.diagnostics import MemoptError


def open_file(
    name: str, on_draft: Callable[[Path], None] = lambda draft: None
) -> AbstractContextManager[BinaryIO]:
    """On an exception an existing file stays as it is. `on_draft` hears of the temporary file."""
    with naming_failures(name):
        is_special = Path(name).exists() and not Path(name).is_file()
    if is_special or name.startswith(("/dev/std", "/dev/fd/")):
        return open_stream(name)
    return _replacement(name, on_draft)


@contextmanager
def open_stream(target: str | int) -> Iterator[BinaryIO]:
    """A device, pipe or descriptor. Flush each write: a failure to close is not reported."""
    with naming_failures(str(target)):
        file = open(target, "ab", closefd=isinstance(target, str))  # noqa: SIM115
    try:
        yield file
    finally:
        with suppress(OSError):
            file.close()


@contextmanager
def _replacement(name: str, on_draft: Callable[[Path], None]) -> Iterator[BinaryIO]:
    target = Path(os.path.realpath(name))
    draft = target.with_name(f".memopt-{os.urandom(6).hex()}.tmp")
    on_draft(draft)
    with naming_failures(name):
        if target.exists():
            target.open("ab").close()  # A rename would get past a read-only file.
        file = draft.open("xb")
    try:
        yield file
        with naming_failures(name):
            file.close()
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
    finally:
        with suppress(OSError):
            file.close()
        draft.unlink(missing_ok=True)


@contextmanager
def naming_failures(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise cannot_write(name, error.strerror) from None


def cannot_write(name: str, reason: str | None) -> MemoptError:
    return MemoptError(f"cannot write '{name}': {reason}")
