"""Plans the loops that lower a block's peak: slice at the peak, look again, repeat."""

from bisect import bisect_right
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from heapq import heapify, heappop, heappush

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.analysis.program import Program
from mlir_memopt.cost.dependences import Dependences, Step
from mlir_memopt.model.records import Block, Op
from mlir_memopt.model.refusal import Refusal
from mlir_memopt.solvers.spans import stack_up
from mlir_memopt.transforms.slice.cascades import Cascade
from mlir_memopt.transforms.slice.chains import Chains
from mlir_memopt.transforms.slice.growth import Growth, Patterns
from mlir_memopt.transforms.slice.ledger import Candidate, Ledger
from mlir_memopt.transforms.slice.legal_groups import Legaliser
from mlir_memopt.transforms.slice.loop import SliceLimits
from mlir_memopt.transforms.slice.overwrites import Overwrites
from mlir_memopt.transforms.slice.sliceable import Sliceable


@dataclass(frozen=True)
class Search:
    """What the slicers of a function's blocks share."""

    program: Program
    dependences: Dependences
    limits: SliceLimits
    ops: Callable[[Op], Sliceable | None]
    blocks: Sequence[int]
    """The sorted start positions of all the blocks that have a slicer."""
    may_stream: bool
    may_cut_again: bool
    patterns: Patterns = field(default_factory=dict)


class Slicer:
    """Plans for one block. It changes no IR."""

    def __init__(self, search: Search, block: Block) -> None:
        self.block = block
        self.ledger = Ledger(search.dependences, block)
        self.timeline = self.ledger.timeline
        self._search = search
        self._legaliser = Legaliser(search.dependences.memory, self.ledger, search.ops)
        self._overwrites = Overwrites(search.program, self._legaliser)
        self._growth = Growth(self._legaliser, self._overwrites, search.limits, search.patterns)
        self._chains = Chains(self._legaliser)
        self._stuck: int | None = None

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
            loops = [] if step in self.ledger.loops else self._loops_at(place, floor)
            if not loops:
                self._stuck = place
                return -negated
            for loop in loops:
                self.ledger.commit(loop)
                floor = max(floor, loop.level)
                for moved in range(loop.gathering.first, loop.gathering.last + 1):
                    heappush(queue, (-timeline.levels[moved], moved))
            if floor >= goal:
                return floor
        return self.peak

    def obstacles(self, written: Container[Op]) -> Iterator[tuple[Buffer, Refusal]]:
        """For each buffer at the place that could go no lower, why it stays whole."""
        return iter(()) if self._stuck is None else self._growth.obstacles(self._stuck, written)

    def make_room_for_results(self, peak: int) -> None:
        """Go below `peak`, where that can be done, by the bytes that a later result will add."""
        timeline = self.timeline
        for place, later in enumerate(self._later_results()):
            step = timeline.steps[place]
            if later and step and step not in self.ledger.loops and not self._is_nest(step):
                floor = peak - later
                for loop in self._loops_at(place, floor) if timeline.levels[place] > floor else ():
                    self.ledger.commit(loop)

    def _later_results(self) -> list[int]:
        """By place, the bytes of results yet to be allocated that nothing live can use meanwhile.

        The arena is still there when they are allocated, so those bytes come on top of it.
        """
        weigh, spans = self.ledger.goal.weigh, self.timeline.spans
        length = len(self.timeline.steps)
        results = [(spans[b][0], weigh(b)) for b in spans if b.returned and b.pinned is None]
        birth, room = (max((result[i] for result in results), default=0) for i in (0, 1))
        inner = {shrunk.buffer for loop in self.ledger.loops.values() for shrunk in loop.inner}
        guests = (
            (*span, weigh(b))
            for b, span in spans.items()
            if span[1] < birth and weigh(b) <= room and not (b.returned or b in inner)
        )
        unborn = stack_up(((0, first - 1, size) for first, size in results if first), length)
        return [max(0, a - b) for a, b in zip(unborn, stack_up(guests, length), strict=True)]

    def lengthen(self, ceiling: int) -> None:
        timeline, ledger = self.timeline, self.ledger
        results = [
            (timeline.spans[b][0], ledger.goal.weigh(b)) for b in timeline.spans if b.returned
        ]
        unlent = self._later_results()
        for step, loop in ledger.loops.items():
            # A small result is allocated beside the arena, and long slices do not fit in it.
            place = timeline.places[step]
            later = sum(size for first, size in results if first > place)
            reserved = max(min(later, ceiling // 6), unlent[place])
            fits = partial(ledger.has_room, step, ceiling=ceiling - reserved)
            ledger.loops[step] = loop.lengthened(fits, self._search.limits)

    def _loops_at(self, place: int, floor: int) -> list[Candidate]:
        search = self._search
        if search.may_stream and (chain := self._chains.at(place)):
            cascade = Cascade(
                chain, self._legaliser, self._overwrites, search.limits, search.may_cut_again
            )
            if streams := cascade.streams(place, floor):
                return streams
        loop = self._growth.best_at(place, floor)
        return [loop] if loop else []

    def _own_places(self) -> Iterator[int]:
        steps = enumerate(self.timeline.steps)
        return (place for place, step in steps if step and not self._is_nest(step))

    def _is_nest(self, step: Step) -> bool:
        op, blocks = step.op, self._search.blocks
        holds_other = bisect_right(blocks, op.start) != bisect_right(blocks, op.end)
        return holds_other and step not in self.ledger.loops
