"""How far out of loops and branches a buffer may go to join an arena."""

from collections import Counter
from functools import cached_property

from mlir_memopt.analysis.buffers import Buffer, Origin
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.model.records import Block
from mlir_memopt.model.semantics import Kind
from mlir_memopt.model.sizes import Monomial, Size, terms_of

_MOST_PRODUCTS = 32


class Scopes:
    """A dynamic buffer leaves a branch only if something that is always there grows as fast.

    Otherwise the branch may be what limits its size:

        scf.if (%n < 100) { %table = memref.alloc(%n, %n) ... }
    """

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._answers: dict[Size, bool] = {}

    def of(self, buffer: Buffer) -> Block:
        block, size = buffer.home, buffer.bytes or 0
        if isinstance(size, int):
            return block.concurrent or self._memory.function.entry
        while len(block.parent.regions[0]) == 1 and (
            block.parent.kind in (Kind.LOOP, Kind.SCOPE)
            or (block.parent.kind is Kind.CHOICE and self._grows_no_faster(size))
        ):
            block = block.parent.block
        return block

    def _grows_no_faster(self, size: Size) -> bool:
        if size not in self._answers:
            products = self._products(size)
            self._answers[size] = products is not None and all(
                any(Counter(product) <= other for other in self._present) for product in products
            )
        return self._answers[size]

    @cached_property
    def _present(self) -> list[Counter[object]]:
        entry = self._memory.function.entry
        sizes = dict.fromkeys(
            buffer.bytes or 0
            for buffer in self._memory.buffers
            if buffer.home is entry and buffer.origin in (Origin.ARGUMENT, Origin.HEAP)
        )
        products = dict.fromkeys(p for size in sizes for p in terms_of(size))
        return [Counter(product) for product in [(), *products][:_MOST_PRODUCTS]]

    def _products(self, size: Size) -> list[Monomial] | None:
        """The terms of a bound on `size`, in the sizes of the function's arguments."""
        values, entry = self._memory.snapshot.values, self._memory.function.entry
        bound = self._memory.ranges.highest(size, lambda s: values[s.value_id].block is entry)
        return None if bound is None else list(terms_of(bound))
