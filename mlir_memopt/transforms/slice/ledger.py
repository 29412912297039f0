"""The live bytes of a block at every scale, as runs of its ops become loops."""

from typing import NamedTuple

from mlir_memopt.analysis.buffers import Buffer, Origin
from mlir_memopt.cost.dependences import Dependences, Step
from mlir_memopt.cost.levels import Scale, besides_donated
from mlir_memopt.cost.timeline import Gathering, Timeline
from mlir_memopt.cost.tuning import UNLENT_SHARE
from mlir_memopt.model.records import Block
from mlir_memopt.model.refusal import Refusal, unprofitable
from mlir_memopt.transforms.slice.every_size import EverySize
from mlir_memopt.transforms.slice.loop import Loop


class Candidate(NamedTuple):
    level: int
    """Live bytes in the loop."""
    loop: Loop
    gathering: Gathering
    step: Step
    """The loop as one step."""


class _AtScale(NamedTuple):
    scale: Scale
    ceiling: int
    extras: dict[Step, int]
    timeline: Timeline[int]


class Ledger:
    """Loops lower the levels of `timeline`, and may not pass the ceiling of any other scale."""

    def __init__(self, dependences: Dependences, block: Block) -> None:
        steps, base = dependences.steps(block)
        self.goal = dependences.goal
        self.unlent = besides_donated(self.goal)
        self.timeline = Timeline(steps, base, self.goal.weigh)
        self.loops: dict[Step, Loop] = {}
        self._hosts: dict[Buffer, Buffer] = {}
        self._guests: dict[Buffer, Buffer] = {}
        self._others = []
        for scale, ceiling in dependences.live.ceilings.items():
            if scale != self.goal:
                by_op, base = dependences.outside(block, scale)
                extras = {step: by_op.get(step.op, 0) for step in steps}
                timeline = Timeline(steps, base, scale.weigh, extras.__getitem__)
                self._others.append(_AtScale(scale, ceiling, extras, timeline))
        self._proofs = [
            EverySize(dependences, block, steps, scale)
            for scale in dependences.live.dynamic_ceilings
        ]

    def weigh(
        self, loop: Loop, gathering: Gathering, place: int | None = None
    ) -> Candidate | Refusal:
        """A candidate, if the loop lowers the level at `place`, or the highest, and raises none."""
        steps, inner = loop.steps, {shrunk.buffer for shrunk in loop.inner}
        merged = Step(
            steps[0].op,
            set().union(*(step.reads for step in steps)),
            set().union(*(step.writes for step in steps), loop.overwrites.values()),
            list(dict.fromkeys(b for step in steps for b in step.keeps if b not in inner)),
            loop.bytes(self.goal),
        )
        old = self.timeline.levels[gathering.first : gathering.last + 1]
        new = self.timeline.levels_with(gathering, merged)
        top = max(old) if place is None else self.timeline.levels[place]
        level = new[len(gathering.before)]
        if level >= top or sorted(new, reverse=True) >= sorted(old, reverse=True):
            return unprofitable("the buffers around it leave nothing to gain")
        for scale, ceiling, extras, timeline in self._others:
            extras[merged] = loop.bytes(scale)
            if max(timeline.levels_with(gathering, merged)) > ceiling:
                return unprofitable("a loop would raise the peak of another memory space")
        saving = loop.expected_saving(self.goal)
        merged.extra -= saving
        return Candidate(level - saving, loop, gathering, merged)

    def fits_at_every_size(self, candidate: Candidate) -> bool:
        """Only a candidate that is about to be chosen is asked: formulas are slow."""
        _, loop, gathering, step = candidate
        return all(proof.admits(gathering, step, loop) for proof in self._proofs)

    def commit(self, candidate: Candidate) -> None:
        _, loop, gathering, step = candidate
        self.loops[step] = loop
        timelines = [(self.goal, self.timeline), *((o.scale, o.timeline) for o in self._others)]
        for _, timeline in timelines:
            timeline.commit(gathering, step)
        for proof in self._proofs:
            proof.commit(gathering, step, loop)
        for output, source in loop.overwrites.items():
            self._hosts[output], self._guests[source] = source, output
            if self.host_of(source).origin is Origin.HEAP:
                # The bytes by which the source is larger stay allocated for as long as its guests.
                last = self.timeline.spans[self.guests_of(source)[-1]][1]
                for scale, timeline in timelines:
                    idle = scale.weigh(self.host_of(source)) - scale.weigh(output)
                    for place in range(timeline.places[step] + 1, last + 1) if idle else ():
                        timeline.levels[place] += idle * bool(timeline.steps[place])

    def has_room(self, step: Step, longer: Loop, ceiling: int) -> bool:
        """Whether the loop at `step` could have longer slices."""
        loop, place = self.loops[step], self.timeline.places[step]
        growth = longer.bytes(self.goal) - loop.bytes(self.goal)
        if self.unlent and longer.inner_bytes(self.unlent) > ceiling * UNLENT_SHARE:
            return False
        return (
            self.timeline.levels[place] + growth <= ceiling
            and all(
                timeline.levels[place] + longer.bytes(scale) - loop.bytes(scale) <= limit
                for scale, limit, _, timeline in self._others
            )
            and all(proof.admits_longer(step, longer) for proof in self._proofs)
        )

    def held_after(self, step: Step) -> int:
        """The bytes that are live between a step and the next."""
        timeline, place = self.timeline, self.timeline.places[step]
        dying = (buffer for buffer in step.keeps if timeline.spans[buffer][1] == place)
        return timeline.levels[place] - step.extra - sum(map(self.goal.weigh, dying))

    def host_of(self, buffer: Buffer) -> Buffer:
        """The buffer whose storage it will have."""
        while buffer in self._hosts:
            buffer = self._hosts[buffer]
        return buffer

    def guests_of(self, buffer: Buffer) -> list[Buffer]:
        """The outputs that take its place, one after another."""
        guests = []
        while buffer in self._guests:
            guests.append(buffer := self._guests[buffer])
        return guests
