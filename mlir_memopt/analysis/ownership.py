"""Decides which allocations a pass may retime or replace, and words the reason where not."""

from collections.abc import Collection, Mapping

from mlir_memopt.analysis.buffers import Access, Buffer, Origin, position_of
from mlir_memopt.analysis.layouts import StridedLayouts
from mlir_memopt.analysis.scalars import Scalars
from mlir_memopt.model.records import Block, Op, Value
from mlir_memopt.model.semantics import ESCAPE, UPDATE, Kind
from mlir_memopt.model.sizes import symbols_of, terms_of

SPANS_BLOCKS = "it is used in more than one block"
HELD_BY_CALLEE = "a function that it is passed to may use it until it is freed"
"""Such a buffer keeps its lifetime and its contents, but its storage may be part of an arena."""
ADDRESS_SPACE = 2**48
"""Leaving larger buffers alone keeps the offsets in an arena far from overflowing an index."""
_NOT_ON_THE_HEAP = {
    Origin.STACK: "it is on the stack",
    Origin.GLOBAL: "it is a global",
    Origin.ARGUMENT: "it belongs to the caller",
    Origin.WORKGROUP: "the threads of a workgroup share it",
    Origin.UNKNOWN: "its origin is unknown",
}


def find_shared(buffers: list[Buffer], fences: list[Op]) -> set[Buffer]:
    """The buffers that another thread may change while one thread's ops run.

    Without a fence to order them, the iterations of a parallel loop cannot communicate, so its
    buffers need no such care. A task's use of a buffer is made to last until it is awaited.
    """
    shared: set[Buffer] = set()
    if not any(op.block.concurrent or op.kind is Kind.TASK for op in fences):
        return shared
    for buffer in buffers:
        outside = buffer.home.concurrent
        tasks: dict[Op, None] = {}
        for access in buffer.accesses:
            block: Block | None = access.op.block.concurrent
            while block and block is not outside:
                shared.add(buffer)
                if block.parent.kind is Kind.TASK:
                    tasks[block.parent] = None
                block = block.parent.block.concurrent
        for task in tasks:
            _hold_until_awaited(buffer, task)
        if tasks:
            buffer.accesses.sort(key=position_of)
    return shared


def _hold_until_awaited(buffer: Buffer, task: Op) -> None:
    waits = [
        user
        for result in task.results
        for user in result.users
        if user.name == "async.await" and user.block is task.block
    ]
    if not waits:
        buffer.escape = buffer.escape or task
        return
    wait = min(waits, key=lambda op: op.start)
    buffer.accesses.append(Access(buffer, wait, -1, buffer.value, UPDATE, None))


def classify(
    buffer: Buffer,
    roots: Mapping[Value, tuple[Buffer, ...]],
    layouts: StridedLayouts,
    scalars: Scalars,
    freed_spaces: Collection[str],
) -> None:
    """Set `returned`, `pinned` and `unrelocatable`."""
    is_held = _is_held_until_freed(buffer)
    escapes = buffer.escape and not is_held and f"it escapes through '{buffer.escape.name}'"
    pinned = _NOT_ON_THE_HEAP.get(buffer.origin) or escapes or _why_unusual(buffer)
    unrelocatable = "other threads use it" if buffer.may_alias else None
    if buffer.type.space not in freed_spaces:  # Each new allocation would be held for good.
        unrelocatable = unrelocatable or "nothing is ever freed in its memory space"
    root, home = buffer.value, buffer.home
    for access in buffer.accesses:
        op, value = access.op, access.value
        if access.structured is None:
            if op.kind is Kind.RETURN:
                buffer.returned = op
                if len(roots[value]) > 1:
                    pinned = pinned or "it is returned on some paths only"
            elif op.kind is Kind.YIELD and op.block is home:
                leaves = "it is carried out of its region"
                pinned = pinned or (SPANS_BLOCKS if op.successors else leaves)
            renames = op.semantics.aliases and op.name != "memref.reshape"
            if renames or op.kind in (Kind.YIELD, Kind.LOOP):
                unrelocatable = unrelocatable or f"it gets another name through '{op.name}'"
            elif op.name == "memref.dim" and not isinstance(scalars.value(op.operands[1]), int):
                # Of a new view, that size would be no valid affine symbol.
                unrelocatable = unrelocatable or "one of its sizes is chosen at run time"
        if value is not root and layouts.of(value) is None:
            unrelocatable = (
                unrelocatable or "it is used through a view whose elements are not known"
            )
    for free in buffer.frees:
        if not pinned and free.is_dealloc and layouts.of(free.operands[0]) is None:
            unrelocatable = (
                unrelocatable or "it is freed through a view whose elements are not known"
            )
    accesses = buffer.accesses
    if accesses and not (home.contains(accesses[0].op) and home.contains(accesses[-1].op)):
        pinned = pinned or SPANS_BLOCKS
    if buffer.origin is Origin.HEAP:
        freed = _why_freed_unusually(buffer, roots)
        pinned = freed if freed and pinned in (None, SPANS_BLOCKS) else pinned
    buffer.pinned = pinned = pinned or (HELD_BY_CALLEE if is_held else None)
    buffer.unrelocatable = pinned or unrelocatable


