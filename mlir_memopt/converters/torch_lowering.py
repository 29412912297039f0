"""From torch-mlir's own dialect to a file of linalg on tensors."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from torch_mlir import ir
from torch_mlir.passmanager import PassManager

from .large_weights import LargeWeights

TORCH_TO_LINALG = "torch-backend-to-linalg-on-tensors-backend-pipeline"
_TM_TENSOR_TO_LOOPS = "func.func(tm-tensor-bufferize,tm-tensor-to-loops)"


def write_as_linalg(
    module: Any,
    weights: LargeWeights,
    path: str,
    max_shapes: Mapping[int, Sequence[int]],
    state: Mapping[int, int],
) -> None:
    """`state` gives, by the position of an input, the result that replaces it."""
    run(module, TORCH_TO_LINALG)
    with module.context:
        _mark_arguments(ir.SymbolTable(module.operation)["main"], max_shapes, state)
    write_as_loops(module, path)
    with Path(path).open("ab") as file:
        weights.write(file)


def write_as_loops(module: Any, path: str) -> None:
    """Write a module whose only ops of torch-mlir's own are those of `tm_tensor`."""
    if any(op.name.startswith("tm_tensor.") for op in ops_in(module)):
        run(module, _TM_TENSOR_TO_LOOPS)
        # Each is the one tensor of a buffer that the pass has just allocated.
        for op in ops_in(module):
            if op.name == "bufferization.to_tensor":
                for promise in ("restrict", "writable"):
                    op.attributes[promise] = ir.UnitAttr.get(module.context)
    # Only the generic form is read alike by every version of MLIR.
    with Path(path).open("wb") as file:
        module.operation.print(
            file=file, binary=True, print_generic_op_form=True, enable_debug_info=True
        )


def run(module: Any, pipeline: str) -> None:
    PassManager.parse(f"builtin.module({pipeline})", module.context).run(module.operation)


def _mark_arguments(
    function: Any, max_shapes: Mapping[int, Sequence[int]], state: Mapping[int, int]
) -> None:
    marks: list[dict[str, Any]] = [{} for _ in function.regions[0].blocks[0].arguments]
    for position, shape in max_shapes.items():
        marks[position]["memopt.max_shape"] = ir.DenseI64ArrayAttr.get(list(shape))
    for position, number in state.items():
        marks[position]["memopt.donate"] = ir.Attribute.parse(f"{number} : i64")
    function.attributes["arg_attrs"] = ir.ArrayAttr.get([*map(ir.DictAttr.get, marks)])


def ops_in(module: Any) -> list[Any]:
    ops: list[Any] = []

    def visit(op: Any) -> Any:
        ops.append(op)
        return ir.WalkResult.ADVANCE

    module.operation.walk(visit)
    return ops
