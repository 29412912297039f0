"""Steps as candidates for slicing, and the loops along which one op alone may be cut."""

from collections.abc import Iterator
from functools import cache

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.analysis.indexed import IndexedOp, Operand
from mlir_memopt.analysis.layouts import StridedLayout
from mlir_memopt.analysis.structured import StructuredOp
from mlir_memopt.model.sizes import Size, estimate, product

_VECTOR_LENGTH = 16
"""A slice keeps at least this many elements along a contiguous dimension."""
_REUSE = 8
"""A slice of a contraction uses each input element at least this often, if the whole does."""


class Sliceable(IndexedOp):
    def __init__(
        self, structured: StructuredOp, operands: list[Operand], gathered: list[Buffer]
    ) -> None:
        super().__init__(structured, operands, gathered)
        self._visits = [_visited(operand) for operand in operands]
        self.may_cut = cache(self._may_cut)
        self.shortest = cache(self._shortest)

    def reduces(self, loop: int) -> bool:
        """Whether every output stays put while the loop runs."""
        return all(visit.strides[loop] == 0 for visit in self._visits[-len(self.outputs) :])

    def _may_cut(self, loop: int) -> bool:
        """A reduction keeps its order only if its outermost loop is the one that is cut."""
        if self.extents[loop] == 1:
            return False
        if not self.reduces(loop):
            return True  # A group proves that its slices write different elements.
        for visit in self._visits[-len(self.outputs) :]:
            still = [i for i, n in enumerate(self.extents) if n != 1 and visit.strides[i] == 0]
            moving = tuple(1 if i in still else n for i, n in enumerate(self.extents))
            if not visit._replace(sizes=moving).is_injective:
                return False
            if still[0] != loop or (self.structured.tiles and len(still) > 1):
                return False
        return True

    def dynamic_sizes(self, loop: int) -> Iterator[Size]:
        """The operand sizes that equal the loop's extent, or else the op is undefined."""
        for layout, indexing, _ in (operand.indexing for operand in self.operands):
            for form, size in zip(indexing, layout.sizes, strict=True):
                if form.sole_input == loop and not isinstance(size, int):
                    yield size

    def grain(self, loop: int) -> int:
        """What the length of a slice must be a multiple of."""
        tile = (self.structured.tiles or {}).get(loop)
        return tile.size if tile else 1

    def _shortest(self, loop: int) -> int:
        """The fewest iterations that still vectorise and reuse data well."""
        extent, length = estimate(self.extents[loop]), 1
        is_contraction = any(self.reduces(i) for i, n in enumerate(self.extents) if n != 1)
        largest = max(self._visits, key=_distinct_elements)
        if largest.strides[loop] == 1:
            length = _VECTOR_LENGTH
        for visit in self._visits if is_contraction else ():
            if visit.strides[loop] == 0:
                pairs = zip(self.extents, visit.strides, strict=True)
                reuse = estimate(product(n for n, stride in pairs if stride == 0)) // extent
                length = max(length, -(-_REUSE // max(reuse, 1)))
        return min(length, extent)


def _visited(operand: Operand) -> StridedLayout:
    layout, indexing, extents = operand.indexing
    return layout.through(indexing, extents)


def _distinct_elements(visit: StridedLayout) -> int:
    sizes: list[Size] = [size for size, stride in visit.axes if stride != 0]
    return estimate(product(sizes))
