"""Which bytes of an argument a function still needs, as it goes on."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from mlir_memopt.analysis.bounds import enclosing_layout
from mlir_memopt.analysis.buffers import Access, Buffer
from mlir_memopt.analysis.lifetimes import step_of
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.model.sizes import as_int

_MAX_STRETCHES = 16


class Stretch(NamedTuple):
    """From position `first` through `last`, no op from there on uses bytes outside `bytes`."""

    first: int
    last: int
    bytes: range


def needed_bytes(memory: Memory, argument: Buffer) -> Iterator[Stretch]:
    """For an argument of static size in a function of one block, up to its last use."""
    size = as_int(argument.bytes or 0)
    low, high = size, 0
    needed: dict[int, range] = {}
    for access in reversed(argument.accesses):
        start, stop = (0, size) if len(needed) == _MAX_STRETCHES else _touched(memory, access)
        if start < low or stop > high:
            low, high = min(low, start), max(high, stop)
            needed[step_of(argument.home, access.op).end] = range(low, high)
    for earlier, last in pairwise([-1, *sorted(needed)]):
        yield Stretch(earlier + 1, last, needed[last])


def _touched(memory: Memory, access: Access) -> tuple[int, int]:
    size, width = as_int(access.buffer.bytes or 0), access.buffer.type.element.bytes or 1
    layout = enclosing_layout(memory, access)
    if layout and isinstance(layout.last, int):
        start, stop = as_int(layout.offset) * width, (layout.last + 1) * width
        if 0 <= start < stop <= size:
            return start, stop
    return 0, size
