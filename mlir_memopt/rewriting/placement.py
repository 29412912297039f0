"""Puts allocations, their views and their frees where the lifetime analysis says."""

from collections.abc import Iterable, Sequence

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.analysis.lifetimes import first_and_last
from mlir_memopt.model.records import Block, Op
from mlir_memopt.model.semantics import Kind
from mlir_memopt.rewriting.builder import Builder
from mlir_memopt.rewriting.editor import Editor

_NEARBY = 16


def tighten(editor: Editor, buffers: Iterable[Buffer]) -> list[Buffer]:
    """Allocate just before the first use and free just after the last. Returns those changed."""
    # Looked up first: the search goes by position, which moved ops no longer follow.
    spans = [(buffer, *first_and_last(buffer)) for buffer in buffers]
    changed = []
    for buffer, first, last in spans:
        edits = editor.edits
        if buffer.accesses:
            _erase_unused_views(editor, buffer)
            if not _is_just_before(buffer.op, first):
                sink(editor, buffer, first)
            _free_after(editor, buffer, last)
        else:
            for free in buffer.frees:
                editor.erase(free)
            _erase_unused_views(editor, buffer)
            editor.erase(buffer.op)
        if editor.edits != edits:
            changed.append(buffer)
    return changed


def sink(editor: Editor, buffer: Buffer, first: Op) -> None:
    """Move the allocation and its earlier views down to `first`, its first use."""
    _erase_unused_views(editor, buffer)
    editor.move(buffer.op, before=first)
    for view in buffer.views:
        if view.start < first.start and not view.erased:
            editor.move(view, before=first)


def _erase_unused_views(editor: Editor, buffer: Buffer) -> None:
    pending = list(buffer.views)  # Blocks need not be written in the order in which they run.
    while pending:
        view = pending.pop()
        if not view.erased and not view.result.is_used:
            editor.erase(view)
            source = view.operands[0].op
            if source and source.kind is Kind.VIEW:
                pending.append(source)


def _is_just_before(alloc: Op, first: Op) -> bool:
    """Whether only other set-up ops stand between, so that a second run changes nothing."""
    between = alloc.next
    for _ in range(_NEARBY):
        if between is None or between is first:
            break
        if between.kind not in (Kind.VIEW, Kind.PURE) and not between.is_alloc:
            break
        between = between.next
    return between is first


def _free_after(editor: Editor, buffer: Buffer, last: Op) -> None:
    free = buffer.frees[0] if buffer.frees else None
    if buffer.returned:
        if free:
            editor.erase(free)
        return
    following = last.next
    for _ in range(_NEARBY):
        if following is None or following is free or not following.is_dealloc:
            break
        following = following.next
    assert following is not None
    if free is None:
        Builder(editor, following, buffer.op).dealloc(buffer.value)
    elif following is not free:
        editor.set_operand(free, 0, buffer.value)
        editor.move(free, before=following)


def reorder(editor: Editor, block: Block, ops: Sequence[Op]) -> None:
    """Put the ops of a block in this order. The frees that are left out go to its end."""
    listed, terminator = set(ops), block.terminator
    # Builders use their constants anywhere in the function, so those stay at its top.
    staying = {terminator, *(constant.op for constant in editor.constants.values())}
    for op in [*ops, *(op for op in block.ops if op not in listed)]:
        if op not in staying:
            editor.move(op, before=terminator)
