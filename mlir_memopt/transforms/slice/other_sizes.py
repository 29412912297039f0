"""Keeps a loop from raising the peak when dynamic sizes are not as assumed.

A loop that shrinks a dynamic buffer may add its own operands and slices: what it saves grows with
the size, and it can only cost memory where that is small.
"""

from typing import NamedTuple

from mlir_memopt.cost.dependences import Step
from mlir_memopt.cost.levels import Scale
from mlir_memopt.cost.timeline import Gathering, Timeline
from mlir_memopt.transforms.slice.loop_plan import Loop


class Levels(NamedTuple):
    """A function's live bytes by position, at one scale."""

    scale: Scale
    live: list[int]
    peak: int


class OtherSize:
    """A block's timeline at another scale. It follows the nominal one."""

    def __init__(self, steps: list[Step], levels: Levels) -> None:
        scale, live, peak = levels
        self._scale, self._peak = scale, peak
        own = Timeline(steps, 0, scale.weigh, lambda _: 0).levels
        self._others = {
            step: max(live[step.op.start : step.op.end + 1]) - level
            for step, level in zip(steps, own, strict=True)
        }
        self._base = self._others[steps[-1]]
        self._timeline = Timeline(steps, 0, scale.weigh, self._others.__getitem__)

    def allows(self, gathering: Gathering, step: Step, loop: Loop) -> bool:
        self._enter(step, loop)
        limit = self._peak
        if not loop.is_static:
            limit += loop.inner_bytes(loop.length) + sum(map(self._scale.weigh, step.keeps))
        return max(self._timeline.levels_with(gathering, step)) <= limit

    def commit(self, gathering: Gathering, step: Step, loop: Loop) -> None:
        self._enter(step, loop)
        self._timeline.commit(gathering, step)

    def room_at(self, step: Step) -> int:
        """The bytes by which the slices of a loop may grow."""
        return self._peak - self._timeline.levels[self._timeline.places[step]]

    def _enter(self, step: Step, loop: Loop) -> None:
        saved = sum(map(self._scale.weigh, loop.overwrites))
        self._others[step] = self._base + loop.inner_bytes(loop.length) - saved
