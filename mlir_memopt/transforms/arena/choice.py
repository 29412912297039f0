"""Keeps an arena, which lives longer than any of its buffers, from raising the peak."""

from collections.abc import Sequence

from mlir_memopt.analysis.lifetimes import counted_lifetime
from mlir_memopt.cost.levels import NOMINAL, Storage, goals
from mlir_memopt.cost.live_bytes import Change, LiveBytes, Peaks
from mlir_memopt.cost.tuning import ARENA_FRAGMENTATION
from mlir_memopt.rewriting.rewriter import Rewriter
from mlir_memopt.solvers.offsets import round_up
from mlir_memopt.solvers.spans import highest
from mlir_memopt.transforms.arena.arenas import Arena


class ArenaChoice:
    """Accepts arenas up to `limits`, and up to a little above the peak without arenas."""

    def __init__(self, rewriter: Rewriter, limits: Peaks) -> None:
        self._function, self._limits = rewriter.function, limits
        self._live = LiveBytes(rewriter.program, rewriter.memory, limits)
        self._goals = [NOMINAL, *goals(rewriter.program)]

    def choose(self, alternatives: Sequence[Arena]) -> Arena | None:
        """The first that peaks lowest, if it peaks low enough. It then counts for later calls."""
        if not alternatives:
            return None
        arena = min(alternatives, key=self._peak_with) if alternatives[1:] else alternatives[0]
        live = self._live
        for scale, limit in self._limits.estimates.items():
            if scale in self._goals:
                # Run-time offsets are only worth it if they cost nothing.
                tolerance = ARENA_FRAGMENTATION if arena.unit == 1 else 1
                live.ceilings[scale] = min(limit, int(live.initial_peak(scale) * tolerance))
        return arena if live.try_commit(self._changes(arena)) else None

    def _peak_with(self, arena: Arena) -> int:
        self._live.commit(changes := self._changes(arena))
        peak, _ = self._live.peak()
        self._live.undo(changes)
        return peak

    def _changes(self, arena: Arena) -> list[Change]:
        function, scope, space = self._function, arena.scope, arena.buffers[0].type.space
        end = len(function.ops) - 1 if scope is function.entry else scope.end
        changes = [Change(*counted_lifetime(b, function), b, -1) for b in arena.buffers]
        if arena.members:
            rounding = _rounding(arena)
            storage = Storage(
                arena.unit * arena.plan.size - rounding, space, arena.alignment + rounding
            )
            changes.append(
                Change(arena.first.start, arena.last.end if arena.last else end, storage)
            )
        for host, _, first in arena.loans:
            storage = Storage(host.bytes or 0, space, arena.alignment)
            changes.append(Change(first.start, scope.end, storage))
        return changes


def _rounding(arena: Arena) -> int:
    """The most that aligning the members can have cost."""
    if arena.unit != 1:
        return 0
    return highest(
        (first, last, extra)
        for first, last, size, _ in arena.spans
        if (extra := round_up(size, arena.alignment) - size)
    )
