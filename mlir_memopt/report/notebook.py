"""Lays sections out as the plain HTML tables that notebooks style."""

from collections.abc import Sequence
from html import escape

from mlir_memopt.report.figures import Functions
from mlir_memopt.report.places import Places
from mlir_memopt.report.tables import DEFAULT_ROWS, Column, Section, Table, sections_of


def as_tables(functions: Functions) -> str:
    # The classes keep MathJax from reading dollar signs in source lines.
    body = "".join(map(_section, sections_of(functions, (), Places(functions), DEFAULT_ROWS)))
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def _section(section: Section) -> str:
    facts = "<br>".join(map(escape, section.facts))
    return f"<h4>{escape(section.heading)}</h4><p>{facts}</p>{''.join(map(_table, section.tables))}"


def _table(table: Table) -> str:
    head = _row("th", [column.title for column in table.columns], table.columns)
    body = "".join(_row("td", row, table.columns) for row in table.rows)
    more = f"<p>and {table.omitted} more</p>" if table.omitted else ""
    caption = f"<caption>{escape(table.title)}</caption>"
    return f"<table>{caption}<thead>{head}</thead><tbody>{body}</tbody></table>{more}"


def _row(tag: str, cells: Sequence[str], columns: Sequence[Column]) -> str:
    sides = ("right" if column.role == "figure" else "left" for column in columns)
    tagged = (
        f'<{tag} style="text-align: {side}">{escape(cell)}</{tag}>'
        for cell, side in zip(cells, sides, strict=True)
    )
    return f"<tr>{''.join(tagged)}</tr>"
