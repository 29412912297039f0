"""The child process that turns an .onnx or .pt2 file into linalg on tensors, with torch-mlir."""

import json
import re
import sys
import zipfile
from pathlib import Path
from typing import Any

_OLDEST_OPSET = 17
"""torch-mlir lacks the earlier forms of many ONNX ops."""
_ONNX_TO_TORCH = "torch-onnx-to-torch-backend-pipeline"
_TORCH_TO_LINALG = "torch-backend-to-linalg-on-tensors-backend-pipeline"
_TM_TENSOR_TO_LOOPS = "func.func(tm-tensor-bufferize,tm-tensor-to-loops)"


class _UnreadableError(Exception):
    pass


def _import_pt2(request: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    import torch
    from torch_mlir import fx

    if not zipfile.is_zipfile(request["model"]):
        raise _UnreadableError("it is no archive from torch.export.save")
    program = torch.export.load(request["model"])
    module = fx.export_and_import(program, output_type="torch")
    inputs = [{"name": str(name)} for name in program.graph_signature.user_inputs]
    return module, {"inputs": inputs, "outputs": [], "notes": []}


def _import_onnx(request: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    import onnx
    from torch_mlir import ir
    from torch_mlir.dialects import torch as dialect
    from torch_mlir.extras import onnx_importer

    try:
        model = onnx.load(request["model"])
    except Exception as error:
        raise _UnreadableError(f"ONNX cannot load it: {error}") from None
    if not model.graph.output:
        raise _UnreadableError("it holds no ONNX graph")
    # Older files list their weights among the inputs, as defaults that a caller may override.
    weights = {tensor.name for tensor in model.graph.initializer}
    for tensor in [each for each in model.graph.input if each.name in weights]:
        model.graph.input.remove(tensor)
    model.ir_version = max(model.ir_version, 4)
    answer = {
        "inputs": [{"name": tensor.name} for tensor in model.graph.input],
        "outputs": [{"name": tensor.name} for tensor in model.graph.output],
        "notes": _close_sizes(model.graph, request["shapes"]),
    }
    if any(not each.domain and each.version < _OLDEST_OPSET for each in model.opset_import):
        model = onnx.version_converter.convert_version(model, _OLDEST_OPSET)
    model = onnx.shape_inference.infer_shapes(model, data_prop=True)
    model.graph.name = "main"

    context = ir.Context()
    dialect.register_dialect(context)
    info = onnx_importer.ModelInfo(model)
    module = info.create_module(context=context)
    onnx_importer.NodeImporter.define_function(info.main_graph, module.operation).import_all()
    _run(module, _ONNX_TO_TORCH)
    return module, answer


def _close_sizes(graph: Any, given: dict[str, list[int]]) -> list[str]:
    """Fix the open sizes of the inputs; one that has a name is fixed everywhere. Returns notes."""
    notes, named = [], {}
    shapes = [tensor.type.tensor_type.shape.dim for tensor in graph.input]

    def close(dimension: Any, size: int) -> None:
        if dimension.dim_value <= 0:
            named[dimension.dim_param] = dimension.dim_value = size

    for position, shape in enumerate(shapes):
        for dimension, size in zip(shape, given.get(str(position), ()), strict=False):
            close(dimension, size)
    for position, shape in enumerate(shapes):
        if shape and shape[0].dim_value <= 0 and (shape[0].dim_param or None) not in named:
            notes.append(f"the batch of input {position} has no bound, and is taken as 1")
            close(shape[0], 1)
    for tensor in (*graph.input, *graph.value_info, *graph.output):
        for dimension in tensor.type.tensor_type.shape.dim:
            if dimension.dim_param and dimension.dim_param in named:
                dimension.dim_value = named[dimension.dim_param]
    return notes


def _lower(module: Any) -> None:
    from torch_mlir import ir

    _run(module, _TORCH_TO_LINALG)
    if any(op.name.startswith("tm_tensor.") for op in _ops_in(module)):
        _run(module, _TM_TENSOR_TO_LOOPS)
        # Each is the one tensor of a buffer that the pass has just allocated.
        for op in _ops_in(module):
            if op.name == "bufferization.to_tensor":
                for promise in ("restrict", "writable"):
                    op.attributes[promise] = ir.UnitAttr.get(module.context)


def _ops_in(module: Any) -> list[Any]:
    from torch_mlir import ir

    ops: list[Any] = []
    module.operation.walk(lambda op: ops.append(op) or ir.WalkResult.ADVANCE)  # type: ignore[func-returns-value]
    return ops


def _run(module: Any, pipeline: str) -> None:
    from torch_mlir.passmanager import PassManager

    PassManager.parse(f"builtin.module({pipeline})", module.context).run(module.operation)


def _gist(error: Exception) -> str:
    """The first complaint, without the IR that follows it."""
    text = str(error).strip() or type(error).__name__
    if lacking := re.search(r'torch\.operator"?[^\n]*?"((?:onnx|torch)\.[\w.]+)"', text):
        return f"it lacks the op {lacking[1]}, or this form of it"
    lines = text.splitlines()
    return next((line.partition("error: ")[2] for line in lines if "error: " in line), lines[0])[
        :500
    ]


def _main() -> None:
    request = json.loads(sys.argv[1])
    is_onnx = request["model"].lower().endswith(".onnx")
    try:
        module, answer = (_import_onnx if is_onnx else _import_pt2)(request)
        _lower(module)
        # Only the generic form is read alike by every version of MLIR.
        with Path(request["output"]).open("wb") as file:
            module.operation.print(
                file=file, binary=True, print_generic_op_form=True, enable_debug_info=True
            )
    except ModuleNotFoundError as error:
        answer = {"missing": error.name}
    except _UnreadableError as error:
        answer = {"refusal": str(error)}
    except Exception as error:
        answer = {"failure": _gist(error)}
    Path(request["answer"]).write_text(json.dumps(answer))


if __name__ == "__main__":
    _main()
