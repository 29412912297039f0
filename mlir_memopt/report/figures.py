"""The figures of a report: frozen plain data, which outlives the module that it describes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from mlir_memopt.diagnostics import Location
from mlir_memopt.report.amounts import Amount

BufferKind = Literal["heap", "stack", "global", "argument", "workgroup", "unknown", "slot", "call"]

NOT_RECORDED = Amount(None, None, "the release that wrote the report did not count it")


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

    @property
    def is_created(self) -> bool:
        """Whether the function makes it to hold data, as opposed to an arena that holds slots."""
        return self.kind in ("heap", "slot", "workgroup") and not self.is_arena


@dataclass(frozen=True, slots=True)
class LocationReport:
    """The buffers, by index, that the ops at a location allocate or use, and their sum."""

    location: Location
    used: Amount
    buffers: tuple[int, ...]
    registers: int | None = None
    positions: tuple[int, ...] = ()
    """Its ops that use a buffer, without those that only make or view one."""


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
    last_use_peak: Amount = NOT_RECORDED
    """The peak if each buffer were freed right after its last use."""
    arguments: Amount = NOT_RECORDED
    constants: Amount = NOT_RECORDED
    globals: Amount = NOT_RECORDED
    """The mutable globals, arenas aside."""
    needs_shapes: bool = False
    """Whether the peak is not a number, and giving the arguments' shapes would make it one."""
    peak_bound: int | None = None
    """The highest that the peak can be, for arguments within their `memopt.max_shape`."""

    def all_locations(self) -> Iterator[Location]:
        yield from filter(None, (self.location, self.peak_location, self.registers_location))
        for records in (self.buffers, self.locations, self.blockers):
            yield from (record.location for record in records)


Functions: TypeAlias = Sequence[FunctionFigures]
"""The functions of a module, in their order."""