def match_releases(heap: list[Buffer]) -> None:
    """Set `release`. A free or return that may be of several buffers counts for the latest one.

    So the generations that a loop hands on, or the buffers that the arms of a branch yield, are
    not all counted to the end.
    """
    taken: set[tuple[Op, int]] = set()
    for buffer in reversed(heap):
        if not buffer.pinned:
            buffer.release = buffer.returned or (buffer.frees[0] if buffer.frees else None)
            continue
        ends = [(free, 0) for free in buffer.frees]
        ends += [(a.op, a.operand) for a in buffer.accesses if a.op.kind is Kind.RETURN]
        if open_ends := [end for end in ends if end not in taken and end[0].end > buffer.op.end]:
            taken.add(end := max(open_ends, key=lambda end: end[0].end))
            buffer.release = end[0]
        elif ends:
            buffer.release = buffer.home.last


def _is_held_until_freed(buffer: Buffer) -> bool:
    """Whether it escapes only into calls, and its own block frees it.

        %t = memref.alloc()
        func.call @external(%t)     // May keep the address for a later call, but not past the free.
        memref.dealloc %t

    An unknown op is another matter: it may need an allocation of its own, as a driver does.
    """
    if buffer.escape is None or buffer.escape.kind is not Kind.CALL:
        return False
    return [free.block for free in buffer.frees] == [buffer.home] and all(
        access.op.kind is Kind.CALL for access in buffer.accesses if access.use & ESCAPE
    )


def _why_unusual(buffer: Buffer) -> str | None:
    op, memref = buffer.op, buffer.type
    if not op.is_alloc:
        return f"it is made by '{op.name}'"
    if op.block.opaque:
        return f"it is inside '{op.block.opaque.name}', whose meaning is unknown"
    if not memref.has_identity_layout:
        return "it has a layout of its own"
    if buffer.bytes is None:
        return f"the size of '{memref.element.text}' is not known"
    if max(buffer.alignment, *terms_of(buffer.bytes).values(), 0) >= ADDRESS_SPACE:
        return "it is larger than any machine can allocate"
    if any(symbol.value_id == buffer.value.id for symbol in symbols_of(buffer.bytes)):
        return "its size is negative, so it is never made"
    return None


def _why_freed_unusually(buffer: Buffer, roots: Mapping[Value, tuple[Buffer, ...]]) -> str | None:
    for free in buffer.frees:
        if not free.is_dealloc:
            return f"it is freed by '{free.name}'"
        if len(roots[free.operands[0]]) > 1:
            return "a free of it may be a free of another buffer"
        if free.operands[0].type.space != buffer.type.space:
            return "it is freed through a cast to another memory space"
    for free in buffer.frees:
        if free.block is not buffer.home:
            nested = buffer.home.contains(free)
            return "it is freed inside a nested region" if nested else SPANS_BLOCKS
    if len(buffer.frees) > 1:
        return "it is freed more than once"
    return None
