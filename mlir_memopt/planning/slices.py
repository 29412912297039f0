"""Searches for the loops that lower a block's peak: slice at the peak, look again, repeat."""

from collections.abc import Hashable, Iterator
from fractions import Fraction
from heapq import heapify, heappop, heappush
from typing import NamedTuple

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.analysis.dependences import Dependences, Step
from mlir_memopt.analysis.sliceable import Sliceable
from mlir_memopt.model.records import Block
from mlir_memopt.model.sizes import Size
from mlir_memopt.planning.groups import Conflict, Cut, Group, Proof
from mlir_memopt.planning.loops import Limits, Loop, Shrunk
from mlir_memopt.planning.timeline import Gathering, Obstacle, Timeline

# The search is bounded by these, so its cost per loop does not grow with the program.
_REACH = 400
"""Steps that a loop may span."""
_SEEDS = 3
_PATIENCE = 12
"""Buffers taken inside without gain before a group stops growing; a stage that is no gain at all
counts three times."""
_REPAIRS = 24
_NEGLIGIBLE = 0.01
_CLOSE = 1.15
_MOST = 0.5


class Candidate(NamedTuple):
    level: int
    """Live bytes in the loop."""
    group: Group
    loop: Loop
    step: Step
    gathering: Gathering


class _Recipe(NamedTuple):
    """A group by distance from the peak, to be tried on the next layer of the same build."""

    level: int
    cuts: list[tuple[int, int, Fraction]]
    inner: list[tuple[int, int]]


