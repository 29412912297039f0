"""Finds the best loop through one place of a block, by growing groups from its largest buffers."""

from collections.abc import Hashable, Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.cost.dependences import Step
from mlir_memopt.model.sizes import estimate, substitute, variable
from mlir_memopt.transforms.slice.groups import Cut, Group
from mlir_memopt.transforms.slice.legal_groups import REACH, Legal, Legaliser
from mlir_memopt.transforms.slice.loop_plan import Loop, Shrunk, SliceLimits
from mlir_memopt.transforms.slice.other_sizes import OtherSize
from mlir_memopt.transforms.slice.overwrites import pair_with_inputs

_SEEDS = 3
_PATIENCE = 12
"""Stages without gain before a group stops growing. One that is no use at all counts as three."""
_NEGLIGIBLE = 0.01
_ABOUT_AS_LOW = 1.15
_NEARLY_ALL = 0.75


class Candidate(NamedTuple):
    level: int
    """Live bytes in the loop, with its shortest slices."""
    legal: Legal
    loop: Loop
    step: Step
    """The loop as one step."""


class _Pattern(NamedTuple):
    """A group by distance from the peak, to be tried on the next layer of the same build."""

    level: int
    cuts: list[tuple[int, int, Fraction]]
    inner: list[tuple[int, int]]


Patterns: TypeAlias = dict[Hashable, _Pattern]
"""By the ops and buffer types around a peak. The blocks of a function share them."""


