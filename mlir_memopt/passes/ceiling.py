"""Keeps an arena, which lives longer than any of its buffers, from raising the peak."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from operator import add

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.analysis.lifetimes import levels, lifetime, written_lifetime
from mlir_memopt.model.sizes import Size, estimate, substitute
from mlir_memopt.passes.arenas import Arena
from mlir_memopt.planning.offsets import round_up
from mlir_memopt.rewriting.rewriter import Rewriter

_FRAGMENTATION = 1.1
"""How far above tight heap lifetimes an arena may peak. A real heap has gaps too."""


@dataclass(frozen=True)
class Ceiling:
    """The peak that a function had before it was touched. An arena must not go above it."""

    nominal: int
    smallest: int
    """With every dynamic size at 1."""
    budget: int | None = None

    @staticmethod
    def of(rewriter: Rewriter, budget: int | None = None) -> "Ceiling":
        program, memory = rewriter.program, rewriter.refresh()
        nominal = smallest = max(levels(program, memory, written_lifetime))
        if not all(isinstance(buffer.bytes, int) for buffer in memory.heap):
            smallest = max(levels(program, memory, written_lifetime, _smallest))
        return Ceiling(nominal, smallest, budget)

    def admits(self, rewriter: Rewriter, earlier: list[Arena], arena: Arena) -> bool:
        packed = [*earlier, arena]
        tight, planned = _peaks(rewriter, packed, estimate)
        # Run-time offsets are only worth it if they cost nothing.
        allowed = min(self.nominal, tight * _FRAGMENTATION) if arena.unit == 1 else tight
        if planned > allowed + _rounding(packed):
            return False
        if self.budget is not None:
            return _peaks(rewriter, packed, estimate, padded=True)[1] <= self.budget
        if self.smallest == self.nominal:
            return True
        return _peaks(rewriter, packed, _at_one)[1] <= self.smallest + _rounding(packed)


def _at_one(size: Size) -> int:
    return estimate(substitute(size, lambda symbol: 1))


def _smallest(buffer: Buffer) -> int:
    return _at_one(buffer.bytes or 0)


def _rounding(packed: list[Arena]) -> int:
    """The most that aligning the members can have cost."""
    waste = 0
    for arena in packed:
        if arena.unit == 1 and arena.members:
            alignment = arena.alignment
            changes = sorted(
                change
                for span, member in zip(arena.spans, arena.members, strict=True)
                if (extra := round_up(member.weight, alignment) - member.weight)
                for change in ((span.first, extra), (span.last + 1, -extra))
            )
            waste += max(accumulate(extra for _, extra in changes), default=0)
    return waste


def _peaks(
    rewriter: Rewriter, packed: list[Arena], measure: Callable[[Size], int], padded: bool = False
) -> tuple[int, int]:
    """The peak with tight heap lifetimes, and with these arenas."""
    program, memory = rewriter.program, rewriter.memory
    inside = {buffer for arena in packed for buffer in arena.buffers}

    def weigh(buffer: Buffer) -> int:
        return measure(buffer.bytes or 0) + (buffer.padding if padded else 0)

    rest = levels(program, memory, lifetime, lambda b: 0 if b in inside else weigh(b))
    changes = [0] * (len(rest) + 1)
    for arena in packed:
        padding = arena.alignment if padded else 0
        if arena.members:
            size = measure(arena.unit * arena.plan.size) + padding
            changes[arena.first.start] += size
            changes[arena.last.end + 1 if arena.last else len(rest)] -= size
        for host, _, first in arena.loans:
            changes[first.start] += host.weight + padding
    planned = max(map(add, rest, accumulate(changes)))
    return max(levels(program, memory, lifetime, weigh)), planned
