"""What a stream holds of an inner buffer, and how it makes room for the next columns."""

from collections.abc import Sequence
from enum import Enum, auto
from math import gcd, lcm
from typing import NamedTuple

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.analysis.layouts import StridedLayout
from mlir_memopt.cost.tuning import RING_SLACK
from mlir_memopt.model.sizes import as_int
from mlir_memopt.solvers.offsets import round_up
from mlir_memopt.transforms.slice.bands import Axis, Band
from mlir_memopt.transforms.slice.shrunk import Columns, Shrunk
from mlir_memopt.transforms.slice.skew import Firings


class Upkeep(Enum):
    NONE = auto()
    """It is written and read within one tick, like an accumulator."""
    SLIDE = auto()
    """Its columns are copied down as the ops move on, so each op finds them at a fixed offset."""
    RING = auto()
    """Columns stay where they are written, modulo its width. No operand may straddle the seam."""


class Visit(NamedTuple):
    """One use of the buffer."""

    position: int
    firings: Firings
    band: Band
    is_load: bool

    @property
    def is_periodic(self) -> bool:
        """Whether it is an operand that moves by a whole number of columns at each firing."""
        return not self.is_load and self.band.stride != 0

    def columns(self, firing: int) -> tuple[int, int]:
        _, _, chunk, skip, _ = self.firings
        return self.band.columns(firing * chunk - skip, chunk)


class LineBuffer(NamedTuple):
    """On every `period`th tick from `phase` it moves on by one unit of `shrunk`."""

    shrunk: Shrunk
    upkeep: Upkeep
    period: int
    phase: int
    visits: Sequence[Visit]

    @property
    def width(self) -> int:
        return as_int(self.shrunk.width(1))

    @property
    def carried(self) -> int:
        """The columns that a slide copies."""
        return max(0, self.width - self.shrunk.columns.advance) * (self.upkeep is Upkeep.SLIDE)


def plan_line_buffer(
    buffer: Buffer, whole: StridedLayout, axis: Axis, visits: Sequence[Visit], op_count: int
) -> LineBuffer:
    """It moves on as often as its fastest user, on the phase that makes it narrowest."""
    periodic = [visit for visit in visits if visit.is_periodic]
    period = gcd(*(visit.firings.period for visit in periodic))
    leader = periodic[0]
    advance = int(leader.band.stride) * leader.firings.chunk * period // leader.firings.period

    def extent_at(phase: int) -> tuple[int, int]:
        """The columns in use, counted from those that it has left behind."""
        ends: list[int] = []
        for visit in visits:
            cycle = period // gcd(period, visit.firings.period) if visit.band.stride else 1
            for firing in range(cycle):
                behind = (visit.firings.tick(firing) - phase) // period * advance
                ends += (column - behind for column in visit.columns(firing))
        return min(ends), max(ends)

    extents = {
        phase: extent_at(phase) for phase in sorted({v.firings.first % period for v in visits})
    }
    phase, (low, high) = min(extents.items(), key=lambda item: item[1][1] - item[1][0])
    shrunk = Shrunk(buffer, whole, Columns(axis, advance, low, high - advance, 0, op_count - 1))
    width = as_int(shrunk.width(1))

    in_step = all(
        v.firings.period % period == 0 and v.firings.first % period == phase for v in visits
    )
    if in_step and width <= advance:
        positions = [visit.position for visit in visits]
        columns = shrunk.columns._replace(first=min(positions), last=max(positions))
        return LineBuffer(Shrunk(buffer, whole, columns), Upkeep.NONE, period, phase, visits)
    if width > advance and (ring := _ring_width(visits, width)) and ring <= width * RING_SLACK:
        columns = shrunk.columns._replace(low=0, high=ring - advance)
        return LineBuffer(Shrunk(buffer, whole, columns), Upkeep.RING, period, phase, visits)
    return LineBuffer(shrunk, Upkeep.SLIDE, period, phase, visits)


def _ring_width(visits: Sequence[Visit], width: int) -> int | None:
    """None unless each firing stays in an aligned block of columns, as a skip connection's do."""
    blocks = []
    for visit in visits:
        if visit.is_load:  # It wraps each index by itself.
            continue
        block, (low, high) = int(visit.band.stride) * visit.firings.chunk, visit.columns(0)
        if not block or low % block + high - low > block:
            return None
        blocks.append(block)
    return round_up(width, lcm(*blocks))
