"""From a planned module to the LLVM dialect, with one visible symbol that C can call."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from mlir import ir

from mlir_memopt.bindings import Handle
from mlir_memopt.deploy import checks
from mlir_memopt.deploy.pointers import memref_at
from mlir_memopt.deploy.ports import Interface
from mlir_memopt.deploy.processors import Processor
from mlir_memopt.deploy.tiling.outlining import outline_nests
from mlir_memopt.deploy.weights import move_weights_out, stated_alignment
from mlir_memopt.diagnostics import MemoptError
from mlir_memopt.execution.lowering import lower_to_loops, refuse_unlowered
from mlir_memopt.execution.preparation import find_function, has_identity_layout
from mlir_memopt.execution.upstream import OpsByName, ops_by_name, run_passes, symbol_name
from mlir_memopt.model.locations import read_location

PLANNED = "memopt.planned"
"""What the entry function is called in the library, where its own name could clash with C's."""

_WEIGHT_ALIGNMENT = 16
_TO_LLVM = (
    "convert-scf-to-cf",
    "convert-complex-to-standard",
    "convert-math-to-llvm",
    "convert-math-to-libm",
    "arith-expand{include-bf16}",
    "convert-to-llvm{dynamic}",  # Only this way does it take the width of an index from the module.
    "reconcile-unrealized-casts",
)


def lower_for_c(
    module: Handle, symbol: str, interface: Interface, processor: Processor, weights: Path
) -> list[str]:
    """Returns the messages of the checks that can fail. `symbol` is the function for C."""
    layouts = outline_nests(module, processor)
    ops = ops_by_name(module)
    _replace_strided_copies(ops)
    least = max(processor.vector_bytes, _WEIGHT_ALIGNMENT)
    alignment = max([least, *map(stated_alignment, ops["memref.global"])])
    offsets = move_weights_out(ops, weights, least, layouts)
    messages = checks.pass_status(module, PLANNED)
    _add_entry_point(module, symbol, interface, processor)
    lower_to_loops(module, threads=False)
    run_passes(module, *_TO_LLVM)
    refuse_unlowered(module)

    ops = ops_by_name(module)
    checks.return_early(ops)
    for op in ops["llvm.func"]:
        # Without this, ARM objects need the unwinder of the C++ library.
        op.attributes["no_unwind"] = ir.UnitAttr.get()
        if len(op.regions[0].blocks) and symbol_name(op) != symbol:
            op.attributes["linkage"] = ir.Attribute.parse("#llvm.linkage<internal>")
    for op in ops["llvm.mlir.global"]:
        if symbol_name(op) in offsets:
            op.attributes["dso_local"] = ir.UnitAttr.get()
        elif "value" in op.attributes or len(op.regions[0].blocks):
            op.attributes["linkage"] = ir.Attribute.parse("#llvm.linkage<internal>")
    lines = _including(weights, offsets, alignment, processor)
    module.operation.attributes["llvm.module_asm"] = ir.ArrayAttr.get(
        [ir.StringAttr.get(line) for line in lines]
    )
    return messages


def _replace_strided_copies(ops: OpsByName) -> None:
    """Upstream would call its run-time library for them."""
    for op in ops["memref.copy"]:
        source, target = op.operands
        if not all(each.type.has_rank for each in (source, target)):
            raise MemoptError("cannot compile a copy of unknown rank", read_location(op.location))
        if not all(has_identity_layout(each.type) for each in (source, target)):
            with op.location, ir.InsertionPoint(op):
                segments = {"operandSegmentSizes": ir.DenseI32ArrayAttr.get([1, 1])}
                copy = ir.Operation.create("linalg.copy", [], [source, target], segments, regions=1)
                body = copy.regions[0].blocks.append(*[source.type.element_type] * 2)
                with ir.InsertionPoint(body):
                    ir.Operation.create("linalg.yield", [], [body.arguments[0]])
            op.erase()


def _including(
    weights: Path, offsets: Mapping[str, int], alignment: int, processor: Processor
) -> list[str]:
    """Assembly that defines each weight as a local symbol."""
    is_mach_o = "apple" in processor.triple
    section, prefix = ("__TEXT,__const", "_") if is_mach_o else (".rodata", "")
    return [
        f".pushsection {section}",
        f".balign {alignment}",
        f'memopt.weights: .incbin "{weights.name}"',
        *(f".set {prefix}{name}, memopt.weights + {at}" for name, at in offsets.items()),
        ".popsection",
    ]


def _add_entry_point(
    module: Handle, symbol: str, interface: Interface, processor: Processor
) -> None:
    planned = find_function(module, PLANNED)
    *types, arena, status = map(str, planned.attributes["function_type"].value.inputs)
    given = {tensor.argument: tensor for tensor in interface.parameters}
    parameters = [
        f"%{tensor.role}: {tensor.element if tensor.by_value else '!llvm.ptr'}"
        for tensor in interface.parameters
    ]
    lines, operands = [], []
    for position, type in enumerate([*types, arena]):
        operands.append(f"%argument{position}")
        if position == len(types):
            lines += _dense_memref(operands[-1], "%arena", "i8", [interface.arena_bytes], processor)
        elif (tensor := given.get(position)) is None:  # The function finds it in the arena.
            lines.append(f"{operands[-1]} = ub.poison : {type}")
        elif tensor.by_value:
            operands[-1] = f"%{tensor.role}"
        else:
            pointer = f"%{tensor.role}"
            lines += _dense_memref(operands[-1], pointer, tensor.element, tensor.shape, processor)
    body = "\n".join(lines)
    text = f"""
      func.func private @{PLANNED}({", ".join([*types, arena, status])})
      func.func @{symbol}({", ".join([*parameters, "%arena: !llvm.ptr"])}) -> i32 {{
        {body}
        %success = arith.constant 0 : i32
        %status = memref.alloca() : {status}
        memref.store %success, %status[] : {status}
        func.call @{PLANNED}({", ".join(operands)}, %status)
          : ({", ".join([*types, arena, status])}) -> ()
        %code = memref.load %status[] : {status}
        return %code : i32
      }}"""
    source = ir.Module.parse(text)
    module.body.append(find_function(source, symbol))


def _dense_memref(
    name: str, pointer: str, element: str, shape: Sequence[int], processor: Processor
) -> list[str]:
    type = ir.MemRefType.get(list(shape), ir.Type.parse(element))
    strides = type.get_strides_and_offset()[0]
    return [
        *memref_at(f"{name}.base", pointer, element, processor),
        f"{name} = memref.reinterpret_cast {name}.base to offset: [0], sizes: {list(shape)},"
        f" strides: {strides} : memref<{element}> to {type}",
    ]
