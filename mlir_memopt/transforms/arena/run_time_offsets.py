"""Offsets that follow dynamic sizes.

The plan at typical sizes says only which buffer lies above which. At run time each starts where
the highest under it ends, so that `%c` is at `max(4 * n, 1024)` if `%a` and `%b` took turns there.
"""

from collections.abc import Sequence
from typing import NamedTuple

from mlir_memopt.analysis.scalars import Definition
from mlir_memopt.analysis.symbol_ranges import SymbolRanges
from mlir_memopt.model.sizes import Size, divide, estimate
from mlir_memopt.solvers.problem import Item
from mlir_memopt.solvers.stacking import stack

_MOST_FORMULAS = 6
"""More are folded into one symbol, which is as exact but harder to prove things about."""


class Height(NamedTuple):
    """The highest of `formulas`, plus at most `padding` bytes that went into aligning."""

    formulas: tuple[Size, ...] = (0,)
    padding: int = 0

    def is_multiple_of(self, alignment: int) -> bool:
        return all(divide(size, alignment) is not None for size in (*self.formulas, self.padding))

    def as_size(self, ranges: SymbolRanges) -> Size:
        """Without the padding."""
        first, *others = self.formulas
        return ranges.invent(Definition("max", [first, *others])) if others else first


def heights(
    ranges: SymbolRanges, items: Sequence[Item], sizes: Sequence[Size], offsets: Sequence[int]
) -> tuple[list[Height], Height]:
    """Where each item starts, before that is rounded up to its alignment, and where all end."""
    starts: dict[int, Height] = {}
    ends: dict[int, Height] = {}
    covered: set[int] = set()
    for index, under in stack(items, offsets):
        start = starts[index] = _highest(ranges, [ends[other] for other in sorted(under)])
        alignment = items[index].alignment
        padding = start.padding + (0 if start.is_multiple_of(alignment) else alignment)
        ends[index] = Height(tuple(size + sizes[index] for size in start.formulas), padding)
        covered |= under
    top = _highest(ranges, [end for index, end in ends.items() if index not in covered])
    return [starts[index] for index in range(len(items))], top


def _highest(ranges: SymbolRanges, each: list[Height]) -> Height:
    if not each:
        return Height()
    kept: list[Size] = []
    for size in sorted({s: None for h in each for s in h.formulas}, key=estimate, reverse=True):
        kept = ranges.highest_of([*kept, size])
        if len(kept) > _MOST_FORMULAS:
            kept = [kept[0], Height(tuple(kept[1:])).as_size(ranges)]
    return Height(tuple(kept), max(height.padding for height in each))
