"""Chooses the buffers to drop at the peak, and the ops that make them again when needed."""

from bisect import bisect_left, insort
from dataclasses import dataclass, field
from functools import cache, partial

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.analysis.indexed import IndexedOp
from mlir_memopt.cost.dependences import Dependences
from mlir_memopt.cost.headroom import Change, Headroom
from mlir_memopt.cost.profile import Profile
from mlir_memopt.cost.timeline import Timeline
from mlir_memopt.model.records import Block
from mlir_memopt.model.semantics import WRITE

_MAX_OPS = 16
_MAX_PEAKS = 24
"""Each new peak costs a look at every buffer."""


@dataclass
class Recipe:
    """Makes `buffer` again just before step `place`, as it was left at step `dropped`."""

    buffer: Buffer
    dropped: int
    place: int
    structured_ops: dict[int, IndexedOp] = field(default_factory=dict)
    """The steps to repeat, by place."""
    temporaries: list[Buffer] = field(default_factory=list)
    """Their other outputs, which are needed only on the way."""
    inputs: list[Buffer] = field(default_factory=list)

    @property
    def work(self) -> int:
        return sum(structured.work for structured in self.structured_ops.values())


class Recipes:
    """Plans for one block. It changes no IR."""

    def __init__(
        self, dependences: Dependences, block: Block, smallest: int, elsewhere: Headroom
    ) -> None:
        """`elsewhere` watches the scales other than the nominal one."""
        self._elsewhere = elsewhere
        self.timeline = timeline = Timeline(*dependences.steps(block))
        self.reasons: dict[Buffer, str] = {}
        self.steps = list(filter(None, timeline.steps))
        self.profile = Profile(timeline.levels)
        self._structured = cache(
            partial(IndexedOp.of, memory=dependences.memory, by_op=dependences.accesses)
        )
        self._memory = dependences.memory
        self._uses = {b: [timeline.places[s] for s in steps] for b, steps in timeline.users.items()}
        self._candidates = [
            b for b in self._uses if b.estimated_bytes >= smallest and not b.unrelocatable
        ]
        self._dropped: dict[Buffer, Recipe] = {}

    def choose(self, work: float, target: int) -> list[Recipe]:
        """The recipes, within this much work, up to the last one that lowered the peak."""
        chosen: list[Recipe] = []
        lowest, useful = self.profile.peak, 0
        for _ in range(_MAX_PEAKS):
            place, count = self.profile.peak_position, len(chosen)
            recipes = filter(None, (self._recipe(buffer, place) for buffer in self._candidates))
            for guess in sorted(
                recipes, key=lambda recipe: recipe.work / recipe.buffer.estimated_bytes
            ):
                if self.profile.peak <= target or self.profile.peak_position != place:
                    break
                recipe = self._recipe(guess.buffer, place)  # Earlier choices may have changed it.
                if recipe and recipe.work > work:
                    self.reasons[recipe.buffer] = "recomputing it would pass the cap on added work"
                elif recipe and self._adopt(recipe):
                    chosen.append(recipe)
                    work -= recipe.work
                    if self.profile.peak < lowest:
                        lowest, useful = self.profile.peak, len(chosen)
            if len(chosen) == count:
                break
        return chosen[:useful]

    def _recipe(self, buffer: Buffer, peak: int) -> Recipe | None:
        uses = self._uses[buffer]
        later = bisect_left(uses, peak)
        if buffer in self._dropped or not 0 < later < len(uses) or uses[later] == peak:
            return None
        recipe = Recipe(buffer, uses[later - 1], uses[later])
        made: dict[Buffer, int] = {}
        if self._make(recipe, buffer, recipe.place, made) and self._is_consistent(recipe, made):
            recipe.temporaries = [other for other in made if other is not buffer]
            return recipe
        self.reasons[buffer] = "no short run of pure ops makes it from what is still at hand"
        return None

    def _make(self, recipe: Recipe, buffer: Buffer, place: int, made: dict[Buffer, int]) -> bool:
        """Add the steps that give `buffer` what it held before `place`."""
        if (
            buffer not in self._uses
            or buffer.unrelocatable
            or len(self._uses[buffer]) > 8 * _MAX_OPS
        ):
            return False
        made[buffer] = max(made.get(buffer, 0), place)
        for use in self._uses[buffer][: bisect_left(self._uses[buffer], place)]:
            if buffer not in self.steps[use].writes or use in recipe.structured_ops:
                continue
            structured = self._structured(self.steps[use].op)
            if (
                not (structured and structured.structured.is_pure)
                or len(recipe.structured_ops) == _MAX_OPS
            ):
                return False
            recipe.structured_ops[use] = structured
            for operand in structured.operands:
                source = operand.buffer
                if source is buffer:
                    continue
                if (
                    operand.use & WRITE
                    or source in made
                    or not self._is_at_hand(source, use, recipe)
                ):
                    if not self._make(recipe, source, use + bool(operand.use & WRITE), made):
                        return False
                elif source not in recipe.inputs:
                    recipe.inputs.append(source)
        return True

    def _is_consistent(self, recipe: Recipe, made: dict[Buffer, int]) -> bool:
        """A buffer is either made again for all its readers, or for none."""
        return bool(recipe.structured_ops) and made.keys().isdisjoint(recipe.inputs)

    def _is_at_hand(self, source: Buffer, read: int, recipe: Recipe) -> bool:
        """Whether it is unchanged since step `read`, and live anyway or cheap to hold."""
        positions = self.steps[read].op.end, self.steps[recipe.place].op.start - 1
        if self._memory.is_written(source, *positions):
            return False
        if source.pinned or source not in self._uses:
            return True
        if gone := self._dropped.get(source):
            return (
                recipe.place <= gone.dropped or gone.place < recipe.place <= self._uses[source][-1]
            )
        return (
            self._uses[source][-1] >= recipe.place
            or source.estimated_bytes * 8 <= recipe.buffer.estimated_bytes
        )

    def _adopt(self, recipe: Recipe) -> bool:
        place = recipe.place
        held = [source for source in recipe.inputs if source in self._uses and not source.pinned]
        changes = [Change(recipe.dropped + 1, place - 1, recipe.buffer, -1)]
        changes += [Change(self._uses[source][-1] + 1, place, source) for source in held]
        changes += [Change(place, place, temporary) for temporary in recipe.temporaries]
        if not self._try(changes):
            self.reasons[recipe.buffer] = "recomputing it would raise the peak"
            return False
        self._dropped[recipe.buffer] = recipe
        for source in held:
            insort(self._uses[source], place)
        return True

    def _try(self, changes: list[Change]) -> bool:
        """Make changes, given by place, unless they raise the peak."""
        by_position = [
            change._replace(
                first=self.steps[change.first].op.start, last=self.steps[change.last].op.end
            )
            for change in changes
            if change.first <= change.last
        ]
        if not self._elsewhere.try_changes(by_position):
            return False
        by_place = [
            (first, last, sign * buffer.estimated_bytes) for first, last, buffer, sign in changes
        ]
        if self.profile.try_changes(by_place, self.profile.peak):
            return True
        self._elsewhere.undo(by_position)
        return False
