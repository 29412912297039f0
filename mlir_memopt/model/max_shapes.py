"""`memopt.max_shape`: the largest shape that an argument may have, or an index's largest value."""

from collections.abc import Mapping, Sequence

from mlir_memopt.bindings import DYNAMIC, Handle, bindings_of
from mlir_memopt.diagnostics import MemoptError
from mlir_memopt.model.locations import read_location

MAX_SHAPE = "memopt.max_shape"


def max_shape(function: Handle, position: int) -> list[int] | None:
    """The bound on an argument of a function op. Raises `MemoptError` if it does not fit."""
    attributes = function.attributes
    marks = attributes["arg_attrs"] if "arg_attrs" in attributes else ()  # noqa: SIM401
    if position >= len(marks) or MAX_SHAPE not in marks[position]:
        return None
    ir, bound = bindings_of(function).ir, marks[position][MAX_SHAPE]
    if not isinstance(bound, ir.DenseI64ArrayAttr):
        problem = f"'{MAX_SHAPE}' is written as in array<i64: 1, 2048>, not {bound}"
        raise MemoptError(problem, read_location(function.location))
    _require_fit(function, position, list(bound))
    return list(bound)


def set_max_shapes(module: Handle, shapes: Mapping[int, int | Sequence[int]]) -> None:
    """Bound arguments, by position, of each public function that the shape fits.

    Raises `MemoptError` if a shape fits none.
    """
    ir, functions = bindings_of(module).ir, list[Handle]()

    def visit(op: Handle) -> Handle:
        if op.name != "func.func":
            return ir.WalkResult.ADVANCE
        is_public = "sym_visibility" not in op.attributes or (
            op.attributes["sym_visibility"].value != "private"
        )
        functions.extend([op] * is_public)
        return ir.WalkResult.SKIP

    module.operation.walk(visit, ir.WalkOrder.PRE_ORDER)
    for position, shape in shapes.items():
        sizes = [*map(int, shape)] if isinstance(shape, Sequence) else [int(shape)]
        misfits = [MemoptError("there is no public function whose arguments could be bounded")]
        for function in functions:
            try:
                set_max_shape(function, position, sizes)
            except MemoptError as misfit:
                misfits.append(misfit)
        if len(misfits) > len(functions):
            raise misfits[-1]


def set_max_shape(function: Handle, position: int, sizes: list[int]) -> None:
    _require_fit(function, position, sizes)
    ir, attributes, context = bindings_of(function).ir, function.attributes, function.context
    count = len(attributes["function_type"].value.inputs)
    marks = [*attributes["arg_attrs"]] if "arg_attrs" in attributes else [()] * count
    entries = [{entry.name: entry.attr for entry in each} for each in marks]
    entries[position][MAX_SHAPE] = ir.DenseI64ArrayAttr.get(sizes, context)
    dictionaries = [ir.DictAttr.get(each, context) for each in entries]
    attributes["arg_attrs"] = ir.ArrayAttr.get(dictionaries, context)


def _require_fit(function: Handle, position: int, sizes: list[int]) -> None:
    ir, name = bindings_of(function).ir, function.attributes["sym_name"].value
    types = function.attributes["function_type"].value.inputs
    if position not in range(len(types)):
        problem = f"@{name} has no argument {position!r}; they are numbered from 0"
        raise MemoptError(problem, read_location(function.location))
    kind, declared = types[position], None
    if isinstance(kind, ir.MemRefType | ir.RankedTensorType):
        declared = kind.shape
    elif isinstance(kind, ir.IndexType):
        declared = [DYNAMIC]
    if (
        declared is None
        or len(declared) != len(sizes)
        or not all(max(fixed, 0) <= n < 2**63 for fixed, n in zip(declared, sizes, strict=True))
    ):
        spelled = "x".join(map(str, sizes))
        problem = f"argument {position} of @{name} is {kind}, which {spelled} cannot bound"
        raise MemoptError(problem, read_location(function.location))
