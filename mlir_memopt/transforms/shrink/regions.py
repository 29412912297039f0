"""Boxes of elements in a buffer, and the iterations of a writer that set them."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import prod
from typing import TypeAlias

from mlir_memopt.analysis.indexed import Part
from mlir_memopt.analysis.layouts import StridedLayout, dense
from mlir_memopt.model.sizes import Size, constant_part, divide, total

Box: TypeAlias = tuple[range, ...]
"""For each dimension of a `Grid`, consecutive indices."""


def hull(boxes: Iterable[Box]) -> Box:
    return tuple(
        range(min(r.start for r in ranges), max(r.stop for r in ranges))
        for ranges in zip(*boxes, strict=True)
    )


def overlap(left: Box, right: Box) -> Box | None:
    pairs = zip(left, right, strict=True)
    box = tuple(range(max(a.start, b.start), min(a.stop, b.stop)) for a, b in pairs)
    return box if all(box) else None


def volume(box: Box) -> int:
    return prod(map(len, box))


class Grid:
    """The static dimensions at the end of a buffer's shape, split as finely as its views do.

    A `memref<8x2304>` that is read as 12 heads of 64 columns has the grid 8 x 36 x 64, in which
    those heads are a box. Dimensions before a dynamic one, and that one, always stay whole.
    """

    def __init__(self, shape: Sequence[Size], strides_seen: Iterable[Size]) -> None:
        self._shape = shape
        self._outer = max((d + 1 for d, n in enumerate(shape) if not isinstance(n, int)), default=0)
        static = [size for size in shape[self._outer :] if isinstance(size, int)]
        self._periods = [prod(static[d:]) for d in range(len(static) + 1)]
        self.count = self._periods[0]
        cuts = set(self._periods)
        for stride in sorted({s for s in strides_seen if isinstance(s, int) and s > 0}):
            if stride < self.count and all(max(c, stride) % min(c, stride) == 0 for c in cuts):
                cuts.add(stride)
        periods = sorted(cuts, reverse=True)
        self.strides = periods[1:]
        self.whole: Box = tuple(range(outer // inner) for outer, inner in pairwise(periods))

    def box(self, layout: StridedLayout) -> Box:
        """One that holds every element of a layout whose offset is static."""
        return tuple(
            self._indices(layout, indices, stride)
            for indices, stride in zip(self.whole, self.strides, strict=True)
        )

    def _indices(self, layout: StridedLayout, whole: range, stride: int) -> range:
        period = len(whole) * stride
        low = constant_part(layout.offset) % period
        high = low + total((n - 1) * s for n, s in layout.axes if divide(s, period) is None)
        if not isinstance(high, int) or not low <= high < period:
            return whole
        return range(low // stride, high // stride + 1)

    def contiguous(self, box: Box) -> int:
        """How many adjacent elements the box has at a stretch."""
        for d in reversed(range(len(box))):
            if box[d] != self.whole[d]:
                return len(box[d]) * self.strides[d]
        return self.count

    def preimage(self, visited: StridedLayout, box: Box) -> Part | None:
        """The iterations that visit `box`, which lies in `self.box(visited)`.

        None unless they are a product of ranges, and visit nothing else. With `visited` at
        `(2 * i + k)`, as in a transposed convolution, they are not.
        """
        touched, part = self.box(visited), {}
        corner = sum(r.start * stride for r, stride in zip(touched, self.strides, strict=True))
        if corner != constant_part(visited.offset) % self.count:  # It wraps around a dimension.
            return None
        claimed: list[int] = []
        for loop, (extent, stride) in enumerate(zip(visited.sizes, visited.strides, strict=True)):
            if extent == 1 or divide(stride, self.count) is not None:
                continue
            dimensions = self._walked(extent, stride, touched)
            if dimensions is None:
                return None
            claimed += dimensions
            if any(box[d] != touched[d] for d in dimensions):
                iterations = self._progression(dimensions, touched, box)
                if iterations is None:
                    return None
                part[loop] = iterations
        moving = [d for d, indices in enumerate(touched) if len(indices) > 1]
        return part if sorted(claimed) == moving else None

    def _walked(self, extent: Size, stride: Size, touched: Box) -> list[int] | None:
        """The dimensions through which a loop counts, innermost first."""
        if not (isinstance(extent, int) and isinstance(stride, int) and stride in self.strides):
            return None
        dimensions = []
        for d in reversed(range(self.strides.index(stride) + 1)):
            dimensions.append(d)
            if extent == len(touched[d]):
                return dimensions
            if touched[d] != self.whole[d] or extent % len(touched[d]):
                return None
            extent //= len(touched[d])
        return None

    def _progression(self, dimensions: list[int], touched: Box, box: Box) -> range | None:
        start, count, step = 0, 1, 1
        for d in dimensions:
            weight = self.strides[d] // self.strides[dimensions[0]]
            start += (box[d].start - touched[d].start) * weight
            if count == 1 < len(box[d]):
                step = weight
            elif len(box[d]) > 1 and weight != count * step:
                return None
            count *= len(box[d])
        return range(start, start + count * step, step)

    def shape(self, box: Box) -> list[Size]:
        """Of a buffer with the rank of the original that holds just the box."""
        sizes = [
            prod(len(r) for r, s in zip(box, self.strides, strict=True) if inner <= s < outer)
            for outer, inner in pairwise(self._periods)
        ]
        return [*self._shape[: self._outer], *sizes]

    def move(self, box: Box) -> tuple[StridedLayout, StridedLayout]:
        """The elements of the whole buffer, and where they would be in that of `shape(box)`."""
        outer = self._shape[: self._outer]
        source = dense((*outer, *map(len, self.whole)))
        strides = dense((*outer, *map(len, box))).strides
        start = total(r.start * s for r, s in zip(box, strides[self._outer :], strict=True))
        return source, StridedLayout(0 - start, source.sizes, strides)
