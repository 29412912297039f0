"""A command's output: a file or standard output, for Python or a native printer."""

import errno
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import BinaryIO

from mlir_memopt.cli import command
from mlir_memopt.files import cannot_write, naming_failures, open_file, open_stream

_STDOUT_NAME = "<stdout>"
_BLOCK_BYTES = 2**16


class OutputFile:
    """Where a command writes. A write that fails raises `MemoptError`."""

    def __init__(self, name: str, file: BinaryIO) -> None:
        self.name = name
        self._file = file

    def write(self, data: str | bytes) -> None:
        with naming_failures(self.name):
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
            raise cannot_write(self.name, os.strerror(code if code > 0 else errno.EINTR))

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
def open_output(path: str | Path) -> Iterator[OutputFile]:
    """Write to `path`, or standard output for `-`. On an exception an existing file stays as is."""
    name = str(path)
    opened: AbstractContextManager[BinaryIO]
    if name == "-":
        sys.stdout.flush()
        name, opened = _STDOUT_NAME, open_stream(1)
    else:
        opened = open_file(name, command.remove_at_exit)
    with opened as file:
        yield OutputFile(name, file)
