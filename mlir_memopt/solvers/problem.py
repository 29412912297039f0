"""The offset problem and its solution, with the check that one solves the other."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from mlir_memopt.solvers.spans import highest


class Item(NamedTuple):
    """`size` bytes that are live from position `first` through `last`."""

    first: int
    last: int
    size: int
    alignment: int = 1


class Placement(NamedTuple):
    offsets: tuple[int, ...]
    size: int
    lower_bound: int
    """The most bytes that are live at once."""


def most_live(items: Sequence[Item]) -> int:
    return highest(item[:3] for item in items)


def check_plan(items: Sequence[Item], plan: Placement) -> None:
    """Raise unless all items are aligned, in bounds, and apart while they are live."""
    events = []
    for item, offset in zip(items, plan.offsets, strict=True):
        if offset % item.alignment or not 0 <= offset <= plan.size - item.size:
            raise AssertionError(f"{item} is misplaced at {offset}")
        if item.size:
            span = (offset, offset + item.size)
            events += [(item.first, 0, span), (item.last, 1, span)]
    live: list[tuple[int, int]] = []
    for position, ends, span in sorted(events):
        index = bisect_left(live, span)
        if ends:
            del live[index]
            continue
        for other in live[max(index - 1, 0) : index + 1]:
            if other[0] < span[1] and span[0] < other[1]:
                raise AssertionError(f"bytes {span} and {other} are both live at {position}")
        live.insert(index, span)