class Growth:
    def __init__(
        self,
        legaliser: Legaliser,
        limits: SliceLimits,
        patterns: Patterns,
        other_sizes: list[OtherSize],
    ) -> None:
        self._legaliser = legaliser
        self._timeline = legaliser.timeline
        self._limits = limits
        self._patterns = patterns
        self._other_sizes = other_sizes

    def best_at(self, place: int, floor: int) -> Candidate | tuple[Buffer, str] | None:
        """A loop that lowers the level at `place`, or the largest buffer there and why not."""
        legaliser, live = self._legaliser, self._timeline.live_near(place, REACH)
        near = filter(None, self._timeline.steps[max(0, place - 8) : place + 8])
        key = (*(buffer.type for buffer in live[:_SEEDS]), *(step.op.name for step in near))
        if pattern := self._patterns.get(key):
            repeated = self._repeat(pattern, place)
            if repeated and repeated.level <= max(floor, pattern.level):
                return repeated

        legaliser.reason = "no run of linalg ops uses it alone, or it is too small to slice"
        smallest = 2 * self._limits.min_slice_bytes
        seeds = [
            buffer
            for buffer in live
            if buffer.estimated_bytes >= smallest and legaliser.users(buffer)
        ]
        groups = (group for seed in seeds[:_SEEDS] for group in self._sprouts(seed))
        if found := [stage for group in groups for stage in self._grow(group, place, floor)]:
            best = _choose(found, floor)
            self._patterns[key] = self._pattern(best, place)
            return best
        return next(
            ((buffer, buffer.unrelocatable or legaliser.reason) for buffer in seeds or live), None
        )

    def _sprouts(self, seed: Buffer) -> Iterator[Group]:
        """The seed as an inner buffer, along each loop of its first user."""
        step, structured = next(iter(self._legaliser.users(seed).items()))
        for loop in filter(structured.may_cut, range(len(structured.extents))):
            group = self._legaliser.empty_group()
            group.cuts[step] = Cut(structured, loop, Fraction(1))
            if self._legaliser.absorb(group, seed):
                yield group

    def _grow(self, group: Group, place: int, floor: int) -> Iterator[Candidate]:
        """Take the largest neighbouring buffer inside, again and again, and yield each stage."""
        lowest, idle = self._timeline.levels[place], 0
        refused: set[Buffer] = set()
        legal = self._legaliser.close(group)
        while legal and idle < _PATIENCE:
            candidate = self._score(legal, place)
            idle += 1 if candidate else 3
            if candidate:
                yield candidate
                if candidate.level < lowest * (1 - _NEGLIGIBLE):
                    lowest, idle = candidate.level, 0
            neighbours = [b for b in legal.proof.outer if b.estimated_bytes >= lowest * _NEGLIGIBLE]
            if candidate and candidate.level <= floor:
                neighbours = [b for b in neighbours if self._leads_above(legal.group, b, floor)]
            legal = self._extend(legal.group, neighbours, refused)

    def _leads_above(self, group: Group, buffer: Buffer, floor: int) -> bool:
        timeline, others = self._timeline, self._legaliser.users(buffer).keys() - group.cuts
        return any(timeline.levels[timeline.places[step]] > floor for step in others)

    def _extend(
        self, group: Group, buffers: Iterable[Buffer], refused: set[Buffer]
    ) -> Legal | None:
        for buffer in sorted(buffers, key=lambda buffer: -buffer.estimated_bytes):
            if buffer not in refused and self._legaliser.users(buffer):
                larger = group.copy()
                if self._legaliser.absorb(larger, buffer) and (
                    legal := self._legaliser.close(larger)
                ):
                    return legal
            refused.add(buffer)
        return None

    def _score(self, legal: Legal, place: int) -> Candidate | None:
        """The loop with its shortest slices, if it lowers the level at `place` and raises none."""
        if not legal.gathering.first <= place <= legal.gathering.last:
            return None
        legal, overwrites = pair_with_inputs(self._legaliser, legal)
        _, proof, gathering = legal
        memory = self._legaliser.memory
        inner = [Shrunk(b, memory.layout(b.value), columns) for b, columns in proof.inner.items()]
        # A tile or an earlier slice has a known bound, and cutting it at that length is no use.
        units = substitute(proof.units, lambda s: memory.scalars.upper_bound(s) or variable(s))
        loop = Loop(proof, inner, overwrites, estimate(units))
        loop.length = next(loop.lengths(self._limits), 0)
        if not loop.length:
            self._legaliser.reason = "its slices would be too short to run well"
            return None
        steps = [span.step for span in proof.ranges]
        merged = Step(
            steps[0].op,
            set().union(*(step.reads for step in steps)),
            set().union(*(step.writes for step in steps), overwrites.values()),
            list(dict.fromkeys(b for step in steps for b in step.keeps if b not in proof.inner)),
            loop.bytes(loop.length),
        )
        old = self._timeline.levels[gathering.first : gathering.last + 1]
        new = self._timeline.levels_with(gathering, merged)
        top, level = self._timeline.levels[place], new[len(gathering.before)]
        if level >= top or sorted(new, reverse=True) >= sorted(old, reverse=True):
            self._legaliser.reason = "the buffers around it leave nothing to gain"
            return None
        if not all(size.allows(gathering, merged, loop) for size in self._other_sizes):
            self._legaliser.reason = "a loop would raise the peak at some dynamic sizes"
            return None
        return Candidate(level, legal, loop, merged)

    def _pattern(self, best: Candidate, place: int) -> _Pattern:
        places, group = self._timeline.places, best.legal.group
        uses = {
            operand.buffer: (places[step] - place, index)
            for step, cut in group.cuts.items()
            for index, operand in enumerate(cut.structured.operands)
        }
        cuts = [(places[step] - place, cut.loop, cut.rate) for step, cut in group.cuts.items()]
        return _Pattern(best.level, cuts, [uses[buffer] for buffer in group.inner])

    def _repeat(self, pattern: _Pattern, place: int) -> Candidate | None:
        """A pattern is only a guess: the group is proved like any other."""
        steps, group = self._timeline.steps, self._legaliser.empty_group()
        structured_ops = {}
        for distance, loop, rate in pattern.cuts:
            step = steps[place + distance] if 0 <= place + distance < len(steps) else None
            structured = step and self._legaliser.structured(step)
            if not (
                step and structured and loop < len(structured.extents) and structured.may_cut(loop)
            ):
                return None
            group.cuts[step], structured_ops[distance] = Cut(structured, loop, rate), structured
        for distance, index in pattern.inner:
            operands = structured_ops[distance].operands
            if index >= len(operands) or not self._legaliser.absorb(group, operands[index].buffer):
                return None
        legal = self._legaliser.close(group)
        return legal and self._score(legal, place)


def _choose(candidates: list[Candidate], floor: int) -> Candidate:
    """Among the groups that are about as low as any, one that shrinks nearly the most.

    What a loop leaves outside stays whole for good, and may hold up its neighbours.
    """
    lowest = min(candidate.level for candidate in candidates)
    limit = floor if lowest <= floor else lowest * _ABOUT_AS_LOW
    close = [candidate for candidate in candidates if candidate.level <= limit]
    shrunk = [
        sum(buffer.estimated_bytes for buffer in candidate.legal.group.inner) for candidate in close
    ]
    enough = max(shrunk) * _NEARLY_ALL
    thorough = (c for c, weight in zip(close, shrunk, strict=True) if weight >= enough)
    return min(thorough, key=lambda c: (max(c.level, floor), len(c.legal.group.cuts)))
