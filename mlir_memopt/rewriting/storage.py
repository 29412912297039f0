"""Replaces allocations by views of untyped bytes."""

from collections.abc import Sequence

from mlir_memopt.analysis.buffers import ARENA, Buffer
from mlir_memopt.bindings import Handle
from mlir_memopt.model.records import Op, Value
from mlir_memopt.model.sizes import Size
from mlir_memopt.model.types import MALLOC_ALIGNMENT
from mlir_memopt.rewriting.builder import Builder
from mlir_memopt.rewriting.editor import Editor
from mlir_memopt.rewriting.placement import sink


def allocate_bytes(
    builder: Builder, size: Size, guests: Sequence[Buffer], mark: Handle = None
) -> Value:
    """Storage in the memory space of `guests`, as aligned as the strictest of them."""
    alignment = max(guest.alignment for guest in guests)
    if alignment == MALLOC_ALIGNMENT and not any(guest.padding for guest in guests):
        alignment = 0
    storage = builder.alloc(
        guests[0].type, [size], alignment, builder.ir.IntegerType.get_signless(8)
    )
    if mark is not None and storage.op:
        storage.op.handle.attributes[ARENA] = mark
    return storage


def arena_mark(builder: Builder, lower_bound: int | None) -> Handle:
    """The attribute that tells the report to show views of a storage as buffers of their own."""
    facts = {} if lower_bound is None else {"lower_bound": builder.integer(lower_bound)}
    return builder.ir.DictAttr.get(facts)


def lodge(editor: Editor, guest: Buffer, first_use: Op, storage: Value, offset: Size) -> None:
    """Turn an allocation into a view of `storage`, which must be defined by `first_use`."""
    if guest.views:
        sink(editor, guest, first_use)
    builder = Builder(editor, guest.op if guest.views else first_use, guest.op)
    view = builder.byte_view(storage, offset, guest.value, guest.op.operands)
    for free in guest.frees:
        editor.erase(free)
    editor.replace_uses(guest.value, view)
    editor.erase(guest.op)
