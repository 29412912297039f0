"""Turns offsets for one set of sizes into an order that holds for all sizes."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from mlir_memopt.solvers.problem import Item


def stack(items: Sequence[Item], offsets: Sequence[int]) -> Iterator[tuple[int, set[int]]]:
    """Each item, lowest first, with the items that lie right under it at some time of its life.

    If each starts no lower than those under it end, no two that are live together overlap.
    """
    starts = [min((item.first for item in items), default=0)]
    tops: list[int | None] = [None]  # The highest item so far, from each of `starts` on.
    for index in sorted(range(len(items)), key=offsets.__getitem__):
        first, stop = items[index].first, items[index].last + 1
        low, high = bisect_left(starts, first), bisect_right(starts, stop)
        covered = tops[bisect_right(starts, first) - 1 : bisect_left(starts, stop)]
        starts[low:high], tops[low:high] = [first, stop], [index, tops[high - 1]]
        yield index, {top for top in covered if top is not None}
