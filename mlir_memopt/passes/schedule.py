"""`memopt-schedule`: reorder independent ops for a lower peak."""

from collections import defaultdict
from dataclasses import dataclass

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.analysis.dependences import Dependences, predecessors
from mlir_memopt.passes.function_pass import FunctionPass, Remarks
from mlir_memopt.planning.order import Graph, best_order, peak
from mlir_memopt.rewriting.placement import reorder
from mlir_memopt.rewriting.rewriter import Rewriter
from mlir_memopt.units import format_bytes


@dataclass(frozen=True)
class Schedule(FunctionPass):
    """Reorder independent ops for a lower peak."""

    name = "memopt-schedule"

    def rewrite(self, rewriter: Rewriter, remarks: Remarks) -> None:
        memory = rewriter.refresh()
        if len(memory.heap) + len(memory.calls) < 2 or not memory.heap:
            return
        dependences = Dependences(rewriter.program, memory)
        orders = []
        for block, buffers in dependences.local.items():
            if block.opaque or (len(buffers) < 2 and not memory.calls):
                continue
            steps, _ = dependences.steps(block)
            users: dict[Buffer, list[int]] = defaultdict(list)
            for index, step in enumerate(steps):
                for buffer in step.keeps:
                    users[buffer].append(index)
            needs = [(buffer.weight, indices) for buffer, indices in users.items()]
            graph = Graph(predecessors(steps), needs, [step.extra for step in steps])
            order = best_order(graph)
            if saved := peak(graph, range(len(steps))) - peak(graph, order):
                remarks.did(block.parent, f"reordered a block to save {format_bytes(saved)}")
                orders.append((block, [steps[index].op for index in order]))
            else:
                remarks.kept(max(buffers, key=lambda b: b.weight), "no order tried peaks lower")
        for block, ops in orders:
            reorder(rewriter.editor, block, ops)
