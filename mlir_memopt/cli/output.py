"""A command's output: a file is replaced whole, or not at all."""

import ctypes
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Literal

from mlir_memopt.bindings import Handle, bindings_of
from mlir_memopt.cli import command
from mlir_memopt.diagnostics import MemoptError

_STDOUT_NAME = "<stdout>"


class Output:
    """Where a command writes. A write that fails raises `MemoptError`."""

    def __init__(self, name: str, file: BinaryIO) -> None:
        self.name = name
        self._file = file

    def write(self, data: str | bytes) -> None:
        with _naming_failures(self.name):
            self._file.write(data.encode() if isinstance(data, str) else data)
            self._file.flush()

    def write_natively(self, operation: Handle, write: Callable[[Literal["-"]], None]) -> None:
        """Let a printer of the bindings write straight to the file descriptor.

        Given a Python file, it would make a `bytes` of every token and every tensor. Given a path,
        it would truncate. So it is given `-`, standard output, with this file in its place.
        """
        sys.stdout.flush()
        saved = os.dup(1)
        os.dup2(self._file.fileno(), 1)
        try:
            with _fatal_errors_to(operation, self._fail):
                write("-")
        finally:
            os.dup2(saved, 1)
            os.close(saved)

    def _fail(self, reason: bytes) -> None:
        command.fail(f"cannot write '{self.name}': {reason.decode().rpartition(': ')[2]}")


@contextmanager
def open_output(path: str | Path) -> Iterator[Output]:
    """Write to `path`, or standard output for `-`. On an exception an existing file stays as is."""
    name = str(path)
    if name == "-":
        sys.stdout.flush()
        yield Output(_STDOUT_NAME, open(1, "wb", closefd=False))  # noqa: SIM115
        return

    with _naming_failures(name):
        target = Path(os.path.realpath(path))
        is_stream = name.startswith(("/dev/std", "/dev/fd/")) or (
            target.exists() and not target.is_file()
        )
        draft = Path(path) if is_stream else _draft_of(target)
        file = draft.open("ab" if is_stream else "xb")
    try:
        yield Output(name, file)
        with _naming_failures(name):
            file.close()
            if not is_stream:
                with suppress(FileNotFoundError):
                    draft.chmod(target.stat().st_mode)
                draft.replace(target)
    finally:
        with suppress(OSError):
            file.close()
        if not is_stream:
            draft.unlink(missing_ok=True)


def _draft_of(target: Path) -> Path:
    if target.exists():
        target.open("ab").close()  # A rename would get past a read-only file.
    draft = target.with_name(f".memopt-{os.urandom(6).hex()}.tmp")
    command.remove_at_exit(draft)
    return draft


@contextmanager
def _naming_failures(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MemoptError(f"cannot write '{name}': {error.strerror}") from None


@contextmanager
def _fatal_errors_to(operation: Handle, handler: Callable[[bytes], None]) -> Iterator[None]:
    """LLVM takes a failed write as fatal, and its own message does not name the file."""
    extension = sys.modules[f"{bindings_of(operation).package}._mlir_libs._mlir"]
    llvm = ctypes.CDLL(extension.__file__)
    if not hasattr(llvm, "LLVMInstallFatalErrorHandler"):  # Hidden where LLVM is linked statically.
        yield
        return
    callback = ctypes.CFUNCTYPE(None, ctypes.c_char_p)(handler)
    llvm.LLVMInstallFatalErrorHandler(callback)
    try:
        yield
    finally:
        llvm.LLVMResetFatalErrorHandler()
