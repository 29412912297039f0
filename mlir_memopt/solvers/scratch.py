"""Chooses which buffers live in the idle bytes of another: a result, or a donated argument."""

from bisect import insort
from collections.abc import Sequence
from typing import NamedTuple

from mlir_memopt.solvers.offsets import round_up
from mlir_memopt.solvers.problem import Item, Placement, check_plan, most_live
from mlir_memopt.solvers.spans import stack_up

_MAX_GUESTS = 600
"""First fit is quadratic, and the largest buffers are those that matter."""
_RETRY_WORK = 200_000
"""Pairs of items that the retries may compare, about 10 ms."""
_MAX_RETRIES = 16


class Occupant(NamedTuple):
    """Bytes of a host, from `offset` on, that are in use while `item` is live."""

    offset: int
    item: Item


def choose_guests(items: Sequence[Item], host: Item) -> dict[int, int]:
    """Offsets in `host`, by index, for the items that most relieve the rest before it is live."""
    early = [index for index, item in enumerate(items) if item.last < host.first]
    return choose_beside(items, early, host.size, [Occupant(0, host)])


def choose_beside(
    items: Sequence[Item], candidates: Sequence[int], capacity: int, occupants: Sequence[Occupant]
) -> dict[int, int]:
    """Offsets, by index, for the candidates that leave the fewest other bytes live. Checked."""
    ordered = sorted(occupants)
    fitting = [i for i in candidates if _lowest_gap(items[i], ordered) + items[i].size <= capacity]
    by_size = sorted(fitting, key=lambda i: -items[i].size)[:_MAX_GUESTS]
    floor = most_live(_without(items, set(by_size)))
    best: dict[int, int] = {}
    lowest = most_live(items)
    if lowest == floor:
        return best
    length = max(item.last for item in items) + 1
    levels = stack_up((item[:3] for item in items), length)
    by_area = sorted(by_size, key=lambda i: -items[i].size * (items[i].last - items[i].first + 1))
    by_pressure = sorted(by_size, key=lambda i: -max(levels[items[i].first : items[i].last + 1]))
    retries = min(_MAX_RETRIES, _RETRY_WORK // (3 * len(by_size) ** 2 + 3 * length))
    for order in (by_size, by_area, by_pressure):
        for _ in range(1 + retries):
            guests = _first_fit(items, order, capacity, ordered)
            levels = stack_up((item[:3] for item in _without(items, set(guests))), length)
            if max(levels) < lowest:
                best, lowest = guests, max(levels)
            # The first item that was left out at the peak goes first next time.
            peak = levels.index(max(levels))
            left = [i for i in order if i not in guests and items[i].first <= peak <= items[i].last]
            if not left:
                break
            order = [left[0], *(i for i in order if i != left[0])]
    placed = [*occupants, *(Occupant(offset, items[index]) for index, offset in best.items())]
    check_plan([item for _, item in placed], Placement(tuple(at for at, _ in placed), capacity, 0))
    return best


def _without(items: Sequence[Item], indices: set[int]) -> list[Item]:
    return [item for index, item in enumerate(items) if index not in indices]


def _first_fit(
    items: Sequence[Item], order: Sequence[int], capacity: int, occupants: Sequence[Occupant]
) -> dict[int, int]:
    offsets: dict[int, int] = {}
    placed = list(occupants)
    for index in order:
        offset = _lowest_gap(items[index], placed)
        if offset + items[index].size <= capacity:
            offsets[index] = offset
            insort(placed, Occupant(offset, items[index]))
    return offsets


def _lowest_gap(item: Item, placed: Sequence[Occupant]) -> int:
    """`placed` is in order of offset."""
    offset = 0
    for start, other in placed:
        if start >= offset + item.size:
            break
        if other.first <= item.last and item.first <= other.last:
            offset = max(offset, round_up(start + other.size, item.alignment))
    return offset
