"""Lays sections out for a terminal."""

import re
import sys
from collections.abc import Iterable
from io import StringIO

from rich import box
from rich.console import Console, JustifyMethod
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text

from mlir_memopt.report.figures import Functions
from mlir_memopt.report.places import Places
from mlir_memopt.report.tables import DEFAULT_ROWS, Section, Table, sections_of

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_UNLIMITED_WIDTH = 10_000
_NARROWEST_SOURCE = 16
_NARROWEST_PLACE = 24
_GAP = 2


def as_text(functions: Functions) -> str:
    return draw(sections_of(functions, (), Places(functions), DEFAULT_ROWS), for_terminal=False)


def draw(sections: Iterable[Section], for_terminal: bool) -> str:
    """Text for a file or pipe has no colour, and its lines are never broken."""
    out = StringIO()
    if for_terminal:
        screen = Console(file=sys.stdout)
        console = Console(file=out, width=screen.width, force_terminal=screen.is_terminal)
    else:
        console = Console(file=out, width=_UNLIMITED_WIDTH, color_system=None)
    console.is_jupyter = False
    for section in sections:
        console.print(_text(section.heading, "bold"))
        for fact in section.facts:
            console.print(_text(f"  {fact}"))
        for table in section.tables:
            console.print()
            if table.title:
                console.print(_text(f"  {table.title}", "bold"))
            console.print(Padding(_grid(table, console), (0, 0, 0, 2), expand=False))
            if table.omitted:
                console.print(_text(f"  and {table.omitted} more", "dim"))
        console.print()
    return "".join(f"{line.rstrip()}\n" for line in out.getvalue().splitlines()[:-1])


def _grid(table: Table, console: Console) -> Grid:
    """Short of room, source text goes first, and then the start of long paths."""
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    columns = [[_text(cell) for cell in cells] for cells in zip(*table.rows, strict=True)]
    widths = [
        0 if role == "source" else _GAP + max(len(title), *(cell.cell_len for cell in cells))
        for (title, role), cells in zip(table.columns, columns, strict=True)
    ]
    room = console.width - sum(widths)
    for (title, role), cells, width in zip(table.columns, columns, widths, strict=True):
        if role == "place" and room < 0:
            most = max(width - _GAP + room, _NARROWEST_PLACE)
            cells[:] = [
                cell if len(cell) <= most else Text("…") + cell[1 - most :] for cell in cells
            ]
        if role != "source":
            justify: JustifyMethod = "right" if role == "figure" else "left"
            grid.add_column(title, justify=justify, overflow="fold", no_wrap=role != "text")
        elif room >= _NARROWEST_SOURCE:
            grid.add_column(title, style="dim", no_wrap=True, max_width=room - _GAP)
    for row in zip(*columns[: len(grid.columns)], strict=True):
        grid.add_row(*row)
    return grid


def _text(text: str, style: str = "") -> Text:
    """Names in a module are data: neither rich's markup nor the terminal's."""
    return Text(_UNPRINTABLE.sub("?", text.expandtabs(1)), style)
