"""An op as a candidate for slicing: the loops along which it alone may be cut, and how finely."""

from collections.abc import Iterator
from functools import cache
from typing import TypeAlias

from mlir_memopt.analysis.bounds import Bounds
from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.analysis.indexed import IndexedOp, Operand
from mlir_memopt.analysis.layouts import StridedLayout
from mlir_memopt.cost.dependences import Dependences
from mlir_memopt.cost.tuning import LARGE_OPERAND_ELEMENTS
from mlir_memopt.model.sizes import Size, estimate, product
from mlir_memopt.model.target import HOST
from mlir_memopt.transforms.slice.loads import Load

Use: TypeAlias = Operand | Load


class Sliceable:
    def __init__(self, indexed: IndexedOp, dependences: Dependences, bounds: Bounds) -> None:
        self.indexed = indexed
        self.structured = structured = indexed.structured
        self.operands = indexed.operands
        self.outputs = indexed.outputs
        self.extents = indexed.extents
        self.work = indexed.work
        nested = list(structured.op.walk())[1:] if indexed.gathered else []
        layouts = dependences.memory.layouts
        self.loads = [
            Load(access, layouts.of(access.value), structured.core, bounds)
            for op in nested
            for access in dependences.accesses.get(op, ())
        ]
        self.uses: list[Use] = [*self.operands, *self.loads]
        self._visits = [_visited(operand) for operand in self.operands]
        self._written = [_visited(output) for output in self.outputs]
        self.may_cut = cache(self._may_cut)
        self.shortest = cache(self._shortest)

    def reduces(self, loop: int) -> bool:
        """Whether every output stays put while the loop runs."""
        return all(visit.strides[loop] == 0 for visit in self._written)

    def keeps_order(self, loop: int, buffer: Buffer) -> bool:
        """Whether slices of `loop` take the iterations that meet at an element in their old order.

        They do if no loop is outside it, or if each one that is picks elements of its own:

            for c, h, k: out[c, 2 * h + k] += in[c, h] * w[k]    // h may be cut, but not k.
        """
        if self.structured.tiles or self.structured.op.name == "linalg.softmax":
            return False
        outside = {i for i, extent in enumerate(self.extents[:loop]) if extent != 1}
        use, *others = (use for use in self.uses if use.buffer is buffer)
        if others or isinstance(use, Load) or not use.indexing.layout.is_injective:
            return not outside
        return outside <= {form.sole_input for form in use.indexing.map}

    def _may_cut(self, loop: int) -> bool:
        """A reduction keeps its order only if its outermost loop is the one that is cut.

            sum += a[i, j]    // Slices of j would add a[1, 0] before a[0, 16].

        For a parallel loop, a group proves that its slices write different elements.
        """
        if self.extents[loop] == 1:
            return False
        if not self.reduces(loop):
            return True
        for visit in self._written:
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

    def _shortest(self, loop: int, reuse: int) -> int:
        """The fewest iterations that still vectorise, and use each element `reuse` times."""
        extent, length = estimate(self.extents[loop]), 1
        is_contraction = any(self.reduces(i) for i, n in enumerate(self.extents) if n != 1)
        largest = max(self._visits, key=_distinct_elements)
        if largest.strides[loop] == 1:
            length = HOST.vector_length
        for visit in self._visits if is_contraction and len(self._visits) > 2 else ():
            if visit.strides[loop] == 0:
                pairs = zip(self.extents, visit.strides, strict=True)
                uses = estimate(product(n for n, stride in pairs if stride == 0)) // extent
                is_large = _distinct_elements(visit) > LARGE_OPERAND_ELEMENTS
                length = max(length, -(-reuse * (1 + is_large) // max(uses, 1)))
        return min(length, extent)


def layout_of(use: Use) -> StridedLayout | None:
    return use.layout if isinstance(use, Load) else use.indexing.layout


def _visited(operand: Operand) -> StridedLayout:
    layout, indexing, extents = operand.indexing
    return layout.through(indexing, extents)


def _distinct_elements(visit: StridedLayout) -> int:
    sizes: list[Size] = [size for size, stride in visit.axes if stride != 0]
    return estimate(product(sizes))
