"""A group of ops that are to run together, each cut so that they all advance at one pace.

Progress is counted in units. An op runs `rate` iterations of its cut loop for each unit, and all
uses of a buffer move on by the same number of columns. An *inner* buffer is used by the group alone
and holds just what is needed at a time; an *outer* one stays whole.
"""

from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.cost.dependences import Step
from mlir_memopt.model.semantics import Kind
from mlir_memopt.model.sizes import Size
from mlir_memopt.transforms.slice.bands import UNCUT, Axis, Band, axis_of, band_of, loop_across
from mlir_memopt.transforms.slice.loads import Load
from mlir_memopt.transforms.slice.opaque import OpaqueOp
from mlir_memopt.transforms.slice.sliceable import Sliceable, Use, layout_of

_EDGE_LINES = 4
"""An op that touches no more lines than this is at an edge, like the top of a reflected pad."""


class Cut(NamedTuple):
    op: Sliceable
    loop: int
    rate: Fraction

    @property
    def extent(self) -> Size:
        return 1 if self.loop == UNCUT else self.op.extents[self.loop]


class Pace(NamedTuple):
    """How a group moves through a buffer."""

    axis: Axis
    advance: Fraction
    """Columns for each unit."""
    line: int | Fraction
    """Columns for each iteration of the op that set the pace."""


class Group:
    def __init__(self, memory: Memory, *, takes_edges: bool = False) -> None:
        """With `takes_edges`, an op at an edge joins `UNCUT`. Only a stream can run those."""
        self.cuts: dict[Step, Cut] = {}
        self.inner: dict[Buffer, None] = {}
        self.memory = memory
        self._takes_edges = takes_edges
        self._leaders: dict[Buffer, tuple[Cut, Use]] = {}
        self._paces: dict[Buffer, Pace | None] = {}

    def copy(self) -> "Group":
        group = Group(self.memory, takes_edges=self._takes_edges)
        group.cuts, group.inner = dict(self.cuts), dict(self.inner)
        group._leaders, group._paces = dict(self._leaders), dict(self._paces)
        return group

    def add(self, step: Step, cut: Cut) -> None:
        self.cuts[step] = cut
        for use in cut.op.uses if cut.loop != UNCUT else ():
            self._leaders.setdefault(use.buffer, (cut, use))

    def join(self, step: Step, op: Sliceable, buffer: Buffer) -> bool:
        """Add an op, cut so that it keeps pace with the group on `buffer`."""
        cut = self._cut_for(step, op, buffer)
        if cut:
            self.add(step, cut)
        return cut is not None

    def absorb(self, buffer: Buffer, users: Mapping[Step, Sliceable]) -> bool:
        """Make a buffer inner, adding all its users. A failure changes nothing."""
        cuts = {}
        for step, op in users.items():
            if (cut := self._cut_for(step, op, buffer)) is None:
                return False
            cuts[step] = cut
        if self.origins(buffer, [use for op in users.values() for use in op.uses]) != {0}:
            return False
        for step, cut in cuts.items():
            self.add(step, cut)
        self.inner[buffer] = None
        return True

    def pace(self, buffer: Buffer) -> Pace | None:
        """It is set by the first op of the group that uses the buffer."""
        if buffer not in self._paces and buffer in self._leaders:
            self._paces[buffer] = self._first_pace(*self._leaders[buffer])
        return self._paces.get(buffer)

    def axis(self, buffer: Buffer) -> Axis:
        pace = self.pace(buffer)
        assert pace is not None
        return pace.axis

    def band(self, cut: Cut, use: Use) -> Band | None:
        """None unless the use keeps pace. That of an `UNCUT` op has a stride of 0."""
        pace = self.pace(use.buffer)
        if pace is None:
            return None
        if isinstance(use, Load):
            return use.band(cut.loop, pace.axis, pace.advance / cut.rate)
        band = band_of(use.indexing, cut.loop, pace.axis)
        keeps_pace = band and (cut.loop == UNCUT or band.stride * cut.rate == pace.advance)
        return band if keeps_pace else None

    def origins(self, buffer: Buffer, uses: list[Use]) -> set[Size | None]:
        """What the columns of its uses are counted from. Only those of one origin compare."""
        layouts = (layout_of(use) for use in uses if use.buffer is buffer)
        return {layout and self.axis(buffer).locate(layout.offset).origin for layout in layouts}

    def _first_pace(self, cut: Cut, use: Use) -> Pace | None:
        buffer = use.buffer
        whole = self.memory.layouts.of(buffer.value)
        if whole is None or not whole.is_contiguous:
            return None
        if isinstance(use, Load):
            axis = use.axis(cut.loop, whole)
        else:
            is_loaded = any(a.op.block.parent.kind is Kind.STRUCTURED for a in buffer.accesses)
            axis = axis_of(use.indexing, cut.loop, whole, is_loaded)
        band = axis and _own_band(use, cut.loop, axis)
        return (
            Pace(axis, band.stride * cut.rate, band.stride)
            if axis and band and band.stride
            else None
        )

    def _cut_for(self, step: Step, op: Sliceable, buffer: Buffer) -> Cut | None:
        pace, uses = self.pace(buffer), [use for use in op.uses if use.buffer is buffer]
        if pace is None:
            return None
        cut = self.cuts.get(step) or self._new_cut(op, uses[0], pace)
        return cut if cut and all(self.band(cut, use) for use in uses) else None

    def _new_cut(self, op: Sliceable, use: Use, pace: Pace) -> Cut | None:
        if isinstance(use, Load):
            bands = ((loop, use.band(loop, pace.axis)) for loop in range(len(op.extents)))
            loop = next((loop for loop, band in bands if band and band.stride), None)
        else:
            loop = loop_across(use.indexing, pace.axis)
        band = None if loop is None else _own_band(use, loop, pace.axis)
        may_be_edge = self._takes_edges and not isinstance(op.indexed, OpaqueOp)
        if may_be_edge and not (band and 8 * band.stride > pace.line):
            whole = _own_band(use, UNCUT, pace.axis)
            if whole and whole.overhang <= _EDGE_LINES * pace.line:
                return Cut(op, UNCUT, Fraction(1))
        if loop is None or band is None or not op.may_cut(loop):
            return None
        return Cut(op, loop, pace.advance / band.stride)


def _own_band(use: Use, loop: int, axis: Axis) -> Band | None:
    return use.band(loop, axis) if isinstance(use, Load) else band_of(use.indexing, loop, axis)
