"""The two ways to drop a copy, transpose or broadcast: read its source, or write its target."""

from collections.abc import Callable

from mlir_memopt.analysis.buffers import Origin
from mlir_memopt.analysis.kernels import Kernel
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.model.records import Op
from mlir_memopt.passes.function_pass import Remarks
from mlir_memopt.passes.moves.producing import Producing
from mlir_memopt.passes.moves.reading import Reading
from mlir_memopt.rewriting.casts import Cast
from mlir_memopt.rewriting.rewriter import Rewriter
from mlir_memopt.rewriting.shapes import resolve_shapes


def drop_moves(
    rewriter: Rewriter,
    remarks: Remarks,
    selects: Callable[[Memory, Kernel], bool],
    keep_packing: bool = False,
) -> None:
    """Read forward, then produce backward, so that a chain of moves takes one sweep of each."""
    memory = rewriter.refresh()
    if not memory.heap or not any(selects(memory, kernel) for kernel in memory.kernels):
        return
    resolve_shapes(rewriter)
    refusals: dict[Op, str] = {}
    reading = Reading(rewriter, remarks, keep_packing)
    memory = reading.memory
    for kernel in memory.kernels:
        if selects(memory, kernel) and (why := reading.drop(kernel, Cast.of(kernel))):
            refusals[kernel.op] = why

    producing = Producing(rewriter, remarks, keep_packing)
    memory = producing.memory
    for kernel in reversed(memory.kernels):
        if not selects(memory, kernel):
            continue
        why = producing.drop(kernel) if kernel.is_move else "it changes the type"
        if why and remarks.wanted:
            source, target = (memory.root(operand) for operand in kernel.operands)
            for buffer, reason in ((source, why), (target, refusals.get(kernel.op))):
                if buffer and reason and buffer.origin is Origin.HEAP:
                    remarks.kept(buffer, reason)
