"""The band of a `memref.load` in the body of an op, from the bounds on its indices."""

from fractions import Fraction
from functools import cache
from math import ceil

from mlir_memopt.analysis.bounds import Bounds, IndexBounds
from mlir_memopt.analysis.buffers import Access
from mlir_memopt.analysis.indexed import Indexing
from mlir_memopt.analysis.layouts import StridedLayout
from mlir_memopt.model.affine import identity_map
from mlir_memopt.model.records import Op
from mlir_memopt.model.semantics import READ
from mlir_memopt.transforms.slice.bands import UNCUT, Axis, Band, axis_of, band_of

_DENOMINATORS = (1, 2, 3, 4, 8)
"""The upsampling factors that are looked for. Any slope gives a true band, only a wider one."""


class Load:
    """It stands beside the op's operands, as one more use of a buffer."""

    use = READ

    def __init__(
        self, access: Access, layout: StridedLayout | None, core: Op, bounds: Bounds
    ) -> None:
        self.buffer = access.buffer
        self.op = access.op
        self.layout = layout if access.takes_any_layout else None
        """Of the view that it loads from, if that is known and another would do as well."""
        self._core, self._bounds = core, bounds
        self._indices = cache(self._indices_along)
        self.band = cache(self._band)

    def axis(self, loop: int, whole: StridedLayout) -> Axis | None:
        """Along the outermost dimension whose index follows `loop`."""
        for dimension in range(len(self.layout.sizes)) if self.layout else ():
            if self._slope(dimension, loop):
                return axis_of(self._anywhere, dimension, whole, True)
        return None

    def dimension(self, axis: Axis) -> int | None:
        """The dimension whose index is the column, if the other indices cannot change that."""
        for dimension in range(len(self.layout.sizes)) if self.layout else ():
            band = band_of(self._anywhere, dimension, axis)
            if band and (band.stride, band.overhang) == (1, 0):
                return dimension
        return None

    def _band(self, loop: int, axis: Axis, stride: Fraction | None = None) -> Band | None:
        """With the given stride, or else with the one that makes it narrowest."""
        dimension = self.dimension(axis)
        indices = None if dimension is None else self._indices(dimension, max(loop, 0))
        if self.layout is None or dimension is None or indices is None:
            return None
        if loop == UNCUT or stride is None:
            stride = Fraction(0) if loop == UNCUT else self._slope(dimension, loop)
        low, high = indices.envelope(stride)
        return Band(axis.locate(self.layout.offset).column + low, stride, high + 1 - low - stride)

    @property
    def _anywhere(self) -> Indexing:
        """As an operand with one loop for each index."""
        assert self.layout is not None
        return Indexing(self.layout, identity_map(len(self.layout.sizes)), self.layout.sizes)

    def _indices_along(self, dimension: int, loop: int) -> IndexBounds | None:
        return self._bounds.of(self._core, self.op, dimension, loop)

    def _slope(self, dimension: int, loop: int) -> Fraction:
        indices = self._indices(dimension, loop)
        if indices is None:
            return Fraction(0)

        def spread(slope: Fraction) -> tuple[int, int]:
            low, high = indices.envelope(slope)
            return ceil(high - low), slope.denominator

        rough = Fraction(max(indices.highs) - min(indices.highs) + 1, len(indices.highs))
        near = {Fraction(ceil(rough * n) - less, n) for n in _DENOMINATORS for less in (0, 1)}
        return min(sorted({Fraction(0), *near}), key=spread)
