"""The report as one HTML file that needs no network. `page.js` draws it from embedded data."""

import json
from html import escape
from importlib.resources import files
from math import isinf
from string import Template
from typing import Any

from mlir_memopt.report.amounts import Amount, rank
from mlir_memopt.report.figures import Blocker, BufferReport, FunctionFigures, Functions
from mlir_memopt.report.places import Place, Places
from mlir_memopt.report.rows import Row, compare_rows, rows_of
from mlir_memopt.report.tables import excerpt, facts, heading, pair_up

_DRAWN = ("heap", "slot", "call")
_ABOVE_ALL = 1e300  # JSON has no infinity.


def as_page(functions: Functions, before: Functions, places: Places, title: str) -> str:
    pages = [_function(now, then, places) for now, then in pair_up(functions, before)]
    # No name in the data can then end the script element that holds it.
    data = json.dumps(pages, separators=(",", ":")).replace("<", "\\u003c")
    html, style, chart, script = (
        files(__package__).joinpath(name).read_text("utf-8")
        for name in ("page.html", "page.css", "chart.js", "page.js")
    )
    return Template(html).substitute(
        title=escape(title), style=style, data=data, script=f"{chart}\n{script}"
    )


def _function(function: FunctionFigures, before: FunctionFigures | None, places: Places) -> Any:
    rows: list[tuple[Place, list[Any]]]
    if before:
        columns = ["At peak", "At peak after", "Created", "Created after"]
        rows = [
            (was.place, [*map(_cell, (was.at_peak, now.at_peak, was.created, now.created))])
            for was, now in compare_rows(before, function, places)
        ]
    else:
        has_registers = function.registers is not None
        columns = ["At peak", "Created", "Used", *["Registers"] * has_registers]
        rows = [(row.place, _cells(row)[: len(columns)]) for row in rows_of(function, places)]
    numbers = {place.label: number for number, (place, _) in enumerate(rows)}
    stages = [("Before", before), ("After", function)] if before else [("", function)]
    return {
        "name": function.name,
        "heading": heading(function, before),
        "facts": [*facts(function, before, places), *map(_blocker, function.blockers)],
        "columns": columns,
        "rows": [_row(place, cells, places) for place, cells in rows],
        "stages": [_stage(name, stage, places, numbers) for name, stage in stages],
    }


def _blocker(blocker: Blocker) -> str:
    return f"the unknown op '{blocker.op}' blocks {blocker.blocked}"


def _row(place: Place, cells: list[Any], places: Places) -> Any:
    frame = place.frame if places.grouping == "line" else None
    return {
        "file": frame.file if frame else place.label,
        "line": frame and frame.line,
        "cells": cells,
        "source": excerpt(place, places),
    }


def _cells(row: Row) -> list[Any]:
    registers = [row.registers or 0, "" if row.registers is None else str(row.registers)]
    return [*map(_cell, (row.at_peak, row.created, row.used)), registers]


def _cell(amount: Amount) -> list[Any]:
    """What to sort by, and what to show."""
    order = rank(amount)
    return [_ABOVE_ALL if isinf(order) else order, str(amount) if amount.value != 0 else ""]


def _stage(name: str, function: FunctionFigures, places: Places, rows: dict[str, int]) -> Any:
    drawn = {
        index: buffer
        for index, buffer in enumerate(function.buffers)
        if (buffer.kind in _DRAWN or buffer.is_arena) and buffer.total.value
    }
    return {
        "name": name,
        "opCount": function.op_count,
        "peak": function.peak.value,
        "peakPosition": function.peak_position,
        "timeline": function.timeline,
        "buffers": [
            {"id": index, "row": rows.get(places.of(buffer.location, function.name).label)}
            | _buffer(buffer, places)
            for index, buffer in drawn.items()
        ],
    }


def _buffer(buffer: BufferReport, places: Places) -> dict[str, Any]:
    place = places.line_of(buffer.location)
    fields = {
        "bytes": buffer.total.value,
        "count": buffer.count.value,
        "type": buffer.type,
        "first": buffer.first,
        "last": buffer.last,
        "line": place.label,
        "source": excerpt(place, places),
        "reasons": buffer.reasons,
    }
    if buffer.is_arena:
        fields |= {"isArena": True, "lowerBound": buffer.lower_bound}
    if buffer.offset is not None:
        fields |= {"arena": buffer.arena, "offset": buffer.offset}
    return fields
