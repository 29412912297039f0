"""`memopt-schedule`: reorder independent ops for a lower peak."""

from collections import defaultdict
from dataclasses import dataclass, replace

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.cost.dependences import Dependences, predecessors
from mlir_memopt.cost.levels import Scale, other_scales
from mlir_memopt.model.semantics import Kind
from mlir_memopt.passes.function_pass import FunctionPass, Remarks
from mlir_memopt.rewriting.placement import reorder
from mlir_memopt.rewriting.rewriter import Rewriter
from mlir_memopt.solvers.order import Graph, best_order, peak
from mlir_memopt.units import format_bytes


@dataclass(frozen=True)
class Schedule(FunctionPass):
    """Reorder independent ops for a lower peak."""

    name = "memopt-schedule"

    def rewrite(self, rewriter: Rewriter, remarks: Remarks) -> None:
        memory = rewriter.refresh()
        if len(memory.heap) + len(memory.calls) < 2 or not memory.heap or _is_a_chain(memory):
            return
        dependences = Dependences(rewriter.program, memory)
        scales = other_scales(rewriter.program, memory)
        orders = []
        for block, buffers in dependences.local.items():
            if block.opaque:
                continue
            steps, _ = dependences.steps(block)
            users: dict[Buffer, list[int]] = defaultdict(list)
            for index, step in enumerate(steps):
                for buffer in step.keeps:
                    users[buffer].append(index)
            needs = [(buffer.estimated_bytes, indices) for buffer, indices in users.items()]
            graph = Graph(predecessors(steps), needs, [step.extra for step in steps])
            order = best_order(graph)
            if any(_is_worse_at(scale, graph, users, order) for scale in scales):
                order = list(range(len(steps)))
            if saved := peak(graph, range(len(steps))) - peak(graph, order):
                remarks.did(block.parent, f"reordered a block to save {format_bytes(saved)}")
                orders.append((block, [steps[index].op for index in order]))
            else:
                remarks.kept(
                    max(buffers, key=lambda b: b.estimated_bytes), "no order tried peaks lower"
                )
        for block, ops in orders:
            reorder(rewriter.editor, block, ops)


def _is_worse_at(
    scale: Scale, graph: Graph, users: dict[Buffer, list[int]], order: list[int]
) -> bool:
    scaled = replace(graph, buffers=[(scale.weigh(b), steps) for b, steps in users.items()])
    return peak(scaled, order) > peak(scaled, range(len(order)))


def _is_a_chain(memory: Memory) -> bool:
    """A cheap look for the common case of no choice: each op uses what the one before wrote."""
    others = {a.op for buffer in memory.heap for a in buffer.accesses if a.structured is None}
    others = {op for op in (*others, *memory.calls) if op.kind is not Kind.RETURN}
    if len(others) > 1 or not memory.structured_ops:
        return False
    if any(op.start < memory.structured_ops[-1].op.end for op in others):
        return False
    users = [structured.operands for structured in memory.structured_ops] + [
        op.operands for op in others
    ]
    return all(
        written is not None and written in map(memory.root, operands)
        for written, operands in zip(
            (memory.root(own[-1]) for own in users), users[1:], strict=False
        )
    )
