"""Emits the lock-free forms of an atomic region.

Where hardware has no instruction for the update, as for `%m[%i] *= %x`, it is retried:

    %first = memref.load %m[%i]
    scf.while (%expected = %first) {
      %new = arith.muli %expected, %x
      %seen = memref.generic_atomic_rmw %m[%i] { %new if it still holds %expected }
      scf.condition(%seen != %expected) %seen
    }
"""

from collections.abc import Sequence

from mlir_memopt.bindings import Handle
from mlir_memopt.model.records import Op, Value
from mlir_memopt.rewriting.builder import Builder
from mlir_memopt.rewriting.control_flow import add_block, compare, region_op
from mlir_memopt.rewriting.editor import Editor
from mlir_memopt.transforms.atomics.forms import SUBTRACTIONS, Swap, Update
from mlir_memopt.transforms.atomics.races import LOADS, Touch


class Atomics:
    """Builds `memref.atomic_rmw`."""

    def __init__(self) -> None:
        self._kinds: dict[str, Handle] = {}

    def rmw(self, builder: Builder, kind: str, value: Value, address: Sequence[Value]) -> Value:
        """The element's old value."""
        type = value.handle.type
        if kind not in self._kinds:  # Parsed, since the kinds' numbers differ between versions.
            text = f"""func.func @f(%v: {type}, %m: memref<{type}>) {{
                memref.atomic_rmw {kind} %v, %m[] : ({type}, memref<{type}>) -> {type}
                return }}"""
            module = builder.ir.Module.parse(text)
            sample = module.body.operations[0].regions[0].blocks[0].operations[0]
            self._kinds[kind] = sample.attributes["kind"]
        return builder.op(
            "memref.atomic_rmw", [value, *address], type, kind=self._kinds[kind]
        ).result

    def update(self, editor: Editor, update: Update) -> None:
        store, load, combine = update
        builder, value = Builder(editor, store.op), store.op.operands[0]
        if load and combine:
            value = next(operand for operand in combine.operands if operand is not load.op.result)
            value = _negated(builder, value) if combine.name in SUBTRACTIONS else value
        memref = store.memref
        if memref.type.element.text == "index":
            memref = _as_integers(builder, memref)
        value = _reinterpreted(builder, value, memref.type.element.handle)
        old = self.rmw(builder, update.kind, value, [memref, *indices_of(builder, store)])
        if load and combine and not update.is_unobserved:
            editor.replace_uses(load.op.result, _reinterpreted(builder, old, _type(load.op.result)))
            editor.move(combine, before=store.op)
        editor.erase(store.op)
        for op in (combine, load and load.op):
            if op and not op.result.is_used:
                editor.erase(op)


def swap(editor: Editor, form: Swap) -> None:
    """Run the section on the value last seen, and retry if another thread has changed it since."""
    section, element = form.section, form.element
    for op in form.setup:
        editor.move(op, before=section.first)
    moved = set(form.setup)
    body = [op for op in section.ops if op not in moved]
    inside = {op for step in body for op in step.walk()}
    leaving = [r for op in body for r in op.results if not inside.issuperset(r.users)]

    builder = Builder(editor, section.first, section.region.op)
    address = [_as_integers(builder, element.memref), *indices_of(builder, element)]
    word, type = address[0].type.element.handle, element.memref.type.element.handle
    guess = builder.op("memref.load", address, word).result
    types = [word, *map(_type, leaving)]
    loop = region_op(builder, "scf.while", [guess], types, regions=2)
    for value, result in zip(leaving, loop.results[1:], strict=True):
        for user in (user for user in value.users if user not in inside):
            for index in (i for i, operand in enumerate(user.operands) if operand is value):
                editor.set_operand(user, index, result)

    # The first two operands of the condition are placeholders until the swap is built.
    attempt = add_block(editor, loop, [word], "scf.condition", [0, 0, *leaving])
    add_block(editor, loop, types, "scf.yield", [0])
    expected = loop.body.arguments[0]
    old = _reinterpreted(attempt, expected, type)
    for op in body:
        editor.move(op, before=attempt.before)
    new = _in_registers(editor, body, {touch.op for touch in section.region.touches}, old)
    seen = _compare_and_swap(attempt, address, expected, _reinterpreted(attempt, new, word))
    editor.set_operand(attempt.before, 0, compare(attempt, "ne", seen, expected))
    editor.set_operand(attempt.before, 1, seen)


