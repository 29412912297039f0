"""Finds the best loop of independent slices through one place of a block.

A group starts with the users of one large buffer, and grows by taking its neighbours inside.
"""

from collections.abc import Container, Hashable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.cost.tuning import ABOUT_AS_FAST, ABOUT_AS_LOW, NEARLY_ALL
from mlir_memopt.model.records import Op
from mlir_memopt.model.refusal import Grounds, Refusal, inapplicable, limited, unprofitable
from mlir_memopt.model.sizes import estimate, substitute, variable
from mlir_memopt.transforms.slice.groups import Cut, Group
from mlir_memopt.transforms.slice.halo_plan import HaloLoop
from mlir_memopt.transforms.slice.ledger import Candidate
from mlir_memopt.transforms.slice.legal_groups import REACH, Legal, Legaliser
from mlir_memopt.transforms.slice.loop import SliceLimits
from mlir_memopt.transforms.slice.overwrites import Overwrites
from mlir_memopt.transforms.slice.shrunk import Shrunk

_SEEDS = 3
_PATIENCE = 12
"""Stages without gain before a group stops growing. One that is no use at all counts as three."""
_NEGLIGIBLE = 0.01


class _Pattern(NamedTuple):
    """A group by distance from the peak, to be tried on the next layer of the same build."""

    level: int
    cuts: list[tuple[int, int, Fraction]]
    inner: list[tuple[int, int]]


Patterns: TypeAlias = dict[Hashable, _Pattern]
"""By the ops and buffer types around a peak. The blocks of a function share them."""


