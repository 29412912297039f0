"""Plans the loops that lower a block's peak: slice at the peak, look again, repeat."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from heapq import heapify, heappop, heappush

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.cost.dependences import Dependences, Step
from mlir_memopt.cost.timeline import Timeline
from mlir_memopt.model.records import Block
from mlir_memopt.transforms.slice.growth import Candidate, Growth, Patterns
from mlir_memopt.transforms.slice.legal_groups import Legaliser
from mlir_memopt.transforms.slice.loop_plan import Loop, SliceLimits
from mlir_memopt.transforms.slice.other_sizes import Levels, OtherSize


class Slicer:
    """Plans for one block. It changes no IR."""

    def __init__(
        self,
        dependences: Dependences,
        block: Block,
        limits: SliceLimits,
        others: Sequence[int],
        patterns: Patterns,
        other_levels: Sequence[Levels],
    ) -> None:
        """`others` are the sorted start positions of all the blocks that have a slicer."""
        self.block = block
        steps, base = dependences.steps(block)
        self.timeline = Timeline(steps, base)
        self.loops: dict[Step, Loop] = {}
        self.stuck: tuple[Buffer, str] | None = None
        """The largest buffer at the final peak, and why it could not be sliced."""
        self._legaliser = Legaliser(dependences, self.timeline)
        self._other_sizes = [OtherSize(steps, levels) for levels in other_levels]
        self._growth = Growth(self._legaliser, limits, patterns, self._other_sizes)
        self._limits = limits
        self._others = others

    @property
    def peak(self) -> int:
        """Of the block's own steps; a block nested in it has a slicer of its own."""
        return max((self.timeline.levels[place] for place in self._own_places()), default=0)

    def lower(self, floor: int, goal: float) -> int:
        """Slice until the peak is at `floor`, can go no lower, or cannot get below `goal`."""
        timeline = self.timeline
        queue = [(-timeline.levels[place], place) for place in self._own_places()]
        heapify(queue)
        while queue and -queue[0][0] > floor:
            negated, place = heappop(queue)
            step = timeline.steps[place]
            if step is None or timeline.levels[place] != -negated or self._is_nest(step):
                continue
            best = None if step in self.loops else self._growth.best_at(place, floor)
            if not isinstance(best, Candidate):
                self.stuck = best
                return -negated
            gathering = best.legal.gathering
            timeline.commit(gathering, best.step)
            for size in self._other_sizes:
                size.commit(gathering, best.step, best.loop)
            self._legaliser.exclude(best.step)
            self.loops[best.step] = best.loop
            floor = max(floor, best.level)
            if floor >= goal:
                return floor
            for moved in range(gathering.first, gathering.last + 1):
                heappush(queue, (-timeline.levels[moved], moved))
        return self.peak

    def lengthen(self, ceiling: int) -> None:
        """Make each slice as long as fits: shorter ones would only be slower."""
        timeline = self.timeline
        results = [(timeline.spans[b][0], b.estimated_bytes) for b in timeline.spans if b.returned]
        for step, loop in self.loops.items():
            if isinstance(loop.proof.units, int):
                place = timeline.places[step]
                # A small result is allocated beside the arena, and long slices do not fit in it.
                idle = min(sum(size for first, size in results if first > place), ceiling // 6)
                room = ceiling - idle - timeline.levels[place] + step.extra
                for size in self._other_sizes if loop.is_static else ():
                    room = min(room, size.room_at(step) + step.extra)
                fitting = [n for n in loop.lengths(self._limits) if loop.bytes(n) <= room]
                longest = max(fitting, default=loop.length)
                even = (n for n in fitting if loop.units % n == 0 and 2 * n > longest)
                loop.length = max(even, default=longest)

    def _own_places(self) -> Iterator[int]:
        steps = enumerate(self.timeline.steps)
        return (place for place, step in steps if step and not self._is_nest(step))

    def _is_nest(self, step: Step) -> bool:
        op = step.op
        holds_other = bisect_right(self._others, op.start) != bisect_right(self._others, op.end)
        return holds_other and step not in self.loops