def indices_of(builder: Builder, touch: Touch) -> list[Value]:
    operands, ir = touch.address[1:], builder.ir
    if not touch.op.name.startswith("affine."):
        return operands
    whole = touch.op.attribute("map").value
    maps = (ir.AffineMap.get(whole.n_dims, whole.n_symbols, [index]) for index in whole.results)
    return [
        builder.op("affine.apply", operands, ir.IndexType.get(), map=ir.AffineMapAttr.get(m)).result
        for m in maps
    ]


def _compare_and_swap(builder: Builder, address: list[Value], expected: Value, new: Value) -> Value:
    """Returns the old value. Upstream lowers only a body of one block, so that is one select."""
    word = _type(expected)
    op = region_op(builder, "memref.generic_atomic_rmw", address, [word], regions=1)
    body = add_block(builder.editor, op, [word], "memref.atomic_yield", [0])
    current = op.body.arguments[0]
    chosen = body.op("arith.select", [compare(body, "eq", current, expected), new, current], word)
    builder.editor.set_operand(body.before, 0, chosen.result)
    return op.result


def _in_registers(editor: Editor, ops: Sequence[Op], touched: set[Op], current: Value) -> Value:
    """Replace the loads and stores of one element by its value. Returns the last value."""
    for op in ops:
        if op in touched:
            if op.name in LOADS:
                editor.replace_uses(op.result, current)
            else:
                current = op.operands[0]
            editor.erase(op)
        elif op.regions and not touched.isdisjoint(op.walk()):
            current = _through_if(editor, op, touched, current)
    return current


def _through_if(editor: Editor, old: Op, touched: set[Op], current: Value) -> Value:
    types = [*map(_type, old.results), _type(current)]
    new = region_op(Builder(editor, old), "scf.if", old.operands, types, regions=2)
    for blocks in old.regions:
        last = _in_registers(editor, blocks[0].ops, touched, current) if blocks else current
        yielded = [*(blocks[0].terminator.operands if blocks else ()), last]
        end = add_block(editor, new, [], "scf.yield", yielded).before
        for op in blocks[0].ops[:-1] if blocks else ():
            editor.move(op, before=end)
    for result, replacement in zip(old.results, new.results, strict=False):
        editor.replace_uses(result, replacement)
    editor.erase(old)
    return new.results[-1]


def _as_integers(builder: Builder, memref: Value) -> Value:
    """Only integers can be swapped, and no memref op changes the element type of any view.

    Both types lower to the same descriptor, so `reconcile-unrealized-casts` removes this cast.
    """
    ir, old = builder.ir, memref.type
    word = ir.IntegerType.get_signless(8 * (old.element.bytes or 0))
    if word == old.element.handle:
        return memref
    type = ir.MemRefType.get(old.handle.shape, word, old.handle.layout, old.handle.memory_space)
    return builder.op("builtin.unrealized_conversion_cast", [memref], type).result


def _reinterpreted(builder: Builder, value: Value, type: Handle) -> Value:
    if _type(value) == type:
        return value
    is_index = builder.ir.IndexType.get() in (type, _type(value))
    return builder.op("arith.index_cast" if is_index else "arith.bitcast", [value], type).result


def _negated(builder: Builder, value: Value) -> Value:
    ir, type = builder.ir, _type(value)
    if isinstance(type, ir.FloatType):
        return builder.op("arith.negf", [value], type).result
    zero = builder.op("arith.constant", [], type, value=ir.IntegerAttr.get(type, 0)).result
    return builder.arithmetic("subi", zero, value)


def _type(value: Value) -> Handle:
    return value.handle.type
