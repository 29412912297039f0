"""Checks for continuous integration: a limit on the peak, and growth since a baseline."""

from collections.abc import Iterable, Iterator
from functools import partial

from mlir_memopt.diagnostics import Diagnostic, Location
from mlir_memopt.report.amounts import ZERO, Amount, rank
from mlir_memopt.report.figures import FunctionFigures, Functions
from mlir_memopt.report.places import Places
from mlir_memopt.report.rows import Row, compare_rows, rows_of
from mlir_memopt.report.speller import Speller
from mlir_memopt.report.summary import Summary
from mlir_memopt.report.tables import Column, Section, Table, cut, excerpt, pair_up
from mlir_memopt.units import format_bytes

_CULPRITS = 5


def over_limit(
    functions: Iterable[FunctionFigures], limit: int, places: Places
) -> Iterator[Diagnostic]:
    """An error for each function whose peak is above `limit`, or has no bound."""
    for function in functions:
        peak, name = function.peak, f"the peak of @{function.name}"
        highest = function.peak_bound if peak.value is None else peak.value
        if highest is None:
            message = f"{name} is {peak}, and cannot be held to a limit: {peak.reason}"
        elif highest > limit:
            excess = f"{format_bytes(highest - limit)} over the limit of {format_bytes(limit)}"
            message = (
                f"{name} is {'up to ' * (peak.value is None)}{format_bytes(highest)}, {excess}"
            )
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
        spell = Speller()
        heading = Summary(function, old, spell).heading()
        if old is None:
            sections.append(Section(f"New since the baseline, {heading}", spell.legend(), []))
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
                *map(partial(_difference, spell), _figures(then), _figures(now)),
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
        sections.append(Section(f"Since the baseline, {heading}", spell.legend(), tables))
    return sections[:most] or [Section("Nothing has grown since the baseline.", [], [])]


def _figures(row: Row) -> tuple[Amount, ...]:
    return row.at_peak, row.created, row.used


def _growths(old: Row, new: Row) -> list[float]:
    ranks = zip(map(rank, _figures(old)), map(rank, _figures(new)), strict=True)
    return [0 if then == now else now - then for then, now in ranks]


def _difference(spell: Speller, old: Amount, new: Amount) -> str:
    if old == new:
        return ""
    if old.value is None or new.value is None:
        return f"{spell(old)} -> {spell(new)}"
    return f"{'+' * (new.value > old.value)}{format_bytes(new.value - old.value)}"
