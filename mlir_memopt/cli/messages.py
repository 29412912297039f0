"""Diagnostics on standard error, with file:line:col, the source line and a caret."""

import re
import sys
from array import array
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import IO
from unicodedata import combining, east_asian_width

from mlir_memopt.diagnostics import Diagnostic, Frame

# One line of IR can hold a whole tensor, and a note can quote a whole function.
_BYTES_AROUND_CARET = 160
_NOTE_CHARACTERS = 2000
_CALLERS = 10

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_copies: dict[str, IO[bytes]] = {}


def print_diagnostic(diagnostic: Diagnostic) -> None:
    text = "\n".join(_render(diagnostic))
    print(_CONTROL_CHARACTERS.sub("?", text), file=sys.stderr, flush=True)


def quote_from(name: str, copy: IO[bytes]) -> None:
    """Take the source lines of the file `name` from `copy`."""
    _copies[name] = copy


def _render(diagnostic: Diagnostic, quoted: Frame | None = None) -> Iterator[str]:
    location, message = diagnostic.location, diagnostic.message
    frame = location.frames[0] if location and location.frames else None
    if diagnostic.severity == "note" and len(message) > _NOTE_CHARACTERS:
        message = f"{message[:_NOTE_CHARACTERS]}..."
    yield f"{location or Path(sys.argv[0]).name}: {diagnostic.severity}: {message}"
    if location and frame and frame != quoted:
        yield from _excerpt(frame)
        if "callsite(" in location.text:
            for caller in location.frames[1 : 1 + _CALLERS]:
                yield f"{caller}: note: called from"
                yield from _excerpt(caller)
    for note in diagnostic.notes:
        yield from _render(note, frame)


def _excerpt(frame: Frame) -> Iterator[str]:
    lines = _lines_of(frame.file)
    span = lines.span(frame.line) if lines else None
    if not lines or not span:
        return
    start, end = span
    caret = min(start + max(frame.column - 1, 0), end)  # Columns count bytes.
    first, last = max(start, caret - _BYTES_AROUND_CARET), min(end, caret + _BYTES_AROUND_CARET)
    before = "..." * (first > start) + lines.data[first:caret].decode(errors="replace")
    after = lines.data[caret:last].decode(errors="replace").rstrip("\r") + "..." * (last < end)
    yield before + after
    yield "".join(map(_blank, before)) + "^"


def _blank(character: str) -> str:
    if character == "\t":
        return character
    return "" if combining(character) else "  " if east_asian_width(character) in "WF" else " "


class _Lines:
    """A file's lines, found no further than they are asked for."""

    def __init__(self, file: IO[bytes]) -> None:
        self.data = mmap(file.fileno(), 0, access=ACCESS_READ)
        self._starts = array("q", [0])

    def span(self, line: int) -> tuple[int, int] | None:
        while len(self._starts) <= line and self._starts[-1] <= len(self.data):
            newline = self.data.find(b"\n", self._starts[-1])
            self._starts.append((len(self.data) if newline < 0 else newline) + 1)
        if not 0 < line < len(self._starts):
            return None
        return self._starts[line - 1], self._starts[line] - 1


@lru_cache(maxsize=32)
def _lines_of(name: str) -> _Lines | None:
    """Locations name files of other machines too, so a missing one is no fault."""
    with suppress(OSError, ValueError):
        if name in _copies:
            return _Lines(_copies[name])
        if Path(name).is_file():
            with Path(name).open("rb") as file:
                return _Lines(file)
    return None
