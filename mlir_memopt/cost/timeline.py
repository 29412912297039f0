"""A block as a sequence of steps with live bytes, in which a run can be tried as one loop."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable
from itertools import chain
from operator import add, attrgetter
from typing import Generic, NamedTuple, TypeVar

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.cost.dependences import Step
from mlir_memopt.model.sizes import Size
from mlir_memopt.solvers.spans import stack_up

_Bytes = TypeVar("_Bytes", int, Size)


class Gathering(NamedTuple):
    """How the steps among a group's make way, so that the group's are adjacent."""

    first: int
    last: int
    before: list[Step]
    after: list[Step]


class Obstacle(NamedTuple):
    """A step that must follow one step of a group and precede another."""

    step: Step


class Timeline(Generic[_Bytes]):
    """Places keep their numbers: a loop takes the place of one step and empties the others."""

    def __init__(
        self,
        steps: list[Step],
        base: _Bytes,
        weigh: Callable[[Buffer], _Bytes] = attrgetter("estimated_bytes"),
        extra: Callable[[Step], _Bytes] = attrgetter("extra"),
    ) -> None:
        self._weigh: Callable[[Buffer], _Bytes] = weigh
        self._extra: Callable[[Step], _Bytes] = extra
        self.steps: list[Step | None] = list(steps)
        self.places: dict[Step, int] = {step: place for place, step in enumerate(steps)}
        self.users: dict[Buffer, list[Step]] = defaultdict(list)
        for step in steps:
            for buffer in step.keeps:
                self.users[buffer].append(step)
        self.spans: dict[Buffer, tuple[int, int]] = {
            buffer: (self.places[users[0]], self.places[users[-1]])
            for buffer, users in self.users.items()
        }
        spans = [(first, last, weigh(buffer)) for buffer, (first, last) in self.spans.items()]
        self.levels: list[_Bytes] = self._levels(spans, steps, base)

    def live_near(self, place: int, reach: int) -> list[Buffer]:
        """The buffers that are live at `place` and used within `reach` of it, largest first."""
        near, spans = filter(None, self.steps[max(0, place - reach) : place + reach]), self.spans
        buffers = dict.fromkeys(chain.from_iterable(map(attrgetter("keeps"), near)))
        live = [b for b in buffers if spans[b][0] <= place <= spans[b][1]]
        return sorted(live, key=lambda buffer: -buffer.estimated_bytes)

    def gather(self, group: Collection[Step]) -> Gathering | Obstacle:
        """What the group needs goes before it, and all else after."""
        places = [self.places[step] for step in group]
        first, last = min(places), max(places)
        steps = list(filter(None, self.steps[first : last + 1]))
        needed = _linked(reversed(steps), group)
        before = [step for step in steps if step in needed]
        if before:
            dependent = _linked(steps, group)
            for step in before:
                if step in dependent:
                    return Obstacle(step)
        after = [step for step in steps if step not in needed and step not in group]
        return Gathering(first, last, before, after)

    def levels_with(self, gathering: Gathering, loop: Step) -> list[_Bytes]:
        """The live bytes at the steps before, at the loop, and at the steps after."""
        order = [*gathering.before, loop, *gathering.after]
        start, end = gathering.first, len(order) - 1
        spans = (
            (max(first - start, 0), min(last - start, end), self._weigh(buffer))
            for buffer, (first, last) in self._spans_in(gathering, order).items()
        )
        return self._levels(spans, order, self._passing_through(gathering))

    def commit(self, gathering: Gathering, loop: Step) -> None:
        order: list[Step] = [*gathering.before, loop, *gathering.after]
        empty: int = gathering.last - gathering.first + 1 - len(order)
        levels = self.levels_with(gathering, loop)
        self.spans.update(self._spans_in(gathering, order))
        places = slice(gathering.first, gathering.last + 1)
        self.steps[places] = [*order, *[None] * empty]
        self.levels[places] = levels + [0] * empty
        self.places.update((step, gathering.first + i) for i, step in enumerate(order))
        for buffer in loop.keeps:
            self.users[buffer] = [loop]  # Enough to stop any other loop from taking it inside.

    def _passing_through(self, gathering: Gathering) -> _Bytes:
        """The bytes that are live over all of the span, and not used in it."""
        first = gathering.first
        steps = list(filter(None, self.steps[first : gathering.last + 1]))
        used = {buffer for step in steps for buffer in step.keeps}
        live = sum(self._weigh(buffer) for buffer in used if self.spans[buffer][0] <= first)
        return self.levels[first] - self._extra(steps[0]) - live

    def _spans_in(self, gathering: Gathering, order: list[Step]) -> dict[Buffer, tuple[int, int]]:
        spans: dict[Buffer, tuple[int, int]] = {}
        for place, step in enumerate(order, gathering.first):
            for buffer in step.keeps:
                first, last = self.spans[buffer]
                if buffer in spans:
                    first = spans[buffer][0]
                elif first >= gathering.first:
                    first = place
                spans[buffer] = first, last if last > gathering.last else place
        return spans

    def _levels(
        self, spans: Iterable[tuple[int, int, _Bytes]], steps: list[Step], base: _Bytes
    ) -> list[_Bytes]:
        held = stack_up(chain(spans, [(0, len(steps) - 1, base)]), len(steps))
        return list(map(add, held, map(self._extra, steps)))


def _linked(steps: Iterable[Step], group: Collection[Step]) -> set[Step]:
    """The other steps that, in this order, cannot pass some earlier step of the group."""
    reads: set[Hashable] = set()
    writes: set[Hashable] = set()
    linked = set()
    for step in steps:
        if step not in group:
            if (
                writes.isdisjoint(step.reads)
                and writes.isdisjoint(step.writes)
                and reads.isdisjoint(step.writes)
            ):
                continue
            linked.add(step)
        reads |= step.reads
        writes |= step.writes
    return linked
