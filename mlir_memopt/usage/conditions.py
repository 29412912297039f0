"""Evaluates branch conditions, and which buffer a memref refers to, in one iteration of a loop.

Upstream's deallocation carries a flag beside each buffer that a loop hands on, and guards the free
with it and with a comparison of addresses. Without their values, each such loop would
seem to leak a buffer in every iteration.
"""

from collections.abc import Sequence
from typing import NamedTuple

from mlir_memopt.analysis.buffers import Buffer, Origin
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.model.records import Block, Op, Value

_DEEPEST_EXPRESSION = 8
_EQUAL, _UNEQUAL = 0, 1  # Predicates of `arith.cmpi`.
_ADDRESS = "memref.extract_aligned_pointer_as_index"


class Fact(NamedTuple):
    """What is known of a value: its truth if it is an `i1`, its buffers if it is a memref."""

    truth: bool | None
    roots: frozenset[Buffer]


class Conditions:
    """Answers as `Memory` does, but more exactly where a `Fact` is assumed for a value."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._assumed: dict[Value, Fact] = {}

    def facts(self, values: Sequence[Value]) -> list[Fact]:
        return [
            Fact(self.truth(value) if is_flag(value) else None, frozenset(self.roots(value)))
            for value in values
        ]

    def assume(self, values: Sequence[Value], facts: Sequence[Fact]) -> None:
        self._assumed.update(zip(values, facts, strict=True))

    def forget(self, values: Sequence[Value]) -> None:
        for value in values:
            self._assumed.pop(value, None)

    def roots(self, value: Value) -> tuple[Buffer, ...]:
        roots = self._memory.roots.get(value, ())
        fact = self._assumed.get(self._storage(value)) if len(roots) > 1 else None
        return tuple(root for root in roots if root in fact.roots) if fact else roots

    def possible_arms(self, choice: Op) -> list[list[Block]]:
        """The regions that may run. An empty one does nothing."""
        regions = list(choice.regions)
        if choice.name == "scf.if" and (truth := self.truth(choice.operands[0])) is not None:
            return [regions[0 if truth else 1]]
        if choice.name == "scf.index_switch":
            index, cases = self._memory.scalars.value(choice.operands[0]), choice.attribute("cases")
            if isinstance(index, int):
                default, *others = regions
                return [dict(zip(cases, others, strict=True)).get(index, default)]
        return regions

    def possible_successors(self, branch: Op) -> Sequence[Block]:
        if branch.name == "cf.cond_br" and (truth := self.truth(branch.operands[0])) is not None:
            return [branch.successors[0 if truth else 1]]
        return branch.successors

    def truth(self, flag: Value, depth: int = 0) -> bool | None:
        if flag in self._assumed:
            return self._assumed[flag].truth
        if isinstance(known := self._memory.scalars.value(flag), int):
            return bool(known)
        op = flag.op
        if op is None or depth == _DEEPEST_EXPRESSION:
            return None
        if op.name == "arith.cmpi":
            return self._compare_addresses(op)
        if op.name not in ("arith.andi", "arith.ori", "arith.xori"):
            return None
        sides = [self.truth(operand, depth + 1) for operand in op.operands]
        decisive = op.name == "arith.ori"
        if op.name != "arith.xori" and decisive in sides:
            return decisive
        if None in sides:
            return None
        return sides[0] != sides[1] if op.name == "arith.xori" else not decisive

    def _compare_addresses(self, comparison: Op) -> bool | None:
        predicate = comparison.attribute("predicate").value
        sides = [side.op for side in comparison.operands if side.op and side.op.name == _ADDRESS]
        if len(sides) != 2 or predicate not in (_EQUAL, _UNEQUAL):
            return None
        left, right = (self._storage(side.operands[0]) for side in sides)
        if left is right:
            return bool(predicate == _EQUAL)
        if self._is_apart(left, right) or self._is_apart(right, left):
            return bool(predicate == _UNEQUAL)
        return None

    def _is_apart(self, value: Value, other: Value) -> bool:
        if value.op and value.op.is_alloc and other.position < value.op.start:
            return True  # A fresh allocation overlaps nothing that was there before it.
        roots, others = self.roots(value), self.roots(other)
        return all(root.op.is_alloc and root not in others for root in roots) and all(
            root.origin is not Origin.UNKNOWN for root in others
        )

    def _storage(self, value: Value) -> Value:
        value = self._memory.base(value)
        while value.op and value.op.name == "memref.extract_strided_metadata":
            value = self._memory.base(value.op.operands[0])
        return value


def is_flag(value: Value) -> bool:
    return value.memref is None and str(value.handle.type) == "i1"
