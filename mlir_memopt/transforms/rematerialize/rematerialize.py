"""`memopt-rematerialize`: recompute a cheap value rather than hold it across the peak."""

from collections import Counter
from dataclasses import dataclass

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.cost.dependences import Dependences
from mlir_memopt.cost.levels import Scale, goals
from mlir_memopt.model.records import Block, Op, Value
from mlir_memopt.passes.base import option
from mlir_memopt.passes.function_pass import FunctionPass, Remarks
from mlir_memopt.rewriting.rewriter import Rewriter
from mlir_memopt.transforms.rematerialize.recipes import Recipe, Recipes
from mlir_memopt.units import parse_bytes, parse_percent


@dataclass(frozen=True)
class Rematerialize(FunctionPass):
    """Recompute a cheap value rather than hold it across the peak."""

    name = "memopt-rematerialize"

    max_work: float = option(
        5.0, "percent that recomputing may add to a block's linalg work", parse_percent
    )
    budget: int | None = option(None, "stop as soon as the peak is this low", parse_bytes)
    min_bytes: int = option(1, "leave smaller buffers alone", parse_bytes)
    space: str | None = option(None, "lower the peak of this memory space only")

    def rewrite(self, rewriter: Rewriter, remarks: Remarks) -> None:
        for goal in goals(rewriter.program, self.space):
            _recompute(rewriter, remarks, self._plan(rewriter, remarks, goal))

    def _plan(self, rewriter: Rewriter, remarks: Remarks, goal: Scale) -> list[tuple[Op, Recipe]]:
        """Each recipe, with the op before which it is to run."""
        memory, smallest = rewriter.refresh(), max(self.min_bytes, 1)
        large = [b for b in memory.heap if not b.unrelocatable and goal.weigh(b) >= smallest]
        if not large or len(memory.heap) + len(memory.calls) < 2:
            return []
        dependences = Dependences(rewriter.program, memory, goal)
        work: Counter[Block] = Counter()
        for structured in memory.structured_ops:
            if structured.maps:
                work[structured.op.block] += structured.work(memory.scalars)
        live = dependences.live
        for block in dict.fromkeys(buffer.home for buffer in large):
            if live.peak(goal, block.start, block.end)[0] < live.initial_peak(goal):
                continue
            planner = Recipes(dependences, block, smallest)
            recipes = planner.choose(work[block] * self.max_work / 100, self.budget or 0)
            dropped = {recipe.buffer for recipe in recipes}
            for buffer, reason in planner.reasons.items():
                if buffer not in dropped:
                    remarks.kept(buffer, reason)
            if recipes:  # Blocks at the peak are nested or alternatives, so their plans may clash.
                return [(planner.steps[recipe.place].op, recipe) for recipe in recipes]
        return []


def _recompute(rewriter: Rewriter, remarks: Remarks, plans: list[tuple[Op, Recipe]]) -> None:
    homes: dict[Buffer, Value] = {}
    # Before one user, a recipe may read what was chosen after it, never the reverse.
    plans.reverse()
    for user, recipe in sorted(plans, key=lambda plan: plan[0].start):
        ops = f"{len(recipe.structured_ops)} ops" if len(recipe.structured_ops) > 1 else "1 op"
        remarks.did(user, f"recomputed {{}} with {ops}", recipe.buffer)
        homes[recipe.buffer] = _cook(rewriter, recipe, user, homes)
    for user, recipe in plans:
        for access in recipe.buffer.accesses:
            if access.op.start >= user.start:
                rewriter.redirect(
                    access, homes[recipe.buffer], rewriter.memory.layout(access.value)
                )


def _cook(rewriter: Rewriter, recipe: Recipe, user: Op, homes: dict[Buffer, Value]) -> Value:
    """Repeat the ops into new buffers. `homes` holds those that were recomputed earlier."""
    editor, memory = rewriter.editor, rewriter.memory
    fresh = {
        b: editor.clone(b.op, before=user).result for b in (recipe.buffer, *recipe.temporaries)
    }
    for _, original in sorted(recipe.structured_ops.items()):
        clone = rewriter.clone_structured(original.structured, user)
        for buffer, number, _, _ in original.operands:
            if root := fresh.get(buffer) or homes.get(buffer):
                layout = memory.layout(original.structured.operands[number])
                rewriter.set_structured_operand(
                    clone, number, rewriter.view(root, layout, clone.op)
                )
    return fresh[recipe.buffer]
