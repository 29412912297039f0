"""Replaces the workgroup buffers of a kernel by views of one arena."""

from collections.abc import Sequence

from mlir_memopt.analysis.buffers import ARENA, Buffer
from mlir_memopt.bindings import Handle
from mlir_memopt.model.gpu import ATTRIBUTION_ATTRIBUTES, attribution_attributes
from mlir_memopt.model.records import Op, Value
from mlir_memopt.rewriting.builder import Builder
from mlir_memopt.rewriting.editor import Editor
from mlir_memopt.rewriting.storage import arena_mark
from mlir_memopt.solvers.offsets import Placement

_ALIGN = "llvm.align"


def alignment_of(buffer: Buffer) -> int:
    attributes = {} if buffer.value.op else attribution_attributes(buffer.op)[buffer.value]
    return max(buffer.alignment, getattr(attributes.get(_ALIGN), "value", 1))


def slack(kernel: Op, buffers: Sequence[Buffer]) -> int:
    """Spare bytes to align the arena at run time: a `gpu.launch` attribution has no alignment."""
    is_attribution = any(buffer.value.op is None for buffer in buffers)
    return (
        max(map(alignment_of, buffers)) - 1 if is_attribution and kernel.name == "gpu.launch" else 0
    )


def pack(editor: Editor, kernel: Op, buffers: Sequence[Buffer], plan: Placement) -> None:
    """The arena is an attribution if one of the buffers is, and an allocation otherwise."""
    assert kernel.body.first is not None
    top, byte = Builder(editor, kernel.body.first, kernel), editor.ir.IntegerType.get_signless(8)
    alignment, spare = max(map(alignment_of, buffers)), slack(kernel, buffers)
    attributions = [buffer.value for buffer in buffers if buffer.value.op is None]
    # Taken now: one attribution is about to become the arena.
    users = {buffer: buffer.value.users for buffer in buffers}
    types = {buffer: buffer.type.handle for buffer in buffers}
    exact, padded = (
        top.memref_type(buffers[0].type, [plan.size + n], element=byte) for n in (0, spare)
    )
    mark = arena_mark(top, plan.lower_bound)

    if attributions:
        arena = attributions[0]
        arena.handle.set_type(padded)
        arena.memref = editor.snapshot.types.memref(padded)
        arena = _aligned(top, arena, alignment, exact) if spare else arena
    else:
        arena = top.op(
            buffers[0].op.name,
            [],
            exact,
            alignment=top.integer(alignment),
            operandSegmentSizes=top.segments(0, 0),
            **{ARENA: mark},
        ).result
        if any(buffer.frees for buffer in buffers) and buffers[0].op.name == "memref.alloc":
            Builder(editor, kernel.body.terminator, kernel).dealloc(arena)

    for buffer, offset in zip(buffers, plan.offsets, strict=True):
        builder = Builder(editor, buffer.op) if buffer.value.op else top
        sizes = buffer.op.operands if buffer.value.op else ()
        operands = [arena, _constant(builder, offset), *sizes]
        view = builder.op("memref.view", operands, types[buffer]).result
        assert view.op is not None
        view.op.handle.location = buffer.value.handle.location
        for user in users[buffer]:
            for index in (i for i, operand in enumerate(user.operands) if operand is buffer.value):
                editor.set_operand(user, index, view)
    for buffer in buffers:
        for op in filter(None, (*buffer.frees, buffer.value.op)):
            editor.erase(op)
    if attributions:
        erase_attributions(editor, kernel, attributions[1:])
        marks = {attributions[0]: {_ALIGN: top.integer(alignment), ARENA: mark}}
        _describe_attributions(editor, kernel, attribution_attributes(kernel) | marks)


def _aligned(builder: Builder, storage: Value, alignment: int, type: Handle) -> Value:
    index = builder.ir.IndexType.get()
    address = builder.op("memref.extract_aligned_pointer_as_index", [storage], index).result
    negated = builder.arithmetic("subi", _constant(builder, 0), address)
    gap = builder.arithmetic("andi", negated, _constant(builder, alignment - 1))
    return builder.op("memref.view", [storage, gap], type).result


def _constant(builder: Builder, number: int) -> Value:
    """In the kernel: outlining would turn a constant of the host into an argument."""
    index = builder.ir.IndexType.get()
    return builder.op(
        "arith.constant", [], index, value=builder.ir.IntegerAttr.get(index, number)
    ).result


def erase_attributions(editor: Editor, kernel: Op, unused: Sequence[Value]) -> None:
    body, erased = kernel.body, set(unused)
    remaining = {v: marks for v, marks in attribution_attributes(kernel).items() if v not in erased}
    for value in sorted(erased, key=lambda value: -value.index):
        body.handle.erase_argument(value.index)
    body.arguments = [value for value in body.arguments if value not in erased]
    for index, value in enumerate(body.arguments):
        value.index = index
    editor.edits += 1
    _describe_attributions(editor, kernel, remaining)


def _describe_attributions(
    editor: Editor, kernel: Op, attributions: dict[Value, dict[str, Handle]]
) -> None:
    ir, attributes = editor.ir, kernel.handle.attributes
    count = ir.IntegerAttr.get(ir.IntegerType.get_signless(64), len(attributions))
    attributes["workgroup_attributions"] = count
    if kernel.name == "gpu.func":
        marks = [ir.DictAttr.get(entries) for entries in attributions.values()]
        attributes[ATTRIBUTION_ATTRIBUTES] = ir.ArrayAttr.get(marks)