class Slicer:
    """Plans the loops of one block. It changes no IR."""

    def __init__(self, dependences: Dependences, block: Block, limits: Limits) -> None:
        self.block = block
        self.timeline = Timeline(*dependences.steps(block))
        self.loops: dict[Step, Loop] = {}
        self.stuck: tuple[Buffer, str] | None = None
        """The largest buffer at the final peak, and why it could not be sliced."""
        self._dependences = dependences
        self._memory = dependences.memory
        self._limits = limits
        self._sliceable: dict[Step, Sliceable | None] = {}
        self._recipes: dict[Hashable, _Recipe] = {}
        self._reason = ""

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
            best = None if step in self.loops else self._best_at(place, floor)
            if best is None:
                return -negated
            timeline.commit(best.gathering, best.step)
            self.loops[best.step], self._sliceable[best.step] = best.loop, None
            floor = max(floor, best.level)
            if floor >= goal:
                return floor
            for moved in range(best.gathering.first, best.gathering.last + 1):
                heappush(queue, (-timeline.levels[moved], moved))
        return self.peak

    def lengthen(self, ceiling: int) -> None:
        """Make each slice as long as fits: shorter ones would only be slower."""
        timeline = self.timeline
        results = [(timeline.spans[b][0], b.weight) for b in timeline.spans if b.returned]
        for step, loop in self.loops.items():
            if isinstance(loop.proof.units, int):
                place = timeline.places[step]
                # A small result is allocated beside the arena, and long slices do not fit in it.
                idle = min(sum(size for first, size in results if first > place), ceiling // 6)
                room = ceiling - idle - timeline.levels[place] + step.extra
                fitting = (n for n in loop.lengths(self._limits) if loop.bytes(n) <= room)
                loop.length = max(fitting, default=loop.length)

    def _own_places(self) -> Iterator[int]:
        steps = enumerate(self.timeline.steps)
        return (place for place, step in steps if step and not self._is_nest(step))

    def _is_nest(self, step: Step) -> bool:
        return bool(step.extra and step.op.regions) and step not in self.loops

    def _best_at(self, place: int, floor: int) -> Candidate | None:
        live = self.timeline.live_near(place, _REACH)
        near = filter(None, self.timeline.steps[max(0, place - 8) : place + 8])
        key = (*(buffer.type for buffer in live[:_SEEDS]), *(step.op.name for step in near))
        recipe = self._recipes.get(key)
        best = recipe and self._follow(recipe, place)
        if recipe and best and best.level <= max(floor, recipe.level):
            return best

        seeds = [b for b in live if b.weight >= 2 * self._limits.min_slice_bytes and self._users(b)]
        self._reason = "no run of linalg ops uses it alone, or it is too small to slice"
        found = [c for seed in seeds[:_SEEDS] for c in self._grow_from(seed, place, floor)]
        best = _choose(found, floor)
        if best:
            self._recipes[key] = self._record(best, place)
        elif live:
            self.stuck = (seeds or live)[0], (seeds or live)[0].tangled or self._reason
        return best

    def _grow_from(self, seed: Buffer, place: int, floor: int) -> Iterator[Candidate]:
        users = self._users(seed) or {}
        step, kernel = next(iter(users.items()))
        for loop in range(len(kernel.extents)):
            if kernel.may_cut(loop):
                group = Group(self._count)
                group.cuts[step] = Cut(kernel, loop, Fraction(1))
                if group.absorb(seed, users):
                    yield from self._grow(group, place, floor)

    def _grow(self, group: Group, place: int, floor: int) -> Iterator[Candidate]:
        """Take the largest neighbouring buffer inside, again and again, and yield each stage."""
        best = None
        refused: set[Buffer] = set()
        closed, idle = self._close(group), 0
        while closed and idle < _PATIENCE:
            group, proof, gathering = closed
            candidate = self._score(group, proof, gathering, place)
            idle += 1 if candidate else 3
            if candidate:
                yield candidate
            if candidate and (best is None or candidate.level < best.level * (1 - _NEGLIGIBLE)):
                best, idle = candidate, 0
                if best.level <= floor:
                    break
            smallest = _NEGLIGIBLE * (best.level if best else self.timeline.levels[place])
            closed = None
            for buffer in sorted(proof.outer, key=lambda buffer: -buffer.weight):
                if buffer in refused or buffer.weight < smallest:
                    continue
                larger, users = group.copy(), self._users(buffer)
                if users and larger.absorb(buffer, users) and (closed := self._close(larger)):
                    break
                refused.add(buffer)

    def _close(self, group: Group) -> tuple[Group, Proof, Gathering] | None:
        """Add what the group needs to be legal, if that is possible."""
        for _ in range(_REPAIRS):
            gathering = self.timeline.gather(group.cuts)
            if isinstance(gathering, Obstacle):
                if not self._join(group, gathering.step):
                    self._reason = f"'{gathering.step.op.name}' must run in the middle of its uses"
                    return None
                continue
            if gathering.last - gathering.first > _REACH:
                return None
            proof = group.prove(self.timeline.places)
            if not isinstance(proof, Conflict):
                return group, proof, gathering
            users = proof.buffer and self._users(proof.buffer)
            if not (proof.buffer and users and group.absorb(proof.buffer, users)):
                self._reason = proof.reason
                return None
        return None

    def _join(self, group: Group, step: Step) -> bool:
        kernel = self._kernel(step)
        for operand in kernel.operands if kernel else ():
            if kernel and group.join(step, kernel, operand.buffer):
                return True
            group.cuts.pop(step, None)
        return False

    def _score(
        self, group: Group, proof: Proof, gathering: Gathering, place: int
    ) -> Candidate | None:
        """The loop with its shortest slices, if it lowers the level at `place` and raises none."""
        if not gathering.first <= place <= gathering.last:
            return None
        group, proof, gathering, overwrites = self._overwrite_inputs(group, proof, gathering)
        windows = self._memory.window
        inner = [Shrunk(b, windows(b.value), columns) for b, columns in proof.inner.items()]
        loop = Loop(proof, inner, overwrites)
        loop.length = next(loop.lengths(self._limits), 0)
        if not loop.length:
            self._reason = "its slices would be too short to run well"
            return None
        steps = [span.step for span in proof.ranges]
        merged = Step(
            steps[0].op,
            set().union(*(step.reads for step in steps)),
            set().union(*(step.writes for step in steps), overwrites.values()),
            list(dict.fromkeys(b for step in steps for b in step.keeps if b not in proof.inner)),
            loop.bytes(loop.length),
        )
        old = self.timeline.levels[gathering.first : gathering.last + 1]
        new = self.timeline.levels_with(gathering, merged)
        top, level = self.timeline.levels[place], new[len(gathering.before)]
        if level >= top or sorted(new, reverse=True) >= sorted(old, reverse=True):
            self._reason = "the buffers around it leave nothing to gain"
            return None
        return Candidate(level, group, loop, merged, gathering)

    def _overwrite_inputs(
        self, group: Group, proof: Proof, gathering: Gathering
    ) -> tuple[Group, Proof, Gathering, dict[Buffer, Buffer]]:
        """Pair outputs with dying inputs of their size, whose slices are done with first."""
        users, places = self.timeline.users, self.timeline.places
        whole = [b for b in proof.outer if b in users and not b.tangled]
        used_after = {buffer for step in gathering.after for buffer in step.keeps}
        gathered = {buffer for span in proof.ranges for buffer in span.kernel.gathered}
        dying = [
            buffer
            for buffer in whole
            if self.timeline.spans[buffer][1] <= gathering.last
            if buffer not in used_after and buffer not in gathered
        ]
        overwrites: dict[Buffer, Buffer] = {}
        for output in whole:
            inputs = [b for b in dying if b is not output and _is_same_storage(b, output)]
            if not inputs or users[output][0] in self.loops or output in dying:
                continue
            trial, closed = group.copy(), (group, proof, gathering)
            start = users[output][0]
            if start not in group.cuts:  # Its initial fill has to go slice by slice as well.
                if len(users[output]) < 2 or users[output][1] not in group.cuts or overwrites:
                    continue
                joined = places[start] >= gathering.first and self._join(trial, start)
                if not (
                    joined and (found := self._close(trial)) and found[2].after == gathering.after
                ):
                    continue
                if len(trial.cuts) != len(group.cuts) + 1:
                    continue
                closed = found
            if any(output in step.keeps for step in closed[2].before):
                continue
            for source in inputs:
                if source not in overwrites.values() and _follows(*closed[:2], source, output):
                    overwrites[output] = source
                    group, proof, gathering = closed
                    break
        return group, proof, gathering, overwrites

    def _record(self, best: Candidate, place: int) -> _Recipe:
        places, cuts = self.timeline.places, best.group.cuts
        first_uses = {
            operand.buffer: (places[step] - place, index)
            for step, cut in cuts.items()
            for index, operand in enumerate(cut.kernel.operands)
        }
        return _Recipe(
            best.level,
            [(places[step] - place, cut.loop, cut.rate) for step, cut in cuts.items()],
            [first_uses[buffer] for buffer in best.group.inner],
        )

    def _follow(self, recipe: _Recipe, place: int) -> Candidate | None:
        """A recipe is only a guess: the group is proved like any other."""
        steps, group = self.timeline.steps, Group(self._count)
        kernels = {}
        for distance, loop, rate in recipe.cuts:
            step = steps[place + distance] if 0 <= place + distance < len(steps) else None
            kernel = step and self._kernel(step)
            if not (step and kernel and loop < len(kernel.extents) and kernel.may_cut(loop)):
                return None
            group.cuts[step], kernels[distance] = Cut(kernel, loop, rate), kernel
        for distance, index in recipe.inner:
            operands = kernels[distance].operands[index:]
            users = operands and self._users(operands[0].buffer)
            if not (users and group.absorb(operands[0].buffer, users)):
                return None
        closed = self._close(group)
        return self._score(*closed, place) if closed else None

    def _users(self, buffer: Buffer) -> dict[Step, Sliceable] | None:
        """The kernels that use a buffer, if it could be inner."""
        steps = self.timeline.users.get(buffer)
        if not steps or buffer.tangled or not buffer.weight:
            return None
        first, last = self.timeline.spans[buffer]
        if last - first > _REACH:
            return None
        kernels = {step: kernel for step in steps if (kernel := self._kernel(step))}
        return kernels if len(kernels) == len(steps) else None

    def _kernel(self, step: Step) -> Sliceable | None:
        if step not in self._sliceable:
            self._sliceable[step] = Sliceable.of(step.op, self._dependences)
        return self._sliceable[step]

    def _count(self, buffer: Buffer) -> Size | None:
        whole = self._memory.windows.of(buffer.value)
        return whole.count if whole and whole.is_contiguous else None


def _choose(candidates: list[Candidate], floor: int) -> Candidate | None:
    """The smallest group that is low enough; failing that, the one that shrinks the most.

    What a loop leaves outside stays whole for good, and may hold up its neighbours.
    """
    lowest = min((candidate.level for candidate in candidates), default=0)
    if lowest <= floor:
        fitting = (candidate for candidate in candidates if candidate.level <= floor)
        return min(fitting, key=lambda candidate: len(candidate.group.cuts), default=None)
    close = [candidate for candidate in candidates if candidate.level <= lowest * _CLOSE]
    shrunk = [sum(buffer.weight for buffer in candidate.group.inner) for candidate in close]
    most = max(shrunk)
    thorough = (c for c, weight in zip(close, shrunk, strict=True) if weight >= most * _MOST)
    return min(thorough, key=lambda candidate: (candidate.level, len(candidate.group.cuts)))


def _is_same_storage(left: Buffer, right: Buffer) -> bool:
    return (
        left.bytes == right.bytes
        and left.type.element is right.type.element
        and left.type.space == right.type.space
    )


def _follows(group: Group, proof: Proof, source: Buffer, output: Buffer) -> bool:
    """Whether each slice is done with its part of `source` before it starts on that of `output`."""
    old, new = group.columns(proof, source), group.columns(proof, output)
    if not (old and new and (old.period, old.advance) == (new.period, new.advance)):
        return False
    offsets = [o.indexing.window.offset for b in (source, output) for _, o in proof.outer[b]]
    both = old.cover(new)
    return (
        old.last < new.first and both.high <= both.low and all(isinstance(o, int) for o in offsets)
    )
