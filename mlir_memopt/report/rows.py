"""A function's figures, grouped by place in the user's program."""

from collections import defaultdict
from typing import NamedTuple

from mlir_memopt.report.amounts import ZERO, Amount, add_up, rank
from mlir_memopt.report.figures import BufferReport, FunctionFigures
from mlir_memopt.report.places import Place, Places

ARENA_SLACK = Place("(free space in arenas)")


class Row(NamedTuple):
    place: Place
    at_peak: Amount = ZERO
    """The share of the peak that the buffers made here have."""
    created: Amount = ZERO
    """The heap buffers, workgroup buffers and slots made here."""
    used: Amount = ZERO
    """All buffers made or used here, arguments and globals included, each once."""
    registers: int | None = None
    buffers: tuple[int, ...] = ()
    """The indices of the buffers made here, and then of the others that are used here."""


def rows_of(function: FunctionFigures, places: Places) -> list[Row]:
    """Largest first."""
    buffers, filled = function.buffers, {buffer.arena for buffer in function.buffers}
    found: dict[str, Place] = {}
    made: dict[str, list[int]] = defaultdict(list)
    used: dict[str, set[int]] = defaultdict(set)
    registers: dict[str, int] = {}
    for index, buffer in enumerate(buffers):
        if index in filled and buffer.at_peak != ZERO:
            found[ARENA_SLACK.label] = ARENA_SLACK
            made[ARENA_SLACK.label].append(index)
        elif index not in filled and (
            buffer.kind == "heap" or buffer.is_created or buffer.at_peak != ZERO
        ):
            place = places.of(buffer.location, function.name)
            found.setdefault(place.label, place)
            made[place.label].append(index)
    for each in function.locations:
        indices = [index for index in each.buffers if index not in filled]
        if indices or each.registers is not None:
            place = places.of(each.location, function.name)
            found.setdefault(place.label, place)
            used[place.label].update(indices)
            if each.registers is not None:
                registers[place.label] = max(each.registers, registers.get(place.label, 0))
    rows = [
        Row(
            place,
            add_up(buffers[index].at_peak for index in made[label]),
            add_up(buffers[index].total for index in made[label] if buffers[index].is_created),
            add_up(buffers[index].total for index in sorted(used[label])),
            registers.get(label),
            tuple(dict.fromkeys([*made[label], *sorted(used[label])])),
        )
        for label, place in found.items()
    ]
    return sorted(rows, key=_order, reverse=True)


def compare_rows(
    before: FunctionFigures, after: FunctionFigures, places: Places
) -> list[tuple[Row, Row]]:
    """The places of either function, those with the largest share of a peak first."""
    old = {row.place.label: row for row in rows_of(before, places)}
    new = {row.place.label: row for row in rows_of(after, places)}
    pairs = [
        (old.get(label, Row(row.place)), new.get(label, Row(row.place)))
        for label, row in (old | new).items()
    ]
    return sorted(pairs, key=lambda pair: max(_order(row)[:2] for row in pair), reverse=True)


def rows_that_create(
    before: FunctionFigures, after: FunctionFigures, places: Places
) -> list[tuple[Row, Row]]:
    """As `compare_rows`, without the places that only use what others have made."""
    pairs = compare_rows(before, after, places)
    return [pair for pair in pairs if any({row.at_peak, row.created} != {ZERO} for row in pair)]


def live_at_peak(function: FunctionFigures) -> list[BufferReport]:
    live = [buffer for buffer in function.buffers if buffer.at_peak != ZERO]
    return sorted(live, key=lambda buffer: rank(buffer.at_peak), reverse=True)


def _order(row: Row) -> tuple[float, ...]:
    return rank(row.at_peak), rank(row.created), row.registers or 0, rank(row.used)
