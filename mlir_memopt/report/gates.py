"""Checks for continuous integration: a limit on the peak, and growth since a baseline."""

from collections.abc import Iterable, Iterator

from mlir_memopt.diagnostics import Diagnostic, Location
from mlir_memopt.report.amounts import ZERO, Amount, rank
from mlir_memopt.report.figures import FunctionFigures, Functions
from mlir_memopt.report.places import Places
from mlir_memopt.report.rows import Row, compare_rows, rows_of
from mlir_memopt.report.summary import heading
from mlir_memopt.report.tables import Column, Section, Table, cut, excerpt, pair_up
from mlir_memopt.units import format_bytes

_CULPRITS = 5


def over_limit(
    functions: Iterable[FunctionFigures], limit: int, places: Places
) -> Iterator[Diagnostic]:
    """An error for each function whose peak is above `limit`, or is not a number."""
    for function in functions:
        peak, name = function.peak, f"the peak of @{function.name}"
        if peak.value is None:
            message = f"{name} is {peak}, and cannot be held to a limit: {peak.reason}"
        elif peak.value > limit:
            excess = f"{format_bytes(peak.value - limit)} over the limit of {format_bytes(limit)}"
            message = f"{name} is {peak}, {excess}"
        else:
            continue
        notes = [*_culprits(function, places)]
        notes += [Diagnostic("note", f"not exact: {each}") for each in function.peak_caveats]
        yield Diagnostic("error", message, function.location, tuple(notes))


def _culprits(function: FunctionFigures, places: Places) -> Iterator[Diagnostic]:
    rows = [row for row in rows_of(function, places) if row.at_peak != ZERO]
    for row in rows[:_CULPRITS]:
        label, frame, _ = row.place
        location = Location(label, (frame,) if frame else ())
        share = row.at_peak if row.at_peak.formula or row.at_peak.value else "an unknown part"
        yield Diagnostic("note", f"{share} of the peak comes from here", location)


def growth(
    functions: Functions, baseline: Functions, places: Places, most: int | None
) -> list[Section]:
    """What has grown, by place."""
    sections = []
    for function, old in pair_up(functions, baseline):
        if old is None:
            sections.append(Section(f"New since the baseline, {heading(function, None)}", [], []))
            continue
        pairs = compare_rows(old, function, places)
        # Under a peak that has not risen, a larger share of it is only a shift between rows.
        first = 0 if rank(function.peak) > rank(old.peak) else 1
        grown = [pair for pair in pairs if max(_growths(*pair)[first:]) > 0]
        grown.sort(key=lambda pair: _growths(*pair), reverse=True)
        if old.peak == function.peak and not grown:
            continue
        rows = [
            [
                now.place.label,
                *map(_difference, _figures(then), _figures(now)),
                excerpt(now.place, places),
            ]
            for then, now in grown
        ]
        figures = [Column(title, "figure") for title in ("At peak", "Created", "Used")]
        columns = [
            Column(places.title.capitalize(), "place"),
            *figures,
            Column("Source", "source"),
        ]
        tables = [cut(Table("Grown", columns, rows), most)] if rows else []
        title = f"Since the baseline, {heading(function, old)}"
        sections.append(Section(title, [], tables))
    return sections[:most] or [Section("Nothing has grown since the baseline.", [], [])]


def _figures(row: Row) -> tuple[Amount, ...]:
    return row.at_peak, row.created, row.used


def _growths(old: Row, new: Row) -> list[float]:
    ranks = zip(map(rank, _figures(old)), map(rank, _figures(new)), strict=True)
    return [0 if then == now else now - then for then, now in ranks]


def _difference(old: Amount, new: Amount) -> str:
    if old == new:
        return ""
    if old.value is None or new.value is None:
        return f"{old} -> {new}"
    return f"{'+' * (new.value > old.value)}{format_bytes(new.value - old.value)}"
