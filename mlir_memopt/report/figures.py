"""The figures of a report: frozen plain data, which outlives the module that it describes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from mlir_memopt.diagnostics import Location
from mlir_memopt.report.amounts import Amount

BufferKind = Literal["heap", "stack", "global", "argument", "workgroup", "unknown", "slot", "call"]


@dataclass(frozen=True, slots=True)
class BufferReport:
    """A root buffer, a `slot` of an arena, or the bytes that a `call` holds at the peak."""

    kind: BufferKind
    type: str
    space: str
    location: Location
    size: Amount
    count: Amount
    """How many instances pile up in a loop that does not free it; else 1, or 0 if never made."""
    total: Amount
    """`size` times `count`."""
    at_peak: Amount
    """Its share of the function's peak. The shares of all buffers add up to the peak."""
    first: int
    last: int
    """It is live from op number `first` of its function through op number `last`."""
    is_arena: bool = False
    lower_bound: int | None = None
    """Of an arena: no placement of its slots needs fewer bytes."""
    arena: int | None = None
    offset: int | None = None
    """Of a slot: its arena's index in `FunctionFigures.buffers`, and its place in that."""
    reasons: tuple[str, ...] = ()
    """Why its storage was not reused."""
    alignment: int | None = None
    """As its op states it. A slot has what its arena's alignment and its offset give it."""


@dataclass(frozen=True, slots=True)
class LocationReport:
    """The buffers, by index, that the ops at a location allocate or use, and their sum."""

    location: Location
    used: Amount
    buffers: tuple[int, ...]
    registers: int | None = None


@dataclass(frozen=True, slots=True)
class SpaceReport:
    """A memory space as MLIR prints it. The default one is the empty string."""

    space: str
    peak: Amount
    allocated: Amount
    stack: Amount


@dataclass(frozen=True, slots=True)
class Blocker:
    """An op of unknown meaning, and the heap buffers that it keeps from being rewritten."""

    op: str
    location: Location
    blocked: Amount
    buffers: int


@dataclass(frozen=True, slots=True)
class FunctionFigures:
    """What the tables, the page and the JSON are made from. Users see a `FunctionReport`."""

    name: str
    location: Location
    is_public: bool
    peak: Amount
    peak_requested: Amount
    """With the bytes that the lowering adds to each `malloc` for alignment."""
    peak_caveats: tuple[str, ...]
    """Why a run may peak at another figure."""
    peak_position: int | None
    peak_location: Location | None
    allocated: Amount
    allocations: Amount
    stack: Amount
    workgroup: Amount
    registers: int | None
    """The most 32-bit registers per thread, if thread shapes are annotated."""
    registers_location: Location | None
    spaces: tuple[SpaceReport, ...]
    buffers: tuple[BufferReport, ...]
    locations: tuple[LocationReport, ...]
    blockers: tuple[Blocker, ...]
    op_count: int
    timeline: tuple[tuple[int, int], ...]
    """(op number, live bytes from there on). Empty unless the peak is a number."""


Functions: TypeAlias = Sequence[FunctionFigures]
"""The functions of a module, in their order."""
