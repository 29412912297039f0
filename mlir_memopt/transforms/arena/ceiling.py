"""Keeps an arena, which lives longer than any of its buffers, from raising the peak."""

from collections.abc import Sequence
from functools import cached_property
from operator import add

from mlir_memopt.analysis.lifetimes import counted_lifetime, written_lifetime
from mlir_memopt.cost.levels import NOMINAL, Scale, levels, other_scales
from mlir_memopt.rewriting.rewriter import Rewriter
from mlir_memopt.solvers.offsets import round_up
from mlir_memopt.solvers.spans import highest, stack_up
from mlir_memopt.transforms.arena.arenas import Arena

_FRAGMENTATION = 1.25
"""How far above tight heap lifetimes an arena may peak. A real heap has gaps too."""
_MAX_SCANNED = 5_000_000
"""Positions. Past it no more dynamic arenas are tried: thousands may each span the function."""
_REQUESTED = Scale(is_padded=True)


class Ceiling:
    """Made before a function is touched, to remember its peak. Consulted once all else is done."""

    def __init__(self, rewriter: Rewriter, budget: int | None = None) -> None:
        self._rewriter = rewriter
        self._budget = budget
        scales = [NOMINAL, *other_scales(rewriter.program, rewriter.refresh())]
        self._original = {scale: max(self._measure(scale, as_written=True)) for scale in scales}
        self._rounding = self._scanned = 0

    def choose(self, alternatives: Sequence[Arena]) -> Arena | None:
        """The first that peaks lowest, if it peaks low enough. It then counts for later calls."""
        if not alternatives or (alternatives[0].unit != 1 and self._scanned > _MAX_SCANNED):
            return None
        arena = min(alternatives, key=self._peak_with) if alternatives[1:] else alternatives[0]
        rounding = self._rounding + _rounding(arena)
        limits = {scale: peak + rounding for scale, peak in self._original.items()}
        # Run-time offsets are only worth it if they cost nothing.
        tolerated = int(self._tight * _FRAGMENTATION) if arena.unit == 1 else self._tight
        limits[NOMINAL] = min(limits[NOMINAL], tolerated + rounding)
        if self._budget is not None:
            limits[_REQUESTED] = self._budget
        changed = {scale: self._with(arena, scale) for scale in limits}
        if any(max(new) > limits[scale] for scale, (_, new) in changed.items()):
            return None
        for scale, (span, new) in changed.items():
            self._levels[scale][span] = new
        self._rounding = rounding
        return arena

    @cached_property
    def _levels(self) -> dict[Scale, list[int]]:
        scales = [*self._original, *[_REQUESTED] * (self._budget is not None)]
        return {scale: self._measure(scale, as_written=False) for scale in scales}

    @cached_property
    def _tight(self) -> int:
        return max(self._levels[NOMINAL])

    def _measure(self, scale: Scale, as_written: bool) -> list[int]:
        program, memory = self._rewriter.program, self._rewriter.memory
        span = written_lifetime if as_written else counted_lifetime
        return levels(program, memory, scale, span)

    def _peak_with(self, arena: Arena) -> int:
        span, changed = self._with(arena, NOMINAL)
        others = self._levels[NOMINAL]
        return max(others[: span.start] + changed + others[span.stop :])

    def _with(self, arena: Arena, scale: Scale) -> tuple[slice, list[int]]:
        """The positions that the arena changes, and the levels there once it is in place."""
        function, scope = self._rewriter.function, arena.scope
        end = len(function.ops) - 1 if scope is function.entry else scope.end
        added = [(*counted_lifetime(b, function), -scale.weigh(b)) for b in arena.buffers]
        if arena.members:
            size = scale.bytes(arena.unit * arena.plan.size, arena.alignment)
            added.append((arena.first.start, arena.last.end if arena.last else end, size))
        for host, _, first in arena.loans:
            added.append(
                (first.start, scope.end, scale.bytes(host.estimated_bytes, arena.alignment))
            )
        start, stop = min(span[0] for span in added), max(span[1] for span in added) + 1
        self._scanned += stop - start
        shifted = ((first - start, last - start, size) for first, last, size in added)
        changes = stack_up(shifted, stop - start)
        return slice(start, stop), list(map(add, self._levels[scale][start:stop], changes))


def _rounding(arena: Arena) -> int:
    """The most that aligning the members can have cost."""
    if arena.unit != 1:
        return 0
    return highest(
        (first, last, extra)
        for first, last, size, _ in arena.spans
        if (extra := round_up(size, arena.alignment) - size)
    )
