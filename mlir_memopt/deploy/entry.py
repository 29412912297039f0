"""Chooses the function to compile, and settles the shapes and the owners of its arguments."""

from collections.abc import Mapping, Sequence

from mlir import ir

from mlir_memopt.analysis.buffers import DONATE
from mlir_memopt.analysis.donation import replaced_arguments
from mlir_memopt.bindings import DYNAMIC, Handle
from mlir_memopt.diagnostics import Diagnostic, MemoptError
from mlir_memopt.execution.preparation import defined_functions, find_function
from mlir_memopt.execution.signature import argument_attributes
from mlir_memopt.execution.upstream import ops_by_name, run_passes, symbol_name
from mlir_memopt.model.capture import Emit
from mlir_memopt.model.locations import read_location

Shapes = Mapping[int, Sequence[int]]
"""By the position of an argument."""


def choose_entry(module: Handle, wanted: str | None) -> str:
    """The name of the function that the library runs: `wanted`, @main, or the only public one."""
    if wanted is not None:
        return symbol_name(find_function(module, wanted))
    public = [symbol_name(op) for op in defined_functions(module) if _is_public(op)]
    if "main" in public:
        return "main"
    if not public:
        raise MemoptError("the module defines no public function to compile")
    if public[1:]:
        names = ", ".join(f"@{name}" for name in public)
        raise MemoptError(f"the module has several public functions; name one of {names}")
    return public[0]


def _is_public(function: Handle) -> bool:
    attributes = function.attributes
    return "sym_visibility" not in attributes or attributes["sym_visibility"].value == "public"


def fix_shapes(module: Handle, name: str, given: Shapes, emit: Emit) -> None:
    """Give the arguments the shapes in `given`, and a batch of 1 where that is left open."""
    function = find_function(module, name)
    arguments = list(function.regions[0].blocks[0].arguments)
    if beyond := [position for position in given if position >= len(arguments)]:
        raise MemoptError(f"there is no input {beyond[0]}: @{name} takes {len(arguments)}")
    old = [argument.type for argument in arguments]
    new = [_fixed(function, position, given, emit) for position in range(len(arguments))]
    has_tosa = any(op_name.startswith("tosa.") for op_name in ops_by_name(function))
    if new == old and not has_tosa:
        return
    for argument, type in zip(arguments, new, strict=True):
        if type != argument.type:
            _refine(argument, type, with_cast=not has_tosa)
    results = function.attributes["function_type"].value.results
    function.attributes["function_type"] = ir.TypeAttr.get(ir.FunctionType.get(new, results))
    run_passes(module, "func.func(tosa-infer-shapes)" if has_tosa else "canonicalize")
    _refine_results(find_function(module, name))


def _fixed(function: Handle, position: int, given: Shapes, emit: Emit) -> Handle:
    type = function.regions[0].blocks[0].arguments[position].type
    location = read_location(function.location)
    is_shaped = isinstance(type, ir.RankedTensorType | ir.MemRefType)
    declared = list(type.shape) if is_shaped else []
    shape = list(given.get(position, declared))
    if len(shape) != len(declared) or any(
        old not in (DYNAMIC, new) for old, new in zip(declared, shape, strict=True)
    ):
        text = "x".join(map(str, shape))
        raise MemoptError(f"'{text}' is not a shape for input {position}, of type {type}", location)
    if DYNAMIC in shape[1:]:
        example = "x".join("1" if size == DYNAMIC else str(size) for size in shape)
        advice = Diagnostic("note", f"give its shape, as in --shape {position}={example}")
        message = f"input {position}, of type {type}, has a size with no bound"
        raise MemoptError(message, location, (advice,))
    if DYNAMIC in shape:
        shape[0] = 1
        emit(Diagnostic("note", f"the batch of input {position} has no bound, and is taken as 1"))
    if shape == declared:
        return type
    if isinstance(type, ir.MemRefType):
        return ir.MemRefType.get(shape, type.element_type, type.layout, type.memory_space)
    return ir.RankedTensorType.get(shape, type.element_type, type.encoding)


def _refine(argument: Handle, type: Handle, with_cast: bool) -> None:
    old = argument.type
    argument.set_type(type)
    if with_cast:
        name = "memref.cast" if isinstance(type, ir.MemRefType) else "tensor.cast"
        with argument.location, ir.InsertionPoint.at_block_begin(argument.owner):
            cast = ir.Operation.create(name, [old], [argument])
        argument.replace_all_uses_except(cast.result, cast.operation)


def _refine_results(function: Handle) -> None:
    """Drop the casts that only make a result as vague as the signature was."""
    returns = ops_by_name(function)["func.return"]
    if len(returns) != 1:
        return
    operands = returns[0].operands
    for index, value in enumerate(list(operands)):
        if isinstance(value, ir.OpResult) and value.owner.operation.name == "tensor.cast":
            source: Handle = value.owner.operands[0]
            if source.type.has_static_shape:
                operands[index] = source
    inputs = function.attributes["function_type"].value.inputs
    refined = ir.FunctionType.get(inputs, [value.type for value in operands])
    function.attributes["function_type"] = ir.TypeAttr.get(refined)


def mark_arguments(function: Handle, in_arena: bool) -> list[int]:
    """Tell the passes what they may overwrite. Returns the arguments that the user donated."""
    donated, marks = [], []
    results = {position: number for number, position in replaced_arguments(function).items()}
    for position, type in enumerate(function.attributes["function_type"].value.inputs):
        attributes = argument_attributes(function, position)
        if position in results:  # Named, so that no input that is donated below takes its result.
            attributes[DONATE] = ir.IntegerAttr.get(
                ir.IntegerType.get_signless(64), results[position]
            )
        if DONATE in attributes:
            donated.append(position)
        elif isinstance(type, ir.RankedTensorType) and in_arena:
            attributes[DONATE] = ir.UnitAttr.get()
        elif isinstance(type, ir.RankedTensorType):
            attributes["bufferization.writable"] = ir.BoolAttr.get(False)
        if isinstance(type, ir.RankedTensorType | ir.MemRefType):
            attributes["llvm.noalias"] = ir.UnitAttr.get()
        marks.append(ir.DictAttr.get(attributes))
    function.attributes["arg_attrs"] = ir.ArrayAttr.get(marks)
    return donated
