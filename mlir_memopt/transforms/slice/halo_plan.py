"""A loop of independent slices: how long a slice should be, and which ones to peel."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Self

from mlir_memopt.cost.levels import NOMINAL
from mlir_memopt.cost.time import op_time, sliced_time
from mlir_memopt.cost.tuning import MINOR_WORK, SLICE_REUSE
from mlir_memopt.model.sizes import as_int
from mlir_memopt.solvers.offsets import round_up
from mlir_memopt.transforms.slice.halos import Proof
from mlir_memopt.transforms.slice.loop import Loop, SliceLimits

_MAX_PEELED = 4
"""Each peeled slice is one more copy of all the loop's ops."""


@dataclass(kw_only=True)
class HaloLoop(Loop):
    proof: Proof
    units: int
    """The number of units, or its estimate if it is dynamic."""

    @property
    def added_time(self) -> int:
        ops = [(span.cut.op.indexed, span.cut.loop) for span in self.proof.ranges]
        traffic = sum(sliced_time(op, loop, 2) - op_time(op) for op, loop in ops)
        return (-(-self.units // self.length) - 1) * (traffic + int(self._halo_work / self.units))

    def lengthened(self, fits: Callable[[Loop], bool], limits: SliceLimits) -> Self:
        fitting = [self.length]
        for length in self.lengths(limits) if isinstance(self.proof.units, int) else ():
            if not fits(replace(self, length=length)):
                break
            fitting.append(length)
        even = (n for n in fitting if self.units % n == 0 and 2 * n > fitting[-1])
        return replace(self, length=max(even, default=fitting[-1]))

    def lengths(self, limits: SliceLimits) -> Iterator[int]:
        """The lengths worth trying, shortest first. Those that divide evenly are preferred."""
        ranges, units = self.proof.ranges, self.units
        minor = max(span.cut.op.work for span in ranges) * MINOR_WORK
        fewest = max(
            -(-span.cut.op.shortest(span.cut.loop, SLICE_REUSE) // span.rate)
            for span in ranges
            if span.cut.op.work >= minor
        )
        widest = max(s.bytes(NOMINAL, 1) - s.bytes(NOMINAL, 0) for s in self.inner)
        work = self.work
        affordable = -int(-self._halo_work // (work * limits.max_overhead))
        length = max(fewest, limits.shortest(widest, work // units), affordable)
        while length < units:
            near = range(length, min(length * 3 // 2, length + 64) + 1)
            length = next((n for n in near if units % n == 0), round_up(length, fewest))
            if length < units and len(self.peeled(length)) <= _MAX_PEELED:
                yield length
            length += max(1, length // 4)

    def peeled(self, length: int) -> list[int]:
        """The first units of the slices that differ from the rest: at the edges, or short."""
        units = self.proof.units
        if not isinstance(units, int):
            return []
        regular = self.regular(length)
        count = -(-units // length)
        edges = [*range(min(regular.start // length, _MAX_PEELED + 1))]
        edges += range(regular.stop // length, count)[: _MAX_PEELED + 1]
        return [index * length for index in edges]

    def regular(self, length: int) -> range:
        """The first units of the slices in which no op is clipped. For static sizes."""
        units = as_int(self.proof.units)
        begin, end = 0, units
        for span in self.proof.ranges:
            begin = max(begin, -(span.low // span.rate))
            end = min(end, (as_int(span.cut.extent) - span.high) // span.rate)
        begin = min(-(-begin // length), -(-units // length)) * length
        return range(begin, max(begin, end // length * length), length)

    @property
    def _halo_work(self) -> float:
        """What would be recomputed if each slice had one unit."""
        return sum(s.cut.op.work * max(0, s.high - s.low) / s.rate for s in self.proof.ranges)
