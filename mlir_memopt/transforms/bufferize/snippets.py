"""Replaces an op by a few others, which are written as text."""

from collections.abc import Iterable, Sequence

from mlir_memopt.bindings import DYNAMIC, Handle, bindings_of


def replace_by_text(op: Handle, lines: Sequence[str]) -> None:
    """The lines call the op's operands `%arg0`, `%arg1` and so on, and its result `%result`."""
    ir, operands, type = bindings_of(op).ir, list(op.operands), op.result.type
    parameters = commas(f"%arg{number}: {value.type}" for number, value in enumerate(operands))
    text = [f"func.func @f({parameters}) -> {type} {{", *lines, f"return %result : {type}", "}"]
    module = ir.Module.parse("\n".join(text), op.context)
    block = module.body.operations[0].regions[0].blocks[0]
    *body, end = (each.operation for each in block.operations)

    def relocate(inner: Handle) -> Handle:
        inner.location = op.location
        return ir.WalkResult.ADVANCE

    for each in body:
        each.walk(relocate)
        each.move_before(op)
    for argument, operand in zip(block.arguments, operands, strict=True):
        argument.replace_all_uses_with(operand)
    op.result.replace_all_uses_with(end.operands[0])
    end.erase()
    op.erase()


def tensor_type(shape: Iterable[int], element: Handle) -> str:
    return f"tensor<{''.join('?x' if n == DYNAMIC else f'{n}x' for n in shape)}{element}>"


def commas(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))
