"""Makes a function check the promises of `memopt.max_shape`, on which its rewrites may rely."""

from collections.abc import Iterator

from mlir_memopt.model.max_shapes import MAX_SHAPE, max_shape
from mlir_memopt.model.records import Function, Value
from mlir_memopt.model.sizes import Size, Symbol, variable
from mlir_memopt.rewriting.builder import Builder
from mlir_memopt.rewriting.editor import Editor
from mlir_memopt.rewriting.rewriter import Rewriter

_EQUAL, _UNSIGNED_AT_MOST = 0, 7
"""The predicates `eq` and `ule` of `arith.cmpi`. The second fails for a negative number too."""


def check_max_shapes(rewriter: Rewriter) -> None:
    """One `cf.assert` for each bounded size, before all else. A second call adds none."""
    function = rewriter.function
    if not (checks := [*_checks(function)]):
        return
    present = {op.attribute("msg").value for op in function.entry.ops if op.name == "cf.assert"}
    builder = at_entry(rewriter.editor)
    for size, bound, message in checks:
        if message not in present:
            assert_at_most(builder, size, bound, message)
    rewriter.finish_as_placed()


def at_entry(editor: Editor) -> Builder:
    """Before every op but the constants that builders share, which it moves to the top."""
    shared = {constant.op: None for constant in editor.constants.values() if constant.op}
    ops = editor.function.entry.ops
    count, first = next((count, op) for count, op in enumerate(ops) if op not in shared)
    leading = set(ops[:count])
    for constant in [op for op in shared if op not in leading]:
        editor.move(constant, before=first)
    return Builder(editor, first, editor.function.op)


def assert_at_most(builder: Builder, size: Size, bound: Size, message: str) -> None:
    _assert(builder, _UNSIGNED_AT_MOST, [builder.index(size), builder.index(bound)], message)


def assert_equal(builder: Builder, left: Value, right: Value, message: str) -> None:
    _assert(builder, _EQUAL, [left, right], message)


def _assert(builder: Builder, comparison: int, operands: list[Value], message: str) -> None:
    ir, predicate = builder.ir, builder.integer(comparison)
    holds = builder.op("arith.cmpi", operands, ir.IntegerType.get_signless(1), predicate=predicate)
    builder.op("cf.assert", [holds.result], msg=ir.StringAttr.get(message))


def _checks(function: Function) -> Iterator[tuple[Size, int, str]]:
    if function.op.name != "func.func" or not function.op.has("arg_attrs"):
        return
    for argument in function.arguments:
        name = f"argument {argument.index} of @{function.name}"
        for dimension, bound in enumerate(max_shape(function.op.handle, argument.index) or ()):
            past = f"is past its {MAX_SHAPE} of {bound}"
            if argument.memref and (argument.type.shape or ())[dimension] is None:
                size = variable(Symbol(argument.id, "size", dimension))
                yield size, bound, f"size {dimension} of {name} {past}"
            elif str(argument.handle.type) == "index":
                yield variable(Symbol(argument.id)), bound, f"{name} is negative or {past}"
