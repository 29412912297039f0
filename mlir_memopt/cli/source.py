"""A command's input, kept on disk so that its weights never become Python objects."""

import os
import sys
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import IO

from mlir_memopt.cli import command
from mlir_memopt.cli.limits import check_size
from mlir_memopt.cli.messages import print_diagnostic, quote_from
from mlir_memopt.converters import Conversion, Shapes, convert, needs_conversion
from mlir_memopt.diagnostics import MemoptError

STDIN_NAME = "<stdin>"

_BYTECODE_MAGIC = b"ML\xefR"
_BLOCK_BYTES = 2**16


@dataclass(frozen=True)
class Source:
    """MLIR text or bytecode. `name` is what locations call it; `path` is where its bytes are."""

    name: str
    path: str
    file: IO[bytes]
    start: tuple[int, int] | None = None
    """Of each part of a split file but the first, the line and column at which it begins."""
    conversion: Conversion = field(default_factory=Conversion)

    @contextmanager
    def mapped(self) -> Iterator[mmap | bytes]:
        if os.fstat(self.file.fileno()).st_size == 0:
            yield b""
        else:
            with mmap(self.file.fileno(), 0, access=ACCESS_READ) as data:
                yield data

    @property
    def is_bytecode(self) -> bool:
        return os.pread(self.file.fileno(), len(_BYTECODE_MAGIC), 0) == _BYTECODE_MAGIC

    def with_text(self, blocks: Iterable[bytes]) -> "Source":
        """Another text, whose lines are those of this one as far as messages quote them."""
        return _copy(self.name, blocks)

    def split(self, marker: str | None) -> Iterable["Source"]:
        """The parts between markers, each padded to keep its line and column numbers."""
        return self._parts(os.fsencode(marker)) if marker and not self.is_bytecode else [self]

    def _parts(self, marker: bytes) -> Iterator["Source"]:
        with self.mapped() as data:
            start = 0
            newlines = 0
            while start <= len(data):
                found = data.find(marker, start)
                end = len(data) if found < 0 else found
                columns = start - data.rfind(b"\n", 0, start) - 1
                padding = b"\n" * newlines + b" " * columns
                part = _copy(self.name, chain([padding], _blocks(data, start, end)))
                with part.file:
                    yield replace(part, start=(newlines + 1, columns + 1)) if start else part
                newlines += sum(block.count(b"\n") for block in _blocks(data, start, end))
                start = end + len(marker)


def read_source(
    path: str, shapes: Shapes | None = None, max_shapes: Shapes | None = None
) -> Source:
    """Open a file, or standard input for `-`. The shapes are for a model that is converted."""
    if needs_conversion(path):
        bounds = max_shapes or {}  # An input that has both is to be rewritten for every size.
        return _converted(
            path, {at: s for at, s in (shapes or {}).items() if at not in bounds}, bounds
        )
    name = STDIN_NAME if path == "-" else os.fsencode(path).decode(errors="replace")
    try:
        file = sys.stdin.buffer if path == "-" else Path(path).open("rb")  # noqa: SIM115
        check_size(name, os.fstat(file.fileno()).st_size)
        head = file.read(len(BOM_UTF8))
    except OSError as error:
        raise MemoptError(f"cannot read '{name}': {error.strerror}") from None
    if name == path and Path(path).is_file() and head != BOM_UTF8:
        return Source(name, path, file)
    rest = iter(partial(file.read, _BLOCK_BYTES), b"")
    source = _copy(name, chain([head.removeprefix(BOM_UTF8)], rest))
    quote_from(name, source.file)
    return source


def _converted(path: str, shapes: Shapes, max_shapes: Shapes) -> Source:
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(prefix="memopt-") as scratch:
        command.remove_at_exit(Path(scratch))
        text = Path(scratch, "model.mlir")
        conversion = convert(path, text, shapes, max_shapes, print_diagnostic)
        file = text.open("rb")
    name = os.fsencode(path).decode(errors="replace")
    quote_from(name, file)
    return Source(name, f"/dev/fd/{file.fileno()}", file, conversion=conversion)


def _blocks(data: mmap | bytes, start: int, end: int) -> Iterator[bytes]:
    return (data[at : min(at + _BLOCK_BYTES, end)] for at in range(start, end, _BLOCK_BYTES))


def _copy(name: str, blocks: Iterable[bytes]) -> Source:
    from tempfile import TemporaryFile  # Slow to import, and plain files do without.

    try:
        file = TemporaryFile()  # noqa: SIM115
        for block in blocks:
            file.write(block)
            check_size(name, file.tell())
        file.seek(0)
    except OSError as error:
        raise MemoptError(f"cannot copy '{name}' to a temporary file: {error.strerror}") from None
    return Source(name, f"/dev/fd/{file.fileno()}", file)
