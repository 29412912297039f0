"""Frees buffers of the ops that only need their shapes."""

from mlir_memopt.rewriting.rewriter import Rewriter


def resolve_shapes(rewriter: Rewriter) -> None:
    """Replace each `memref.dim` and `memref.reshape` of a relocatable buffer whose sizes are known.

    They would hold the buffer, and a reshape cannot be pointed elsewhere: it names later contents.
    """
    memory = rewriter.memory
    for op in memory.function.ops:
        if op.name not in ("memref.dim", "memref.reshape"):
            continue
        buffer = memory.root(op.operands[0])
        if buffer is None or buffer.unrelocatable:
            continue
        if op.name == "memref.dim":
            rewriter.resolve_size(op)
        elif layout := memory.layouts.of(op.result):
            view = rewriter.view(buffer.value, layout, op, op.result.type)
            rewriter.editor.replace_uses(op.result, view)
            memory.add_view(view, buffer, buffer.value)
