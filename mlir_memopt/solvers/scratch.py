"""Chooses which buffers live in a returned buffer before the result is written."""

from collections.abc import Sequence

from mlir_memopt.solvers.offsets import round_up
from mlir_memopt.solvers.problem import Item, Placement, check_plan, most_live
from mlir_memopt.solvers.spans import stack_up

_MAX_GUESTS = 600
"""First fit is quadratic, and the largest buffers are those that matter."""


def choose_guests(items: Sequence[Item], host: Item) -> dict[int, int]:
    """Offsets in `host`, by index, for the items that most relieve the rest. Checked."""
    early = [i for i, item in enumerate(items) if item.last < host.first and item.size <= host.size]
    early = sorted(early, key=lambda i: -items[i].size)[:_MAX_GUESTS]
    levels = stack_up((item[:3] for item in items), max((i.last for i in items), default=0) + 1)
    if max(levels[host.first :], default=0) == max(levels):  # No guest could lower that.
        return {}
    by_area = sorted(early, key=lambda i: -items[i].size * (items[i].last - items[i].first + 1))
    by_pressure = sorted(early, key=lambda i: -max(levels[items[i].first : items[i].last + 1]))

    def rest(guests: dict[int, int]) -> int:
        return most_live([item for index, item in enumerate(items) if index not in guests])

    orders = (early, by_area, by_pressure)
    guests = min({}, *(_first_fit(items, order, host.size) for order in orders), key=rest)
    check_plan([host, *(items[i] for i in guests)], Placement((0, *guests.values()), host.size, 0))
    return guests


def _first_fit(items: Sequence[Item], order: Sequence[int], capacity: int) -> dict[int, int]:
    offsets: dict[int, int] = {}
    placed: list[tuple[int, Item]] = []
    for index in order:
        item, offset = items[index], 0
        for start, other in placed:
            if start >= offset + item.size:
                break
            if other.first <= item.last and item.first <= other.last:
                offset = max(offset, round_up(start + other.size, item.alignment))
        if offset + item.size <= capacity:
            offsets[index] = offset
            placed.append((offset, item))
            placed.sort()
    return offsets
