"""A group as a stream: the order of its ops within a tick, and its line buffers."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple, Self

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.cost.dependences import Step
from mlir_memopt.cost.levels import NOMINAL, Scale
from mlir_memopt.cost.time import copy_time, sliced_time
from mlir_memopt.cost.tuning import SECOND_AXIS_SAVING
from mlir_memopt.model.sizes import estimate
from mlir_memopt.solvers.spans import stack_up
from mlir_memopt.transforms.slice.conflicts import Uses, uses_of
from mlir_memopt.transforms.slice.groups import Cut, Group
from mlir_memopt.transforms.slice.line_buffers import LineBuffer, Upkeep, Visit, plan_line_buffer
from mlir_memopt.transforms.slice.loads import Load
from mlir_memopt.transforms.slice.loop import Loop, SliceLimits
from mlir_memopt.transforms.slice.skew import Firings, choose_durations, skew


class Stage(NamedTuple):
    step: Step
    cut: Cut
    firings: Firings

    @property
    def ticks(self) -> tuple[object, ...]:
        """Equal for stages that fire on the same ticks."""
        firings = self.firings
        return firings if firings.number is None else (*firings[:2], firings.number)

    @property
    def estimated_firings(self) -> int:
        return max(1, -(-estimate(self.firings.extent) // self.firings.chunk))

    @property
    def added_time(self) -> int:
        op, loop = self.cut.op.indexed, self.cut.loop
        return sliced_time(op, loop, self.estimated_firings) - sliced_time(op, loop, 1) + 1


@dataclass(kw_only=True)
class Stream(Loop):
    stages: list[Stage]
    """In the order of a tick."""
    uses: Uses
    """By position in `stages`."""
    lines: dict[Buffer, LineBuffer]
    lines_per_tick: int
    may_cut_again: bool = False

    @classmethod
    def of(cls, group: Group, steps: list[Step], inner: Iterable[Buffer], lines: int) -> Self:
        """Of some of a group's ops, which have passed `check_order`, and their `inner` buffers."""
        cuts = [group.cuts[step] for step in steps]
        firings = skew(group, cuts, choose_durations(group, cuts, lines))
        stages = [Stage(*stage) for stage in zip(steps, cuts, firings, strict=True)]
        stages = _fills_first(stages)
        uses = uses_of([stage.cut for stage in stages])
        buffers = {}
        for buffer in inner:
            visits = [
                Visit(index, stages[index].firings, band, isinstance(use, Load))
                for index, use in uses[buffer]
                if (band := group.band(stages[index].cut, use))
            ]
            whole, axis = group.memory.layout(buffer.value), group.axis(buffer)
            buffers[buffer] = plan_line_buffer(buffer, whole, axis, visits, len(stages))
        shrunk = [line.shrunk for line in buffers.values()]
        return cls(
            steps=steps,
            inner=shrunk,
            group=group,
            stages=stages,
            uses=uses,
            lines=buffers,
            lines_per_tick=lines,
        )

    @classmethod
    def finest(
        cls, group: Group, steps: list[Step], inner: list[Buffer], limits: SliceLimits
    ) -> Self:
        stream = cls.of(group, steps, inner, 1)
        ticks = max(stage.estimated_firings for stage in stream.stages)
        widest = max(NOMINAL.weigh(s.column) * s.columns.advance for s in stream.inner)
        work = stream.work // ticks
        lines = 1 << (min(limits.shortest(widest, work), ticks) - 1).bit_length()
        return stream if lines == 1 else cls.of(group, steps, inner, lines)

    @property
    def blocks(self) -> list[list[Stage]]:
        """The runs of stages that can share a guard."""
        return [list(run) for _, run in groupby(self.stages, key=lambda stage: stage.ticks)]

    def expected_saving(self, scale: Scale) -> int:
        return max(self.passing_bytes(scale, False)) - max(self.passing_bytes(scale, True))

    def passing_bytes(self, scale: Scale, once_cut: bool) -> list[int]:
        """At each stage, the bytes that last less than a tick, before or after a second cut."""
        guards = [rank for rank, block in enumerate(self.blocks) for _ in block]
        spans = []
        for line in self.lines.values():
            if line.upkeep is Upkeep.NONE:
                first, last = line.shrunk.columns[-2:]
                shrinks = once_cut and self.may_cut_again and guards[first] == guards[last]
                size = line.shrunk.bytes(scale, 1)
                spans.append((first, last, size - int(size * SECOND_AXIS_SAVING) * shrinks))
        return stack_up(spans, len(self.stages))

    @property
    def added_time(self) -> int:
        return sum(s.added_time for s in self.stages) + sum(map(self.slide_time, self.lines))

    def slide_time(self, buffer: Buffer) -> int:
        line = self.lines[buffer]
        return copy_time(buffer.estimated_bytes * line.carried // line.shrunk.columns.advance)

    def lengthened(self, fits: Callable[[Loop], bool], limits: SliceLimits) -> Self:
        stream = self
        while max(stage.estimated_firings for stage in stream.stages) > 2:
            longer = self.of(self.group, self.steps, self.lines, 2 * stream.lines_per_tick)
            longer = replace(longer, overwrites=self.overwrites, may_cut_again=self.may_cut_again)
            follows = all(longer.trails(*pair) for pair in self.overwrites.items())
            if not (follows and fits(longer)):
                break
            stream = longer
        return stream

    def trails(self, output: Buffer, source: Buffer) -> bool:
        """Whether `output` only ever uses elements that the ops are done with in `source`.

        Then it can lie over `source`, from the first element on. They must have rows of one length,
        or one row each.
        """
        if not have_common_rows(self.group, output, source):
            return False
        ends: list[tuple[int, int, bool, int]] = []
        for buffer in (source, output):
            uses, unit = self.uses[buffer], self.group.axis(buffer).unit
            if self.group.origins(buffer, [use for _, use in uses]) != {0}:
                return False
            for index, use in uses:
                _, cut, firings = self.stages[index]
                band = self.group.band(cut, use)
                if band is None or firings.number is None or not isinstance(unit, int):
                    return False
                for firing in range(firings.number):
                    span = firings.iterations(firing)
                    end = band.columns(span.start, len(span))[buffer is output] * unit
                    ends.append((firings.tick(firing), index, buffer is source, end))
        highest = 0
        for _, _, is_source, end in sorted(ends):
            if is_source and end < highest:
                return False
            highest = highest if is_source else max(highest, end)
        return True


def have_common_rows(group: Group, output: Buffer, source: Buffer) -> bool:
    paces = [group.pace(buffer) for buffer in (output, source)]
    periods = [pace.axis.period for pace in paces if pace]
    counts = [group.memory.layout(buffer.value).count for buffer in (output, source)]
    return len(periods) == 2 and (periods[0] == periods[1] or periods == counts)


def _fills_first(stages: Sequence[Stage]) -> list[Stage]:
    """The fill of a pad would stand between a convolution and the op that rescales its result.

    It has more lines than they do, so it would split their guard. As the first op on its buffer it
    can go ahead of all others.
    """
    uses = uses_of([stage.cut for stage in stages])

    def is_pad(index: int) -> bool:
        op = stages[index].cut.op
        (first, _), *others = uses[op.outputs[0].buffer]
        is_apart = not others or stages[others[0][0]].ticks != stages[index].ticks
        return op.structured.fill_value is not None and first == index and is_apart

    return [stages[index] for index in sorted(range(len(stages)), key=lambda i: not is_pad(i))]
