"""A proved group as a loop: the shapes of its inner buffers, and how long a slice should be."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.analysis.layouts import StridedLayout
from mlir_memopt.model.sizes import Size, divide, estimate
from mlir_memopt.solvers.offsets import round_up
from mlir_memopt.solvers.spans import stack_up
from mlir_memopt.transforms.slice.groups import Columns, Proof

_MAX_PEELED = 4


class SliceLimits(NamedTuple):
    min_slice_bytes: int
    max_overhead: float
    """The share of a loop's work that recomputing halos may add."""


class Shrunk:
    """An inner buffer. It keeps its dimensions where the slices fall on their boundaries."""

    def __init__(self, buffer: Buffer, whole: StridedLayout, columns: Columns) -> None:
        self.buffer = buffer
        self.columns = columns
        period, sizes, strides = columns.period, whole.sizes, whole.strides
        cut = next(
            d
            for d, stride in enumerate(strides)
            if stride == 1 or (stride != period and divide(columns.advance, stride) is not None)
            if divide(period, stride) is not None
            if isinstance(stride, int) or not columns.low | columns.high
        )
        self._inside, self._row = sizes[cut + 1 :], strides[cut]
        rows = divide(whole.count, period) or 1
        self._outside = sizes[:cut] if sizes[cut] * self._row == period else (rows,)
        row = estimate(self._row)
        self.low = columns.low // row * row
        self._halo = -((self.low - columns.high) // row) * row
        scale = estimate(rows) * (buffer.type.element.bytes or 0)
        self._bytes = scale * estimate(columns.advance), scale * self._halo

    def width(self, length: Size) -> Size:
        """The columns that it keeps of each row, for a slice of `length` units."""
        return self.columns.advance * length + self._halo

    def shape(self, length: Size) -> list[Size]:
        return [*self._outside, divide(self.width(length), self._row) or 0, *self._inside]

    def bytes(self, length: int) -> int:
        return self._bytes[0] * length + self._bytes[1]


@dataclass
class Loop:
    proof: Proof
    inner: list[Shrunk]
    overwrites: dict[Buffer, Buffer]
    """Outputs that take the place of an input, slice by slice."""
    units: int
    """How many there are, or are taken to be."""
    length: int = 1
    """Units per slice."""

    @property
    def is_static(self) -> bool:
        """Whether every buffer that it shrinks has a static size."""
        return all(isinstance(shrunk.buffer.bytes, int) for shrunk in self.inner)

    def bytes(self, length: int) -> int:
        """The most that is live in one slice, less what overwriting saves."""
        return self.inner_bytes(length) - sum(buffer.estimated_bytes for buffer in self.overwrites)

    def inner_bytes(self, length: int) -> int:
        spans = ((s.columns.first, s.columns.last, s.bytes(length)) for s in self.inner)
        return max(stack_up(spans, len(self.proof.ranges)))

    def lengths(self, limits: SliceLimits) -> Iterator[int]:
        """The lengths worth trying, shortest first. Those that divide evenly are preferred."""
        units, length = self.units, self._shortest(limits)
        while length < units:
            even = (
                n for n in range(length, min(length * 3 // 2, length + 64) + 1) if units % n == 0
            )
            length = next(even, round_up(length, self._fewest))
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
        """The first units of the slices in which no structured op is clipped. For static sizes."""
        begin, end = 0, self.units
        for span in self.proof.ranges:
            begin = max(begin, -(span.low // span.rate))
            end = min(end, (estimate(span.structured.extents[span.loop]) - span.high) // span.rate)
        begin = min(-(-begin // length), -(-self.units // length)) * length
        return range(begin, max(begin, end // length * length), length)

    @cached_property
    def _fewest(self) -> int:
        """The units that every structured op needs to vectorise well."""
        return max(
            -(-span.structured.shortest(span.loop) // span.rate) for span in self.proof.ranges
        )

    def _shortest(self, limits: SliceLimits) -> int:
        ranges = self.proof.ranges
        widest = max(shrunk.bytes(1) - shrunk.bytes(0) for shrunk in self.inner)
        work = sum(span.structured.work for span in ranges)
        repeated = sum(s.structured.work * max(0, s.high - s.low) / s.rate for s in ranges)
        return max(
            self._fewest,
            -(-limits.min_slice_bytes // widest),
            -int(-repeated // (work * limits.max_overhead)),
        )
