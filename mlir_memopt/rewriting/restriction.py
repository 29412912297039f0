"""Repeats a structured op for a part of its iterations."""

from collections.abc import Mapping

from mlir_memopt.analysis.indexed import IndexedOp, Part
from mlir_memopt.analysis.structured import StructuredOp
from mlir_memopt.model.records import Op, Value
from mlir_memopt.model.sizes import Size, Symbol, variable
from mlir_memopt.rewriting.rewriter import Rewriter


def clone_part(rewriter: Rewriter, op: IndexedOp, part: Part, views: Mapping[int, Value]) -> None:
    """Put before `op` a clone that runs `part`, which `op.can_run` must allow.

    `views` replace operands by number. The others become views of what they were.
    """
    original = op.structured
    operands = dict(views)
    for _, number, _, indexing in op.operands:
        layout = indexing.within(part)
        if number not in views and layout != indexing.layout:
            base = rewriter.memory.base(original.operands[number])
            operands[number] = rewriter.view(base, layout, original.op)
    clone = rewriter.clone_structured(original, original.op)
    for number, view in operands.items():
        rewriter.set_structured_operand(clone, number, view)
    for loop, iterations in part.items():
        if original.body.reads_indices:
            shift_indices(rewriter, clone.op, loop, iterations.start, iterations.step)
        if clone.tiles and loop in clone.tiles:
            shorten_tile_loop(rewriter, clone, loop, len(iterations))


def shift_indices(rewriter: Rewriter, op: Op, loop: int, start: Size, step: int = 1) -> None:
    """Make each `linalg.index` of the loop count from `start` by `step`."""
    if (start, step) == (0, 1):
        return
    editor = rewriter.editor
    for index in [inner for inner in op.walk() if inner.name == "linalg.index"]:
        if index.attribute("dim").value == loop and index.next:
            own = editor.clone(index, before=index).result
            shifted = rewriter.builder(index).index(variable(Symbol(own.id)) * step + start)
            editor.replace_uses(index.result, shifted)
            editor.erase(index)


def shorten_tile_loop(rewriter: Rewriter, tiled: StructuredOp, loop: int, count: int) -> None:
    """Stop the loop over tiles after `count` iterations of the op's own loop."""
    assert tiled.tiles is not None
    tile = tiled.tiles[loop]
    builder, upper = rewriter.builder(tile.loop), count // tile.size * tile.step
    if tile.loop.name == "scf.for":
        bound, type = builder.index(upper), tile.loop.operands[1].handle.type
        if bound.handle.type != type:
            bound = builder.op("arith.index_cast", [bound], type).result
        rewriter.editor.set_operand(tile.loop, 1, bound)
    else:
        uppers = list(tile.loop.attribute("staticUpperBound"))
        uppers[tile.position] = upper
        tile.loop.handle.attributes["staticUpperBound"] = builder.static(uppers)
