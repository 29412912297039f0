"""Edits that cross the boundary of a function: its signature, and the calls to it."""

from collections.abc import Collection, Mapping, Sequence

from mlir_memopt.bindings import Handle
from mlir_memopt.model.records import Function, Op, Value
from mlir_memopt.model.semantics import Kind
from mlir_memopt.rewriting.builder import Builder
from mlir_memopt.rewriting.editor import Editor


def inline_call(editor: Editor, call: Op, callee: Function, is_last: bool) -> list[Op]:
    """Replace a call by the one block of its callee, and return that block's ops.

    The last call takes the ops themselves, and erases the callee.
    """
    copy = callee.op if is_last else editor.clone(callee.op, before=call)
    for argument, operand in zip(copy.body.arguments, call.operands, strict=True):
        editor.replace_uses(argument, operand)
    *body, end = copy.body.ops
    for op in body:
        editor.move(op, before=call)
    for result, value in zip(call.results, end.operands, strict=True):
        editor.replace_uses(result, value)
    editor.erase(call)
    if is_last:
        for op in (copy, end):
            op.erased = True
        copy.handle.erase()
        del callee.scope[callee.name]
    else:
        editor.erase(copy)
    return body


def add_parameter(editor: Editor, type: Handle, marks: Mapping[str, Handle]) -> Value:
    """A new last argument of the edited function, with these attributes."""
    ir, op = editor.ir, editor.function.op
    signature = op.attribute("function_type").value
    earlier = op.attribute("arg_attrs") or [ir.DictAttr.get({})] * len(signature.inputs)
    op.handle.attributes["arg_attrs"] = ir.ArrayAttr.get([*earlier, ir.DictAttr.get(dict(marks))])
    extended = ir.FunctionType.get([*signature.inputs, type], signature.results)
    op.handle.attributes["function_type"] = ir.TypeAttr.get(extended)
    return editor.add_argument(editor.function.entry, type)


def drop_results(editor: Editor, dropped: Collection[int]) -> None:
    """Take results, by number, from the edited function."""
    ir, op = editor.ir, editor.function.op
    signature = op.attribute("function_type").value
    shortened = ir.FunctionType.get(signature.inputs, _without(signature.results, dropped))
    op.handle.attributes["function_type"] = ir.TypeAttr.get(shortened)
    if op.has("res_attrs"):
        kept = _without(op.attribute("res_attrs"), dropped)
        op.handle.attributes["res_attrs"] = ir.ArrayAttr.get(kept)
    for end in (block.terminator for block in op.regions[0]):
        if end.kind is Kind.RETURN:
            Builder(editor, end).op(end.name, _without(end.operands, dropped))
            editor.erase(end)


def replace_mark(editor: Editor, argument: Value, old: str, new: str, value: Handle = None) -> None:
    """Give an argument of the edited function the attribute `new` in place of `old`."""
    ir, attributes = editor.ir, editor.function.op.handle.attributes
    marks = list(attributes["arg_attrs"])
    kept = {entry.name: entry.attr for entry in marks[argument.index] if entry.name != old}
    marks[argument.index] = ir.DictAttr.get(
        kept | {new: ir.UnitAttr.get() if value is None else value}
    )
    attributes["arg_attrs"] = ir.ArrayAttr.get(marks)
    editor.edits += 1


def extend_call(
    editor: Editor, call: Op, added: Sequence[Value], replaced: Mapping[int, Value] | None = None
) -> Op:
    """Rebuild a call with more operands, and without the results that are `replaced`."""
    ir, attributes, replaced = editor.ir, call.attributes, replaced or {}
    if "arg_attrs" in attributes:
        attributes["arg_attrs"] += [ir.DictAttr.get({})] * len(added)
    if "res_attrs" in attributes:
        attributes["res_attrs"] = ir.ArrayAttr.get(_without(attributes["res_attrs"], replaced))
    kept = _without(call.results, replaced)
    types = [result.handle.type for result in kept]
    new = Builder(editor, call).op(call.name, [*call.operands, *added], *types, **attributes)
    for old, value in zip(kept, new.results, strict=True):
        editor.replace_uses(old, value)
    for index, value in replaced.items():
        editor.replace_uses(call.results[index], value)
    editor.erase(call)
    return new


def _without(items: Handle, indices: Collection[int]) -> list[Handle]:
    return [item for index, item in enumerate(items) if index not in indices]
