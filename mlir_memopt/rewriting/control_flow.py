"""Builds ops with regions, and takes them apart."""

from collections.abc import Sequence

from mlir_memopt.bindings import Handle
from mlir_memopt.model.records import Block, Op, Value
from mlir_memopt.rewriting.builder import Builder
from mlir_memopt.rewriting.editor import Editor

_PREDICATES = {"eq": 0, "ne": 1}


def region_op(
    builder: Builder, name: str, operands: Sequence[Value], types: Sequence[Handle], regions: int
) -> Op:
    """An op whose regions are empty until `add_block` fills them."""
    op = builder.editor.create(
        name, operands, types, before=builder.before, origin=builder.origin, regions=regions
    )
    op.regions = [[] for _ in range(regions)]
    return op


def add_block(
    editor: Editor,
    op: Op,
    argument_types: Sequence[Handle],
    terminator: str,
    operands: Sequence[Value | int] = (),
) -> Builder:
    """Give the first empty region of `op` a block. Returns a builder before its terminator.

    A number among the terminator's `operands` stands for that argument of the block.
    """
    ir, location = editor.ir, op.handle.location
    index = list(op.regions).index([])
    locations = [location] * len(argument_types)
    handle = ir.Block.create_at_start(op.handle.regions[index], list(argument_types), locations)
    block = Block(handle, op)
    op.regions[index].append(block)
    for argument in handle.arguments:
        editor.snapshot.record_argument(block, argument)
    values = [block.arguments[v] if isinstance(v, int) else v for v in operands]
    end = ir.Operation.create(
        terminator, [], [v.handle for v in values], loc=location, ip=ir.InsertionPoint(handle)
    )
    block.link(editor.snapshot.record(end.operation, terminator, values), None)
    return Builder(editor, block.terminator, op)


def compare(builder: Builder, predicate: str, left: Value, right: Value) -> Value:
    flag, number = builder.ir.IntegerType.get_signless(1), builder.integer(_PREDICATES[predicate])
    return builder.op("arith.cmpi", [left, right], flag, predicate=number).result


def when(builder: Builder, condition: Value) -> Builder:
    """A builder inside a new `scf.if`."""
    branch = region_op(builder, "scf.if", [condition], [], regions=2)
    return add_block(builder.editor, branch, [], "scf.yield")


def inline(editor: Editor, scope: Op) -> None:
    """Replace an op that runs its one block once by the ops of that block."""
    *body, end = scope.body.ops
    for op in body:
        editor.move(op, before=scope)
    for result, value in zip(scope.results, end.operands, strict=True):
        editor.replace_uses(result, value)
    editor.erase(scope)