class Growth:
    def __init__(
        self, legaliser: Legaliser, overwrites: Overwrites, limits: SliceLimits, patterns: Patterns
    ) -> None:
        self._legaliser = legaliser
        self._overwrites = overwrites
        self._timeline = legaliser.timeline
        self._goal = legaliser.ledger.goal
        self._limits = limits
        self._patterns = patterns

    def best_at(self, place: int, floor: int) -> Candidate | None:
        """A loop that lowers the level at `place`."""
        live, fits = self._live(place), self._legaliser.ledger.fits_at_every_size
        near = filter(None, self._timeline.steps[max(0, place - 8) : place + 8])
        key = (*(buffer.type for buffer in live[:_SEEDS]), *(step.op.name for step in near))
        if pattern := self._patterns.get(key):
            repeated = self._repeat(pattern, place)
            if repeated and repeated.level <= max(floor, pattern.level) and fits(repeated):
                return repeated

        seeds = [b for b in live if self._limits.may_shrink(b) and self._legaliser.users(b)]
        stages = (stage for seed in seeds[:_SEEDS] for stage in self._stages(seed, place, floor))
        found = [stage for stage in stages if isinstance(stage, Candidate)]
        while found:
            if fits(best := self._choose(found, floor)):
                self._patterns[key] = self._pattern(best, place)
                return best
            found = [candidate for candidate in found if candidate is not best]
        return None

    def obstacles(self, place: int, written: Container[Op]) -> Iterator[tuple[Buffer, Refusal]]:
        """Why the buffers that are live at `place` stay whole."""
        for rank, buffer in enumerate(self._live(place)):
            if not self._legaliser.users(buffer):
                yield buffer, self._legaliser.why_never_inner(buffer, written)
            elif not self._limits.may_shrink(buffer):
                yield buffer, limited("it is too small to slice; see min-slice-bytes")
            elif rank < 4 * _SEEDS:
                stages = self._stages(buffer, place, self._timeline.levels[place])
                refusals = [s if isinstance(s, Refusal) else self._why_unused(s) for s in stages]
                # A cut that is legal says more than the others that are not.
                yield buffer, min(refusals or [_NO_LOOP], key=_distance_from_success)

    def _why_unused(self, candidate: Candidate) -> Refusal:
        if self._legaliser.ledger.fits_at_every_size(candidate):
            return _TOO_LITTLE
        return unprofitable("a loop could raise the peak where dynamic sizes are small")

    def _live(self, place: int) -> list[Buffer]:
        return [b for b in self._timeline.live_near(place, REACH) if self._goal.weigh(b)]

    def _stages(self, seed: Buffer, place: int, floor: int) -> Iterator[Candidate | Refusal]:
        """With the seed as an inner buffer, along each loop of its first user."""
        step, op = next(iter(self._legaliser.users(seed).items()))
        for loop in filter(op.may_cut, range(len(op.extents))):
            group = Group(self._legaliser.memory)
            group.add(step, Cut(op, loop, Fraction(1)))
            if self._legaliser.absorb(group, seed):
                yield from self._grow(group, place, floor)

    def _grow(self, group: Group, place: int, floor: int) -> Iterator[Candidate | Refusal]:
        """Take the largest neighbouring buffer inside, again and again, and yield each stage."""
        lowest, idle = self._timeline.levels[place], 0
        refused: set[Buffer] = set()
        legal: Legal | Refusal | None = self._legaliser.close(group)
        if isinstance(legal, Refusal):
            yield legal
        while isinstance(legal, Legal) and idle < _PATIENCE:
            yield (found := self._score(legal, place))
            level = found.level if isinstance(found, Candidate) else None
            idle += 3 if level is None else 1
            if level is not None and level < lowest - abs(lowest) * _NEGLIGIBLE:
                lowest, idle = level, 0
            group = legal.proof.group
            neighbours = [
                b for b in legal.proof.outer if self._goal.weigh(b) >= lowest * _NEGLIGIBLE
            ]
            if level is not None and level <= floor:
                neighbours = [b for b in neighbours if self._leads_above(group, b, floor)]
            legal = self._extend(group, neighbours, refused)

    def _leads_above(self, group: Group, buffer: Buffer, floor: int) -> bool:
        timeline, others = self._timeline, self._legaliser.users(buffer).keys() - group.cuts
        return any(timeline.levels[timeline.places[step]] > floor for step in others)

    def _extend(
        self, group: Group, buffers: Iterable[Buffer], refused: set[Buffer]
    ) -> Legal | None:
        for buffer in sorted(buffers, key=lambda buffer: -buffer.estimated_bytes):
            if buffer not in refused and self._legaliser.users(buffer):
                larger = group.copy()
                legal = self._legaliser.absorb(larger, buffer) and self._legaliser.close(larger)
                if isinstance(legal, Legal):
                    return legal
            refused.add(buffer)
        return None

    def _score(self, legal: Legal, place: int) -> Candidate | Refusal:
        """The loop with its shortest slices, if it lowers the level at `place`."""
        if not legal.gathering.first <= place <= legal.gathering.last:
            return inapplicable("its uses do not span the peak")
        (proof, gathering), overwrites = self._overwrites.of_slices(legal)
        memory = self._legaliser.memory
        inner = [Shrunk(b, memory.layout(b.value), columns) for b, columns in proof.inner.items()]
        # A tile or an earlier slice has a known bound, and cutting it at that length is no use.
        units = substitute(proof.units, lambda s: memory.scalars.upper_bound(s) or variable(s))
        steps = [span.step for span in proof.ranges]
        loop = HaloLoop(
            group=proof.group,
            steps=steps,
            inner=inner,
            overwrites=overwrites,
            proof=proof,
            units=estimate(units),
        )
        loop.length = next(loop.lengths(self._limits), 0)
        if not loop.length:
            return limited(
                "its slices would be too short to run well; see min-slice-bytes and max-work"
            )
        return self._legaliser.ledger.weigh(loop, gathering, place)

    def _choose(self, candidates: list[Candidate], floor: int) -> Candidate:
        """Among the groups that are about as low and as fast as any, one that shrinks nearly most.

        What a loop leaves outside stays whole for good, and may hold up its neighbours.
        """
        lowest = min(candidate.level for candidate in candidates)
        limit = floor if lowest <= floor else lowest + int(abs(lowest) * (ABOUT_AS_LOW - 1))
        close = [candidate for candidate in candidates if candidate.level <= limit]
        enough = max(map(_shrunk_bytes, close)) * NEARLY_ALL
        thorough = [candidate for candidate in close if _shrunk_bytes(candidate) >= enough]
        times = [self._added_time(candidate, limit) for candidate in thorough]
        work = max(candidate.loop.work for candidate in thorough)
        fast = (
            c
            for c, t in zip(thorough, times, strict=True)
            if t <= min(times) + work * ABOUT_AS_FAST
        )
        return min(fast, key=lambda c: (max(c.level, floor), len(c.loop.steps)))

    def _added_time(self, candidate: Candidate, ceiling: int) -> int:
        """Once its slices are as long as the ceiling allows."""
        loop = candidate.loop
        growth = replace(loop, length=2 * loop.length).bytes(self._goal) - loop.bytes(self._goal)
        more = (ceiling - candidate.level) * loop.length // max(growth, 1)
        return replace(loop, length=loop.length + more).added_time

    def _pattern(self, best: Candidate, place: int) -> _Pattern:
        places, group = self._timeline.places, best.loop.group
        uses = {
            use.buffer: (places[step] - place, index)
            for step, cut in group.cuts.items()
            for index, use in enumerate(cut.op.uses)
        }
        cuts = [(places[step] - place, cut.loop, cut.rate) for step, cut in group.cuts.items()]
        return _Pattern(best.level, cuts, [uses[buffer] for buffer in group.inner])

    def _repeat(self, pattern: _Pattern, place: int) -> Candidate | None:
        """A pattern is only a guess: the group is proved like any other."""
        steps, group = self._timeline.steps, Group(self._legaliser.memory)
        ops = {}
        for distance, loop, rate in pattern.cuts:
            step = steps[place + distance] if 0 <= place + distance < len(steps) else None
            op = step and self._legaliser.sliceable(step)
            if not (step and op and loop < len(op.extents) and op.may_cut(loop)):
                return None
            group.add(step, Cut(op, loop, rate))
            ops[distance] = op
        for distance, index in pattern.inner:
            uses = ops[distance].uses
            if index >= len(uses) or not self._legaliser.absorb(group, uses[index].buffer):
                return None
        legal = self._legaliser.close(group)
        found = self._score(legal, place) if isinstance(legal, Legal) else None
        return found if isinstance(found, Candidate) else None


_NO_LOOP = Refusal("its ops share no loop that may be cut")
_TOO_LITTLE = unprofitable("slicing it would gain too little")


def _distance_from_success(refusal: Refusal) -> int:
    order = (Grounds.LIMITED, Grounds.UNPROFITABLE, Grounds.ILLEGAL, Grounds.INAPPLICABLE)
    return -1 if refusal is _TOO_LITTLE else order.index(refusal.grounds)


def _shrunk_bytes(candidate: Candidate) -> int:
    return sum(shrunk.buffer.estimated_bytes for shrunk in candidate.loop.inner)
