"""Lays sections out for a terminal."""

import re
import sys
from collections.abc import Iterable
from io import StringIO

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text

from mlir_memopt.report.places import Places
from mlir_memopt.report.records import Report
from mlir_memopt.report.tables import DEFAULT_ROWS, Section, Table, sections_of

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_UNLIMITED_WIDTH = 10_000
_NARROWEST_SOURCE = 16


def as_text(report: Report) -> str:
    return draw(sections_of(report, None, Places(), DEFAULT_ROWS), for_terminal=False)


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
            console.print(_text(f"  {table.title}", "bold"))
            console.print(Padding(_grid(table, console), (0, 0, 0, 2), expand=False))
            if table.omitted:
                console.print(_text(f"  and {table.omitted} more", "dim"))
        console.print()
    return "".join(f"{line.rstrip()}\n" for line in out.getvalue().splitlines()[:-1])


def _grid(table: Table, console: Console) -> Grid:
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    cells = [[_text(cell) for cell in row] for row in table.rows]
    room = console.width
    for index, (title, is_figure) in enumerate(table.columns):
        if title != "Source":
            grid.add_column(title, justify="right" if is_figure else "left", overflow="fold")
            room -= 2 + max(len(title), *(row[index].cell_len for row in cells))
        elif room >= _NARROWEST_SOURCE:  # Figures and names come first.
            grid.add_column(title, style="dim", no_wrap=True, max_width=room - 3)
    for row in cells:
        grid.add_row(*row[: len(grid.columns)])
    return grid


def _text(text: str, style: str = "") -> Text:
    """Names in a module are data: neither rich's markup nor the terminal's."""
    return Text(_UNPRINTABLE.sub("?", text.expandtabs(1)), style)
