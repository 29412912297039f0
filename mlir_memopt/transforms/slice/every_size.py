"""Proves that a block's loops keep a function within its original peak at every dynamic size.

A loop holds its inputs, its outputs and a slice of each inner buffer all at once. If a dynamic size
turns out to be 1, that slice is the whole buffer, and the loop may hold more than its ops did one
after another. Such a loop is not made, however much it would save at larger sizes.
"""

from mlir_memopt.cost.dependences import Dependences, Step
from mlir_memopt.cost.levels import Scale
from mlir_memopt.cost.timeline import Gathering, Timeline
from mlir_memopt.model.records import Block
from mlir_memopt.model.sizes import Size
from mlir_memopt.transforms.slice.loop import Loop


class EverySize:
    """The levels of a block at one scale, as formulas."""

    def __init__(
        self, dependences: Dependences, block: Block, steps: list[Step], scale: Scale
    ) -> None:
        self._scale, self._peak = scale, dependences.live.dynamic_ceilings[scale]
        self._timeline: Timeline[Size] = Timeline(steps, 0, scale.size, lambda _: 0)
        others = dependences.exact_outside(block, scale)
        self._around = others[block.terminator]
        self._others = {step: others.get(step.op, self._around) for step in steps}
        self._loops: dict[Step, Loop] = {}

    def admits(self, gathering: Gathering, step: Step, loop: Loop) -> bool:
        order = [*gathering.before, step, *gathering.after]
        levels = self._timeline.levels_with(gathering, step)
        return all(
            self._fits(level, each, loop if each is step else self._loops.get(each))
            for each, level in zip(order, levels, strict=True)
        )

    def admits_longer(self, step: Step, loop: Loop) -> bool:
        return self._fits(self._timeline.levels[self._timeline.places[step]], step, loop)

    def commit(self, gathering: Gathering, step: Step, loop: Loop) -> None:
        self._timeline.commit(gathering, step)
        self._loops[step] = loop
        for output, source in loop.overwrites.items():
            # The bytes by which the source is larger stay allocated for as long as the output.
            idle = self._scale.size(source) - self._scale.size(output)
            first, last = self._timeline.spans[output]
            for place in range(first + 1, last + 1) if isinstance(idle, int) and idle > 0 else ():
                self._timeline.levels[place] += idle

    def _fits(self, level: Size, step: Step, loop: Loop | None) -> bool:
        others = self._others.get(step, self._around)
        bounds = loop.size_bounds(self._scale) if loop else [[0]]
        return any(
            all(self._peak.admits(level + other + size) for other in others for size in bound)
            for bound in bounds
        )
