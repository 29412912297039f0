"""The function that C calls. It makes memrefs of its pointers, and calls the planned function."""

from collections.abc import Iterator, Sequence

from mlir import ir

from mlir_memopt.bindings import DYNAMIC, Handle
from mlir_memopt.deploy.ports import Interface, Tensor
from mlir_memopt.deploy.processors import Processor
from mlir_memopt.execution.preparation import find_function

PLANNED = "memopt.planned"
"""What the entry function is called in the library, where its own name could clash with C's."""

_PASSED_AS_BITS = ("f16", "bf16")


def add_c_function(module: Handle, symbol: str, interface: Interface, processor: Processor) -> None:
    *types, arena, status = find_function(module, PLANNED).attributes["function_type"].value.inputs
    given = {tensor.argument: tensor for tensor in interface.parameters}
    lines, operands = [*_memref("%workspace", "%arena", arena, [], processor)], []
    for position, type in enumerate(types):
        name, tensor = f"%argument{position}", given.get(position)
        if tensor is None:  # The function finds it in the arena.
            lines.append(f"{name} = ub.poison : {type}")
        elif not tensor.by_value:
            sizes = [f"%{size.role}" for size in tensor.sizes.values()]
            lines += _memref(name, f"%{tensor.role}", type, sizes, processor)
        elif tensor.element in _PASSED_AS_BITS:
            lines.append(f"{name} = arith.bitcast %{tensor.role} : i16 to {type}")
        else:
            name = f"%{tensor.role}"
        operands.append(name)
    parameters = [f"%{tensor.role}: {_passed_as(tensor)}" for tensor in interface.parameters]
    body, signature = "\n".join(lines), ", ".join(map(str, [*types, arena, status]))
    text = f"""
      func.func private @{PLANNED}({signature})
      func.func @{symbol}({", ".join([*parameters, "%arena: !llvm.ptr"])}) -> i32 {{
        {body}
        %success = arith.constant 0 : i32
        %status = memref.alloca() : {status}
        memref.store %success, %status[] : {status}
        func.call @{PLANNED}({", ".join([*operands, "%workspace"])}, %status) : ({signature}) -> ()
        %code = memref.load %status[] : {status}
        return %code : i32
      }}"""
    source = ir.Module.parse(text)
    module.body.append(find_function(source, symbol))


def _passed_as(tensor: Tensor) -> str:
    if not tensor.by_value:
        return "!llvm.ptr"
    return "i16" if tensor.element in _PASSED_AS_BITS else tensor.element


def _memref(
    name: str, pointer: str, type: Handle, open_sizes: Sequence[str], processor: Processor
) -> Iterator[str]:
    """IR that defines `name` as a dense memref at `pointer`, for which upstream has no op."""
    descriptor = f"!llvm.struct<(ptr, ptr, i{processor.pointer_bits})>"
    base = ir.MemRefType.get([], type.element_type, None, type.memory_space)
    yield f"{name}.zero = llvm.mlir.zero : {descriptor}"
    yield f"{name}.fields = llvm.insertvalue {pointer}, {name}.zero[1] : {descriptor}"
    yield f"{name}.base = builtin.unrealized_conversion_cast {name}.fields : {descriptor} to {base}"

    remaining, sizes, strides = list(open_sizes), list[str](), list[str]()
    yield f"{name}.stride{type.rank} = arith.constant 1 : index"
    for at, stride in reversed([*enumerate(type.get_strides_and_offset()[0])]):
        size, inner = f"{name}.size{at}", f"{name}.stride{at + 1}"
        if type.is_dynamic_dim(at):
            sizes.insert(0, size := remaining.pop())
        else:
            sizes.insert(0, str(type.shape[at]))
            yield f"{size} = arith.constant {type.shape[at]} : index"
        strides.insert(0, inner if stride == DYNAMIC else str(stride))
        yield f"{name}.stride{at} = arith.muli {inner}, {size} : index"
    yield (
        f"{name} = memref.reinterpret_cast {name}.base to offset: [0], sizes: [{', '.join(sizes)}],"
        f" strides: [{', '.join(strides)}] : {base} to {type}"
    )
