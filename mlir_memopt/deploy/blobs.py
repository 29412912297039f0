"""Leaves the large `dense_resource` blobs of a text in its file, until they go to the object.

The parser would hold each as hex and as bytes: three times the weights in all.
"""

import os
import re
from binascii import unhexlify
from collections.abc import Iterator
from functools import partial
from typing import IO

import numpy as np
from numpy.typing import NDArray

from mlir_memopt.diagnostics import MemoptError

_LONG_LINE = 2**16
_BLOB = re.compile(rb' *(\w+): "0x[0-9A-Fa-f]{8}')
"""Its first four bytes state an alignment, which matters only in the parser's own memory."""
_GROUP = [b"{-#", b"dialect_resources: {", b"builtin: {"]
"""The lines before the blobs, as MLIR prints them. Any other form is left to the parser."""


class Blobs:
    """Those of one file, which must stay open."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._places: dict[str, range] = {}
        self._cuts: list[range] = []
        self._find()

    def __bool__(self) -> bool:
        return bool(self._places)

    def _find(self) -> None:
        matched, kept_end = 0, None
        for place, head, tail in _lines(self._file):
            if matched < len(_GROUP):
                matched = matched + 1 if head.strip() == _GROUP[matched] else 0
                kept_end = None
            elif (
                len(place) > _LONG_LINE
                and (blob := _BLOB.match(head))
                and tail.endswith((b'"\n', b'",\n'))
            ):
                is_last = tail.endswith(b'"\n')
                self._places[blob[1].decode()] = range(
                    place.start + blob.end(), place.stop - 3 + is_last
                )
                self._cuts.append(place)
                if is_last and kept_end is not None:  # The entry before has a comma too many.
                    self._cuts.append(range(kept_end - 2, kept_end - 1))
            elif tail.endswith(b'",\n'):
                kept_end = place.stop
            else:
                matched = 0

    def rest(self) -> Iterator[bytes]:
        """The text without them."""
        start, end = 0, os.fstat(self._file.fileno()).st_size
        for cut in [*sorted(self._cuts, key=lambda cut: cut.start), range(end, end)]:
            yield from self._chunks(range(start, cut.start))
            start = cut.stop

    def read(self, name: str) -> NDArray[np.uint8] | None:
        if name not in self._places:
            return None
        data, done = np.empty(len(self._places[name]) // 2, np.uint8), 0
        try:
            for chunk in map(unhexlify, self._chunks(self._places[name])):
                data[done : done + len(chunk)] = np.frombuffer(chunk, np.uint8)
                done += len(chunk)
        except ValueError:
            raise MemoptError(f"the resource '{name}' is not a string of hex digits") from None
        if done != len(data):
            raise MemoptError("the model's file has changed while it was compiled")
        return data

    def _chunks(self, place: range) -> Iterator[bytes]:
        for at in place[::_LONG_LINE]:
            yield os.pread(self._file.fileno(), min(_LONG_LINE, place.stop - at), at)


def _lines(file: IO[bytes]) -> Iterator[tuple[range, bytes, bytes]]:
    """Where each line is, its first bytes, and its last three."""
    file.seek(0)
    start = end = 0
    head = tail = b""
    for part in iter(partial(file.readline, _LONG_LINE), b""):
        head, tail, end = head or part, (tail + part[-3:])[-3:], end + len(part)
        if part.endswith(b"\n"):
            yield range(start, end), head, tail
            start, head, tail = end, b"", b""
    file.seek(0)
