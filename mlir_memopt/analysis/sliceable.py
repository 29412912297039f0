"""Steps as candidates for slicing, and the loops along which one op alone may be cut."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from mlir_memopt.analysis.bands import Indexing
from mlir_memopt.analysis.buffers import Access, Buffer
from mlir_memopt.analysis.dependences import Dependences
from mlir_memopt.analysis.kernels import Kernel
from mlir_memopt.analysis.windows import Window
from mlir_memopt.model.records import Op
from mlir_memopt.model.semantics import WRITE
from mlir_memopt.model.sizes import Size, estimate, product, terms_of

_EDITABLE_BODIES = ("linalg.generic", "linalg.map", "linalg.reduce")
_VECTOR_LENGTH = 16
"""A slice keeps at least this many elements along a contiguous dimension."""
_REUSE = 8
"""A slice of a contraction uses each input element at least this often, if the whole does."""


class Operand(NamedTuple):
    buffer: Buffer
    number: int
    use: int
    indexing: Indexing


class Sliceable:
    """A kernel all of whose operands have known windows."""

    def __init__(self, kernel: Kernel, operands: list[Operand], gathered: list[Buffer]) -> None:
        self.kernel = kernel
        self.operands = operands
        self.gathered = gathered
        """What its body loads from."""
        self.extents = operands[0].indexing.extents
        self.work = estimate(product(self.extents)) * kernel.body.work
        self.outputs = [operand for operand in operands if operand.use & WRITE]
        self._visits = [_visited(operand) for operand in operands]
        self.may_cut = cache(self._may_cut)
        self.shortest = cache(self._shortest)

    @staticmethod
    def of(op: Op, dependences: Dependences) -> "Sliceable | None":
        memory = dependences.memory
        accesses: list[Access] = dependences.accesses.get(op, [])
        kernel = accesses[0].kernel if accesses else None
        if kernel is None or kernel.maps is None or kernel.body.has_effects:
            return None
        if kernel.body.reads_indices and kernel.core.name not in _EDITABLE_BODIES:
            return None
        extents = kernel.extents(memory.scalars)
        if any(estimate(extent) <= 0 or len(terms_of(extent)) > 1 for extent in extents):
            return None
        operands = []
        for access in sorted(accesses, key=lambda access: access.operand):
            window = memory.windows.of(access.value)
            if window is None:
                return None
            indexing = Indexing(window, kernel.maps[access.operand], extents)
            operands.append(Operand(access.buffer, access.operand, access.use, indexing))
        nested = list(op.walk())[1:] if kernel.body.gathers else []
        gathered = [a.buffer for inner in nested for a in dependences.accesses.get(inner, ())]
        return Sliceable(kernel, operands, gathered)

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
            if still[0] != loop or (self.kernel.tiles and len(still) > 1):
                return False
        return True

    def dynamic_sizes(self, loop: int) -> Iterator[Size]:
        """The operand sizes that equal the loop's extent, or else the op is undefined."""
        for window, indexing, _ in (operand.indexing for operand in self.operands):
            for form, size in zip(indexing, window.sizes, strict=True):
                if form.sole_input == loop and not isinstance(size, int):
                    yield size

    def grain(self, loop: int) -> int:
        """What the length of a slice must be a multiple of."""
        tile = (self.kernel.tiles or {}).get(loop)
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


def _visited(operand: Operand) -> Window:
    window, indexing, extents = operand.indexing
    return window.through(indexing, extents)


def _distinct_elements(visit: Window) -> int:
    sizes: list[Size] = [size for size, stride in visit.axes if stride != 0]
    return estimate(product(sizes))
