"""Chooses offsets where lifetimes are no intervals, so that only pairs say what must stay apart."""

from collections.abc import Callable, Iterable, Sequence

from mlir_memopt.solvers.offsets import round_up
from mlir_memopt.solvers.problem import Item, Placement, most_live


def place_apart(items: Sequence[Item], also_conflict: Callable[[int, int], bool]) -> Placement:
    """First fit, in the better of two orders. Quadratic in the number of items.

    Two items stay apart if they are live together, or `also_conflict` holds for their indices.
    """

    def conflict(i: int, j: int) -> bool:
        left, right = items[i], items[j]
        return (left.first <= right.last and right.first <= left.last) or also_conflict(i, j)

    def first_fit(order: Iterable[int]) -> Placement:
        offsets: dict[int, int] = {}
        for i in order:
            at = 0
            for start, j in sorted((start, j) for j, start in offsets.items() if conflict(i, j)):
                if at + items[i].size > start:
                    at = max(at, round_up(start + items[j].size, items[i].alignment))
            offsets[i] = at
        size = max((at + items[i].size for i, at in offsets.items()), default=0)
        return Placement(tuple(offsets[i] for i in indices), size, most_live(items))

    indices = range(len(items))
    by_birth = sorted(indices, key=lambda i: items[i].first)
    by_size = sorted(by_birth, key=lambda i: -items[i].size)
    return min(first_fit(by_birth), first_fit(by_size), key=lambda plan: plan.size)
