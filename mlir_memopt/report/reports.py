"""A report: frozen plain data, which outlives the module that it describes."""

from dataclasses import dataclass
from typing import Literal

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
    """How many of it a loop leaves behind; otherwise 1, or 0 if it is never allocated."""
    total: Amount
    """`size` times `count`."""
    at_peak: Amount
    """Its share of the function's peak. The shares add up to it."""
    first: int
    last: int
    """It is live from op number `first` of its function through op number `last`."""
    is_arena: bool = False
    lower_bound: int | None = None
    """Of an arena: no placement of its slots needs fewer bytes."""
    arena: int | None = None
    offset: int | None = None
    """Of a slot: its arena's index in `FunctionReport.buffers`, and its place in that."""
    reasons: tuple[str, ...] = ()
    """Why its storage was not reused."""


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
class FunctionReport:
    """The memory of one call of a function, its callees included."""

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

    @property
    def peak_bytes(self) -> int | None:
        return self.peak.value

    @property
    def peak_requested_bytes(self) -> int | None:
        return self.peak_requested.value

    @property
    def peak_is_exact(self) -> bool:
        """Whether every run that completes peaks at `peak_bytes`."""
        return self.peak.value is not None and not self.peak_caveats

    def _repr_html_(self) -> str:
        return Report((self,))._repr_html_()


@dataclass(frozen=True, slots=True)
class Report:
    """The functions of a module, in their order. `report["main"]` finds one by name."""

    functions: tuple[FunctionReport, ...]

    def __getitem__(self, name: str) -> FunctionReport:
        for function in self.functions:
            if function.name == name:
                return function
        raise KeyError(name)

    def to_json(self) -> str:
        """The text that `memopt-report --json` prints."""
        from mlir_memopt.report.json_format import write_json

        return write_json(self)

    @staticmethod
    def from_json(text: str) -> "Report":
        """Read what `to_json` of this or any earlier release wrote. Raises `MemoptError`."""
        from mlir_memopt.report.json_format import read_json

        return read_json(text)

    def __str__(self) -> str:
        from mlir_memopt.report.terminal import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from mlir_memopt.report.notebook import as_tables

        return as_tables(self)
