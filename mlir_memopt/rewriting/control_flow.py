"""Builds ops with regions, and takes them apart."""

from collections.abc import Collection, Sequence

from mlir_memopt.bindings import Handle
from mlir_memopt.model.records import Block, Op, Value
from mlir_memopt.rewriting.builder import Builder
from mlir_memopt.rewriting.editor import Editor

_PREDICATES = {"eq": 0, "ne": 1, "slt": 2, "sge": 5, "ult": 6}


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


def inline(editor: Editor, scope: Op, block: Block | None = None) -> None:
    """Replace an op by the ops of the block that it runs once: `block`, or its first."""
    *body, end = (block or scope.body).ops
    for op in body:
        editor.move(op, before=scope)
    for result, value in zip(scope.results, end.operands, strict=True):
        editor.replace_uses(result, value)
    editor.erase(scope)


def drop_forwarded(
    editor: Editor, op: Op, operands: Collection[tuple[Op, int]], targets: Collection[Value]
) -> None:
    """Rebuild a loop or a branch without some of the values that it forwards.

    `operands` belong to it and its terminators. `targets` are unused results and block arguments.
    """

    def rebuilt(old: Op, results: Sequence[Value]) -> Op:
        kept = [value for index, value in enumerate(old.operands) if (old, index) not in operands]
        attributes = old.attributes
        if old.name == "affine.for":
            *bounds, _ = attributes["operandSegmentSizes"]
            attributes["operandSegmentSizes"] = Builder(editor, old).segments(*bounds, len(results))
        types = [result.handle.type for result in results]
        return editor.create(
            old.name, kept, types, attributes, before=old, origin=old, regions=len(old.regions)
        )

    blocks = [block for region in op.regions for block in region]
    for end in (block.terminator for block in blocks):
        rebuilt(end, ())
        editor.erase(end)
    results = [result for result in op.results if result not in targets]
    new = rebuilt(op, results)
    editor.move_regions(op, new)
    for result, replacement in zip(results, new.results, strict=True):
        editor.replace_uses(result, replacement)
    editor.erase(op)
    for block in blocks:
        editor.erase_arguments(block, targets)
