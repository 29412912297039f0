"""Chooses offsets in an arena: a cheap sweep first, and omnimalloc if that leaves room."""

from bisect import bisect_left, insort
from collections.abc import Sequence
from functools import partial
from heapq import heappop, heappush
from operator import attrgetter

from mlir_memopt.solvers.problem import Item, Placement, check_plan, most_live

__all__ = ["Item", "Placement", "place"]

_CACHE_LINE = 64
_MAX_CONFLICTS = 5_000_000
"""omnimalloc's time goes with the pairs of items that are live together."""
_MAX_SEARCHED_CONFLICTS = 20_000
_BACKTRACKS = 3000
"""With these, int8 networks reach their lower bound in 2 ms, where greedy orders leave up to 11%.
Dense random problems, which use all the backtracks, take 0.2 s."""
_MAX_BYTES = 2**62


def place(items: Sequence[Item]) -> Placement:
    """A checked plan. O(n log n), plus omnimalloc's bounded work."""
    # The planners know no alignment, so they count in granules that every offset is a multiple of.
    granule = max((item.alignment for item in items), default=1)
    if any(item.size % granule for item in items):
        granule = min(granule, _CACHE_LINE)
    padded = [
        Item(first, last, round_up(size, granule) + max(0, alignment - granule) if size else 0)
        for first, last, size, alignment in items
    ]
    starts, conflicts = _sweep(padded)
    bound = most_live(padded)
    for backtracks, limit in ((0, _MAX_CONFLICTS), (_BACKTRACKS, _MAX_SEARCHED_CONFLICTS)):
        if bound < _height(padded, starts) < _MAX_BYTES and conflicts <= limit:
            starts = min(starts, _omnimalloc(padded, backtracks), key=partial(_height, padded))
    offsets = tuple(round_up(at, item.alignment) for item, at in zip(items, starts, strict=True))
    plan = Placement(offsets, _height(items, offsets), most_live(items))
    if plan.lower_bound < plan.size < plan.lower_bound + granule:
        plan = min(plan, _uneven_on_top(items, padded, plan), key=attrgetter("size"))
    check_plan(items, plan)
    return plan


def _uneven_on_top(items: Sequence[Item], padded: Sequence[Item], plan: Placement) -> Placement:
    """An item that ends within a granule leaves a gap, unless nothing lies above it."""
    offsets, floor = [0] * len(items), 0
    for is_uneven in (False, True):
        layer = [i for i, item in enumerate(items) if (item.size != padded[i].size) == is_uneven]
        starts, _ = _sweep(parts := [padded[index] for index in layer])
        for index, start in zip(layer, starts, strict=True):
            offsets[index] = round_up(floor + start, items[index].alignment)
        floor = _height(parts, starts)
    return plan._replace(offsets=tuple(offsets), size=_height(items, offsets))


def round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple


def _height(items: Sequence[Item], offsets: Sequence[int]) -> int:
    return max((at + item.size for item, at in zip(items, offsets, strict=True)), default=0)


def _sweep(items: Sequence[Item]) -> tuple[list[int], int]:
    """Best fit in order of birth, as an allocator would. Also counts the conflicts."""
    offsets = [0] * len(items)
    gaps = _Gaps()
    live: list[tuple[int, int]] = []
    conflicts = 0
    for index in sorted(range(len(items)), key=lambda i: (items[i].first, -items[i].last)):
        item = items[index]
        while live and live[0][0] < item.first:
            dead = heappop(live)[1]
            gaps.release(offsets[dead], offsets[dead] + items[dead].size)
        if item.size:
            offsets[index] = gaps.take(item.size)
            conflicts += len(live)
            heappush(live, (item.last, index))
    return offsets, conflicts


class _Gaps:
    """The free ranges below the top of what is in use."""

    def __init__(self) -> None:
        self._top = 0
        self._by_size: list[tuple[int, int]] = []
        self._end_of: dict[int, int] = {}
        self._start_of: dict[int, int] = {}

    def take(self, size: int) -> int:
        index = bisect_left(self._by_size, (size, 0))
        if index == len(self._by_size):
            self._top += size
            return self._top - size
        start, end = self._remove(self._by_size[index][1])
        if start + size < end:
            self.release(start + size, end)
        return start

    def release(self, start: int, end: int) -> None:
        if start in self._start_of:
            start = self._remove(self._start_of[start])[0]
        if end in self._end_of:
            end = self._remove(end)[1]
        if end == self._top:
            self._top = start
        else:
            self._end_of[start], self._start_of[end] = end, start
            insort(self._by_size, (end - start, start))

    def _remove(self, start: int) -> tuple[int, int]:
        end = self._end_of.pop(start)
        del self._start_of[end], self._by_size[bisect_left(self._by_size, (end - start, start))]
        return start, end


def _omnimalloc(items: Sequence[Item], backtracks: int) -> list[int]:
    """The best of its greedy orders or, with backtracks, its search. No clock stops either."""
    import omnimalloc  # Takes 80 ms, and most small functions are done without it.

    requests = [
        omnimalloc.Allocation(index, item.size, item.first, item.last + 1)
        for index, item in enumerate(items)
        if item.size
    ]
    search = omnimalloc.allocators.TelamallocAllocator(max_backtracks=backtracks, timeout=None)
    placed = omnimalloc.allocate(requests, search if backtracks else "omni")
    found = {request.id: request.offset for request in placed}
    return [found.get(index) or 0 for index in range(len(items))]
