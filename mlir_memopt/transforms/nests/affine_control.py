"""Turns the loops and guards that slicing made into affine ones, for a program without scf."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from mlir_memopt.analysis.scalars import Scalars
from mlir_memopt.model.records import Op, Value
from mlir_memopt.model.sizes import Size
from mlir_memopt.rewriting.builder import Builder
from mlir_memopt.rewriting.control_flow import add_block, region_op
from mlir_memopt.rewriting.editor import Editor
from mlir_memopt.transforms.nests.affine_values import AffineInputs, NotAffine
from mlir_memopt.transforms.nests.attributes import Attributes
from mlir_memopt.transforms.nests.indices import ORDERS
from mlir_memopt.transforms.nests.nest_writer import NestWriter

_UNSIGNED_LESS = 6


def make_affine(editor: Editor, attributes: Attributes, ops: Sequence[Op]) -> list[Op | None]:
    """Convert those of `ops` that can be, outermost first. Returns ops that may now be unused."""
    abandoned: list[Op | None] = []
    for op in ops:
        if op.name not in ("scf.for", "scf.if") or op.results or any(op.regions[1:]):
            continue
        scalars = Scalars(editor.snapshot)  # A fresh one: the loops around have new variables.
        with suppress(NotAffine):
            if op.name == "scf.for":
                inside = _affine_for(NestWriter(editor, scalars, attributes), editor, scalars, op)
            else:
                inside = _affine_if(editor, scalars, op)
            for inner in op.body.ops[:-1]:
                editor.move(inner, before=inside.before)
            editor.erase(op)
            abandoned += [operand.op for operand in op.operands]
    return abandoned


def _affine_for(writer: NestWriter, editor: Editor, scalars: Scalars, loop: Op) -> Builder:
    lower, upper, step = map(scalars.value, loop.operands)
    if not isinstance(step, int):
        raise NotAffine
    inside = writer.affine_for(Builder(editor, loop), lower, upper, step)
    editor.replace_uses(loop.body.arguments[0], inside.before.block.arguments[0])
    return inside


def _affine_if(editor: Editor, scalars: Scalars, guard: Op) -> Builder:
    inputs = AffineInputs(editor, scalars, guard)
    sizes = _not_negative(scalars, guard.operands[0])
    condition = inputs.set([each for size in sizes for each in inputs.spell_minimum(size)])
    op = region_op(Builder(editor, guard), "affine.if", inputs.operands(), [], regions=2)
    editor.set_attributes(op, {"condition": condition})
    return add_block(editor, op, [], "affine.yield")


def _not_negative(scalars: Scalars, flag: Value) -> Iterator[Size]:
    """Sizes of which none is negative just where the flag is true."""
    op = flag.op
    if op and op.name == "arith.andi":
        for operand in op.operands:
            yield from _not_negative(scalars, operand)
        return
    if not (op and op.name == "arith.cmpi"):
        raise NotAffine
    predicate, (left, right) = op.attribute("predicate").value, map(scalars.value, op.operands)
    if predicate == _UNSIGNED_LESS and isinstance(right, int) and right >= 0:
        yield from (left, right - left - 1)
    elif predicate in ORDERS:
        yield from ((left - right) * sign + shift for sign, shift in ORDERS[predicate])
    else:
        raise NotAffine
