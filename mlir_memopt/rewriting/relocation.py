"""Edits that keep the memory analysis true, for passes that make many without a `refresh`."""

from collections.abc import Sequence

from mlir_memopt.analysis.buffers import Access, Buffer
from mlir_memopt.analysis.layouts import StridedLayout
from mlir_memopt.model.records import Op
from mlir_memopt.rewriting.rewriter import Rewriter


def relocate(
    rewriter: Rewriter,
    accesses: Sequence[Access],
    layouts: Sequence[StridedLayout],
    old: Access,
    new: Access,
) -> None:
    """Point `accesses` at the other operand of a copy. The caller then erases the copy."""
    memory = rewriter.memory
    memory.forget([old, *accesses])
    if new.buffer.pinned is None:
        rewriter.align(new.buffer, old.buffer.stated_alignment)
    base = memory.base(new.value)
    for access, layout in zip(accesses, layouts, strict=True):
        memory.follow(access, new.buffer, base, rewriter.redirect(access, base, layout))


def hoist_allocation(rewriter: Rewriter, buffer: Buffer, before: Op) -> None:
    rewriter.editor.move(buffer.op, before=before)
    buffer.op.start = buffer.op.end = before.start - 1


def hoist_write(rewriter: Rewriter, write: Access, before: Op) -> None:
    """Move up an op whose only access is `write`."""
    rewriter.editor.move(write.op, before=before)
    rewriter.memory.move_earlier(write, before.start)
