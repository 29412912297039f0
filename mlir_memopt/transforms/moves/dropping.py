"""The two ways to drop a copy, transpose or broadcast: read its source, or write its target."""

from collections.abc import Callable

from mlir_memopt.analysis.buffers import Origin
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.analysis.structured import StructuredOp
from mlir_memopt.model.records import Op
from mlir_memopt.model.refusal import Refusal, inapplicable
from mlir_memopt.passes.function_pass import Remarks
from mlir_memopt.rewriting.rewriter import Rewriter
from mlir_memopt.rewriting.shapes import resolve_shapes
from mlir_memopt.transforms.moves.casts import Cast
from mlir_memopt.transforms.moves.producing import Producing
from mlir_memopt.transforms.moves.reading import Reading


def drop_moves(
    rewriter: Rewriter,
    remarks: Remarks,
    selects: Callable[[Memory, StructuredOp], bool],
    keep_packing: bool = False,
) -> None:
    """Read forward, then produce backward, so that a chain of moves takes one sweep of each."""
    memory = rewriter.refresh()
    if not memory.heap or not any(
        selects(memory, structured) for structured in memory.structured_ops
    ):
        return
    resolve_shapes(rewriter)
    refusals: dict[Op, Refusal] = {}
    reading = Reading(rewriter, remarks, keep_packing)
    memory = reading.memory
    for structured in memory.structured_ops:
        if selects(memory, structured) and (why := reading.drop(structured, Cast.of(structured))):
            refusals[structured.op] = why

    producing = Producing(rewriter, remarks, keep_packing)
    memory = producing.memory
    for structured in reversed(memory.structured_ops):
        if not selects(memory, structured):
            continue
        why = (
            producing.drop(structured)
            if structured.is_move
            else inapplicable("it changes the type")
        )
        if why and remarks.wanted:
            source, target = (memory.root(operand) for operand in structured.operands)
            for buffer, reason in ((source, why), (target, refusals.get(structured.op))):
                if buffer and reason and buffer.origin is Origin.HEAP:
                    remarks.kept(buffer, reason)
