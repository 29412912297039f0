"""What a report says about a function, as text that a terminal or a notebook then lays out."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from mlir_memopt.report.amounts import ZERO, Amount, rank
from mlir_memopt.report.choices import COLUMNS, TITLE, Choice, rows_of_choices
from mlir_memopt.report.figures import BufferReport, FunctionFigures, Functions
from mlir_memopt.report.places import Place, Places
from mlir_memopt.report.rows import live_at_peak, rows_of, rows_that_create
from mlir_memopt.report.speller import Speller
from mlir_memopt.report.summary import Summary

DEFAULT_ROWS = 12
_LONGEST_EXCERPT = 120


class Column(NamedTuple):
    title: str
    role: Literal["figure", "place", "source", "text"] = "text"


class Table(NamedTuple):
    title: str
    columns: list[Column]
    rows: list[list[str]]
    omitted: int = 0


class Section(NamedTuple):
    heading: str
    facts: list[str]
    tables: list[Table]


def sections_of(
    functions: Functions, before: Functions, places: Places, most: int | None
) -> list[Section]:
    """`most` limits the functions, and the rows of each table."""
    pairs = pair_up(functions, before)
    sections = [describe(function, earlier, places, most) for function, earlier in pairs[:most]]
    if len(sections) < len(pairs):
        sections.append(Section(f"and {len(pairs) - len(sections)} more functions", [], []))
    return sections or [Section("The module defines no function.", [], [])]


def pair_up(
    functions: Functions, before: Functions
) -> list[tuple[FunctionFigures, FunctionFigures | None]]:
    """Each function with its namesake in `before`. Public ones come first, then the largest."""
    earlier: dict[str, list[FunctionFigures]] = {}
    for function in reversed(before):
        earlier.setdefault(function.name, []).append(function)
    pairs = [
        (function, earlier[function.name].pop() if earlier.get(function.name) else None)
        for function in functions
    ]
    return sorted(pairs, key=lambda pair: (not pair[0].is_public, -rank((pair[1] or pair[0]).peak)))


def describe(
    function: FunctionFigures, before: FunctionFigures | None, places: Places, most: int | None
) -> Section:
    spell = Speller()
    summary = Summary(function, before, spell)
    heading, facts = summary.heading(), [*summary.facts(places)]
    tables = [
        _compare(function, before, places, spell) if before else _by_place(function, places, spell),
        _at_peak(function, places, spell, " after optimizing" * bool(before)),
        _by_space(function, spell),
        _blockers(function, places, spell),
    ]
    shown = [cut(table, most) for table in tables if table.rows]
    return Section(heading, spell.legend() + facts, shown)


def describe_choices(choices: Sequence[Choice]) -> Section:
    columns = [Column(COLUMNS[0]), *(Column(title, "figure") for title in COLUMNS[1:])]
    return Section(TITLE, [], [Table("", columns, rows_of_choices(choices))])


def cut(table: Table, most: int | None) -> Table:
    """The first `most` rows, without the columns that are empty in all of them."""
    rows = table.rows[:most]
    kept = [index for index in range(len(table.columns)) if any(row[index] for row in rows)]
    return Table(
        table.title,
        [table.columns[index] for index in kept],
        [[row[index] for index in kept] for row in rows],
        len(table.rows) - len(rows),
    )


def excerpt(place: Place, places: Places) -> str:
    return ((place.frame and places.sources.line(place.frame)) or "")[:_LONGEST_EXCERPT]


def _by_place(function: FunctionFigures, places: Places, spell: Speller) -> Table:
    rows = [
        [
            row.place.label,
            *_cells(spell, [row.at_peak]),
            _share(row.at_peak, function.peak),
            *_cells(spell, [row.created, row.used]),
            "" if row.registers is None else str(row.registers),
            excerpt(row.place, places),
        ]
        for row in rows_of(function, places)
    ]
    columns = _columns(places, ["At peak", "%", "Created", "Used", "Registers"])
    return Table(f"By {places.title}", columns, rows)


def _compare(
    function: FunctionFigures, before: FunctionFigures, places: Places, spell: Speller
) -> Table:
    rows = [
        [
            was.place.label,
            *_cells(spell, [was.at_peak, now.at_peak, was.created, now.created]),
            excerpt(was.place, places),
        ]
        for was, now in rows_that_create(before, function, places)
    ]
    columns = _columns(places, ["At peak", "after", "Created", "after"])
    return Table(f"By {places.title}, before and after", columns, rows)


def _at_peak(function: FunctionFigures, places: Places, spell: Speller, when: str) -> Table:
    rows = [
        [
            spell(buffer.at_peak),
            contents_of(buffer),
            "" if buffer.is_arena else places.line_of(buffer.location).label,
            buffer.reasons[-1] if buffer.reasons else "",
        ]
        for buffer in live_at_peak(function)
    ]
    columns = [
        Column("Bytes", "figure"),
        Column("Buffer"),
        Column("Layer" if places.title == "layer" else "Line", "place"),
        Column("Not reused because"),
    ]
    return Table(f"Live at the peak{when}", columns, rows)


def contents_of(buffer: BufferReport) -> str:
    """What a buffer's share of the peak consists of."""
    if buffer.is_arena:
        return "free space in the arena"
    is_repeated = rank(buffer.at_peak) > rank(buffer.size) and buffer.kind == "heap"
    return buffer.type + ", from several iterations" * is_repeated


def _by_space(function: FunctionFigures, spell: Speller) -> Table:
    rows = [
        [each.space or "default", *_cells(spell, [each.peak, each.allocated, each.stack])]
        for each in function.spaces
    ]
    columns = [
        Column("Space"),
        *(Column(title, "figure") for title in ("Peak", "Allocated", "Stack")),
    ]
    return Table("By memory space", columns, rows * any(row[0] != "default" for row in rows))


def _blockers(function: FunctionFigures, places: Places, spell: Speller) -> Table:
    rows = [
        [each.op, spell(each.blocked), str(each.buffers), places.line_of(each.location).label]
        for each in function.blockers
    ]
    columns = [
        Column("Op"),
        Column("Blocked", "figure"),
        Column("Buffers", "figure"),
        Column("First at", "place"),
    ]
    return Table("Unknown ops that block reuse (declare them with --op-semantics)", columns, rows)


def _columns(places: Places, figures: Sequence[str]) -> list[Column]:
    first = Column(places.title.capitalize(), "place")
    return [first, *(Column(title, "figure") for title in figures), Column("Source", "source")]


def _cells(spell: Speller, amounts: Sequence[Amount]) -> list[str]:
    return ["-" if amount == ZERO else spell(amount) for amount in amounts]


def _share(part: Amount, whole: Amount) -> str:
    return f"{100 * part.value / whole.value:.0f}" if part.value and whole.value else ""
