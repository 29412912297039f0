"""The report as one HTML file that needs no network. The scripts in `web/` draw its data.

Every figure that the terminal prints too is passed as text, so that the two cannot disagree.
"""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from html import escape
from importlib.resources import files
from math import isinf
from string import Template
from typing import Any, TypeAlias

from mlir_memopt.report.amounts import ZERO, Amount, rank
from mlir_memopt.report.choices import COLUMNS, TITLE, Choice, rows_of_choices
from mlir_memopt.report.figures import BufferReport, FunctionFigures, Functions
from mlir_memopt.report.matching import matching_positions
from mlir_memopt.report.places import Places
from mlir_memopt.report.pools import Pool, heap_of, workgroup_of
from mlir_memopt.report.rows import Row, rows_of, rows_that_create
from mlir_memopt.report.speller import Speller
from mlir_memopt.report.summary import Summary, advice_on_shapes
from mlir_memopt.report.tables import contents_of, excerpt, pair_up

_Object: TypeAlias = dict[str, Any]

_SCRIPTS = (
    "dom.js",
    "axes.js",
    "plot.js",
    "chart.js",
    "layout.js",
    "panels.js",
    "tables.js",
    "trade_off.js",
    "page.js",
)
_ABOVE_ALL = 1e300  # JSON has no infinity.


def as_page(
    functions: Functions, before: Functions, places: Places, title: str, choices: Sequence[Choice]
) -> str:
    pages = [_function(now, then, places) for now, then in pair_up(functions, before)]
    trade_off = {
        "title": TITLE,
        "columns": COLUMNS,
        "rows": rows_of_choices(choices),
        "points": choices,
    }
    # No name in the data can then end the script element that holds it.
    data = json.dumps({"functions": pages, "tradeOff": trade_off}, separators=(",", ":"))
    data = data.replace("<", "\\u003c")
    script = "\n".join(map(_asset, _SCRIPTS))
    return Template(_asset("page.html")).substitute(
        title=escape(title), style=_asset("page.css"), data=data, script=script
    )


def _asset(name: str) -> str:
    return files("mlir_memopt.report.web").joinpath(name).read_text("utf-8")


def _function(function: FunctionFigures, before: FunctionFigures | None, places: Places) -> _Object:
    stages = {"Before": before, "After": function} if before else {"": function}
    rows: list[tuple[Row, ...]]
    if before:
        columns = ["At peak", "At peak after", "Created", "Created after"]
        rows = list(rows_that_create(before, function, places))
    else:
        columns = ["At peak", "Created", "Used", *["Registers"] * (function.registers is not None)]
        rows = [(row,) for row in rows_of(function, places)]
    numbers = {row[0].place.label: number for number, row in enumerate(rows)}
    spell = Speller()
    summary = Summary(function, before, spell)
    heading, facts = summary.page_heading(), [*summary.facts(places)]
    facts += [f"the unknown op '{b.op}' blocks {spell(b.blocked)}" for b in function.blockers]
    data = {
        "name": function.name,
        "heading": heading,
        "placeTitle": places.title.capitalize(),
        "columns": columns,
        "rows": [_row(row, len(columns), places, spell) for row in rows],
        "stages": [_stage(name, stage, places, spell, numbers) for name, stage in stages.items()],
        "matches": matching_positions(before, function) if before else None,
        "pools": list(_pools(list(stages.values()), spell)),
    }
    return data | {"facts": spell.legend() + facts}


def _row(stages: tuple[Row, ...], width: int, places: Places, spell: Speller) -> _Object:
    cell = partial(_cell, spell=spell)
    match stages:
        case was, now:
            cells = [*map(cell, (was.at_peak, now.at_peak, was.created, now.created))]
        case row, *_:
            registers = [row.registers or 0, "" if row.registers is None else str(row.registers)]
            cells = [*map(cell, (row.at_peak, row.created, row.used)), registers]
    place = stages[0].place
    return {
        "label": place.label,
        "file": place.frame and place.frame.file,
        "source": excerpt(place, places),
        "cells": cells[:width],
        "buffers": [row.buffers for row in stages],
    }


def _cell(amount: Amount, spell: Speller) -> list[Any]:
    """What to sort by, and what to show."""
    order = rank(amount)
    return [_ABOVE_ALL if isinf(order) else order, spell(amount) if amount != ZERO else ""]


def _stage(
    name: str, function: FunctionFigures, places: Places, spell: Speller, rows: dict[str, int]
) -> _Object:
    return {
        "name": name,
        "opCount": function.op_count,
        "buffers": [
            _buffer(buffer, places, spell)
            | {"row": rows.get(places.of(buffer.location, function.name).label)}
            for buffer in function.buffers
        ],
    }


def _buffer(buffer: BufferReport, places: Places, spell: Speller) -> _Object:
    place = places.line_of(buffer.location)
    fields = {
        "kind": buffer.kind,
        "bytes": buffer.total.value,
        "size": spell(buffer.total),
        "count": buffer.count.value,
        "type": buffer.type,
        "first": buffer.first,
        "last": buffer.last,
        "place": place.label,
        "source": excerpt(place, places),
        "reasons": buffer.reasons,
    }
    if buffer.is_arena:
        fields |= {"isArena": True, "lowerBound": buffer.lower_bound}
    if buffer.arena is not None:
        fields |= {"arena": buffer.arena, "offset": buffer.offset}
    return fields


def _pools(stages: list[FunctionFigures], spell: Speller) -> Iterator[_Object]:
    """A GPU kernel has no heap, and host code mostly has no workgroup memory."""
    has_workgroup = any(stage.workgroup != ZERO for stage in stages)
    if not has_workgroup or any(stage.peak != ZERO for stage in stages):
        sides = [_side(heap_of(stage), stage, spell) for stage in stages]
        sides[0]["marks"] = _marks(stages)
        yield {"kind": "heap", "sides": sides}
    if has_workgroup:
        sides = [_side(workgroup_of(stage), stage, spell) for stage in stages]
        yield {"kind": "workgroup", "sides": sides}


def _side(pool: Pool, function: FunctionFigures, spell: Speller) -> _Object:
    shares = sorted(pool.at_peak, key=lambda share: -rank(share[1]))
    advice = advice_on_shapes(function) if pool.peak is function.peak else ""
    return {
        "peak": pool.peak.value,
        "whyNoChart": _why_no_chart(pool.peak, advice),
        "peakPosition": pool.peak_position,
        "held": pool.held,
        "inUse": pool.in_use,
        "buffers": pool.buffers,
        "atPeak": [[i, spell(share), contents_of(function.buffers[i])] for i, share in shares],
        "marks": [],
    }


def _why_no_chart(peak: Amount, advice: str) -> str | None:
    if peak.value is None:
        return f"There is no chart, as the peak is not a number: {peak.reason}{advice}."
    return None if peak.value else "Nothing is allocated."


def _marks(stages: list[FunctionFigures]) -> list[tuple[int, str]]:
    """Levels to draw across the first chart. Each has its own scale, so these show the gain."""
    first, last = stages[0], stages[-1]
    levels = {"peak after": last.peak, "peak if freed at last use": first.last_use_peak}
    return [
        (level.value, f"{name} {level}")
        for name, level in levels.items()
        if level.value and level.value < (first.peak.value or 0)
    ]
