"""A command's output: a file is replaced whole, or not at all."""

import errno
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from mlir_memopt.cli import command
from mlir_memopt.diagnostics import MemoptError

_STDOUT_NAME = "<stdout>"
_BLOCK_BYTES = 2**16


class Output:
    """Where a command writes. A write that fails raises `MemoptError`."""

    def __init__(self, name: str, file: BinaryIO) -> None:
        self.name = name
        self._file = file

    def write(self, data: str | bytes) -> None:
        with _naming_failures(self.name):
            self._file.write(data.encode() if isinstance(data, str) else data)
            self._file.flush()

    def write_natively(self, print_to: Callable[[str], None], end: bytes = b"") -> None:
        """Take what a printer of the bindings writes to the path that it is given, then `end`.

        To a Python file it would hand every token and every tensor as `bytes`, and on the real path
        it would take a full disk as fatal. So it gets a pipe, which a process of ours empties.
        """
        reader, writer = os.pipe()
        pump = os.fork()
        if pump == 0:
            os.close(writer)
            os._exit(self._copy_from(reader))
        os.close(reader)
        try:
            print_to(f"/dev/fd/{writer}")
            os.write(writer, end)
        finally:
            os.close(writer)
            code = os.waitstatus_to_exitcode(os.waitpid(pump, 0)[1])
        if code:
            raise _cannot_write(self.name, os.strerror(code if code > 0 else errno.EINTR))

    def _copy_from(self, pipe: int) -> int:
        """Returns the `errno` of a failed write, or zero. Reads to the end either way."""
        failure = 0
        # Whole blocks: a short output is one write, which `| head` cannot cut off.
        with open(pipe, "rb") as reader:
            while block := reader.read(_BLOCK_BYTES):
                try:
                    if not failure:
                        self._file.write(block)
                        self._file.flush()
                except OSError as error:
                    failure = error.errno or errno.EIO
        return failure


@contextmanager
def open_output(path: str | Path) -> Iterator[Output]:
    """Write to `path`, or standard output for `-`. On an exception an existing file stays as is."""
    name = str(path)
    if name == "-":
        sys.stdout.flush()
        opened = _stream(1)
        name = _STDOUT_NAME
    else:
        with _naming_failures(name):
            is_special = Path(path).exists() and not Path(path).is_file()
        is_stream = is_special or name.startswith(("/dev/std", "/dev/fd/"))
        opened = _stream(name) if is_stream else _replacement(name)
    with opened as file:
        yield Output(name, file)


@contextmanager
def _stream(target: str | int) -> Iterator[BinaryIO]:
    with _naming_failures(str(target)):
        file = open(target, "ab", closefd=isinstance(target, str))  # noqa: SIM115
    try:
        yield file
    finally:
        with suppress(OSError):  # Each write is flushed, so this would repeat a reported failure.
            file.close()


@contextmanager
def _replacement(name: str) -> Iterator[BinaryIO]:
    target = Path(os.path.realpath(name))
    draft = target.with_name(f".memopt-{os.urandom(6).hex()}.tmp")
    command.remove_at_exit(draft)
    with _naming_failures(name):
        if target.exists():
            target.open("ab").close()  # A rename would get past a read-only file.
        file = draft.open("xb")
    try:
        yield file
        with _naming_failures(name):
            file.close()
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
    finally:
        with suppress(OSError):
            file.close()
        draft.unlink(missing_ok=True)


@contextmanager
def _naming_failures(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _cannot_write(name, error.strerror) from None


def _cannot_write(name: str, reason: str | None) -> MemoptError:
    return MemoptError(f"cannot write '{name}': {reason}")
