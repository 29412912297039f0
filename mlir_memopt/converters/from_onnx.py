"""Turns an .onnx file into linalg on tensors, with torch-mlir."""

from typing import Any

import onnx
from torch_mlir import ir
from torch_mlir.dialects import torch as torch_dialect
from torch_mlir.extras import onnx_importer

from .large_weights import LARGE_BYTES, LargeWeights
from .protocol import Answer, Request, UnreadableError, batch_note
from .torch_lowering import ops_in, run, write_as_linalg

_OLDEST_OPSET = 17
"""torch-mlir lacks the earlier forms of many ONNX ops."""
_ONNX_TO_TORCH = "torch-onnx-to-torch-backend-pipeline"
_VALUE = "torch.onnx.value"


def convert(request: Request) -> Answer:
    model = _load(request.model)
    answer = Answer(
        [{"name": tensor.name} for tensor in model.graph.input],
        [{"name": tensor.name} for tensor in model.graph.output],
    )
    max_shapes = _settle_sizes(model.graph, request, answer.notes)
    # Each of the next steps copies the model several times.
    taken = _take_weights(model.graph)
    if any(not each.domain and each.version < _OLDEST_OPSET for each in model.opset_import):
        model = onnx.version_converter.convert_version(model, _OLDEST_OPSET)
    model = onnx.shape_inference.infer_shapes(model, data_prop=True)
    weights = LargeWeights()
    write_as_linalg(_import(model, taken, weights), weights, request.output, max_shapes, {})
    return answer


def _take_weights(graph: Any) -> dict[str, bytes]:
    taken = {}
    for tensor in graph.initializer:
        if (
            len(data := tensor.raw_data) >= LARGE_BYTES
            and tensor.data_type != onnx.TensorProto.BOOL
        ):
            taken[tensor.name] = data
            tensor.ClearField("raw_data")
    return taken


def _load(path: str) -> Any:
    try:
        model = onnx.load(path)
    except Exception as error:
        raise UnreadableError(f"ONNX cannot load it: {error}") from None
    if not model.graph.output:
        raise UnreadableError("it holds no ONNX graph")
    # Older files list their weights among the inputs, as defaults that a caller may override.
    weights = {tensor.name for tensor in model.graph.initializer}
    for tensor in [each for each in model.graph.input if each.name in weights]:
        model.graph.input.remove(tensor)
    model.ir_version = max(model.ir_version, 4)
    return model


def _import(model: Any, taken: dict[str, bytes], weights: LargeWeights) -> Any:
    stand_ins = set()

    class Constants(onnx_importer.ContextCache):  # type: ignore[misc]
        def tensor_proto_to_attr(self, tensor: Any) -> Any:
            if tensor.name not in taken or tensor.HasField("raw_data"):
                return super().tensor_proto_to_attr(tensor)
            type = self.tensor_proto_to_builtin_type(tensor)
            stand_ins.add(value := weights.add(memoryview(taken[tensor.name]), type))
            return value

    model.graph.name = "main"
    context = ir.Context()
    torch_dialect.register_dialect(context)
    info = onnx_importer.ModelInfo(model)
    module = info.create_module(context=context)
    define = onnx_importer.NodeImporter.define_function
    define(info.main_graph, module.operation, Constants(context)).import_all()
    # The pass that converts `onnx.Constant` wants its values.
    for op in ops_in(module):
        if _VALUE in op.attributes and op.attributes[_VALUE] in stand_ins:
            with op.location, ir.InsertionPoint(op):
                value = {"value": op.attributes[_VALUE]}
                literal = ir.Operation.create("torch.vtensor.literal", [op.result.type], [], value)
            op.result.replace_all_uses_with(literal.result)
            op.erase()
    run(module, _ONNX_TO_TORCH)
    return module


def _settle_sizes(graph: Any, request: Request, notes: list[str]) -> dict[int, list[int]]:
    """Fix or bound the open sizes of the inputs; one that has a name is settled everywhere.

    Returns the largest shape of each input that keeps an open size, if all of those are bounded.
    """
    shapes = [tensor.type.tensor_type.shape.dim for tensor in graph.input]
    for position, shape in enumerate(shapes):
        for axis, dimension in enumerate(shape):
            if dimension.dim_value <= 0 and not dimension.dim_param:
                dimension.dim_param = f"memopt_{position}_{axis}"

    def by_name(given: dict[str, list[int]]) -> dict[str, int]:
        return {
            dimension.dim_param: size
            for position, shape in enumerate(shapes)
            for dimension, size in zip(shape, given.get(str(position), ()), strict=False)
            if dimension.dim_param
        }

    bounds = by_name(request.max_shapes)
    fixed = {name: 1 for name, bound in bounds.items() if bound == 1} | by_name(request.shapes)
    for position, shape in enumerate(shapes):
        if shape and (name := shape[0].dim_param) and name not in fixed | bounds:
            notes.append(batch_note(position))
            fixed[name] = 1
    for tensor in (*graph.input, *graph.value_info, *graph.output):
        for dimension in tensor.type.tensor_type.shape.dim:
            if dimension.dim_param in fixed:
                dimension.dim_value = fixed[dimension.dim_param]
    return {
        position: [bounds.get(each.dim_param, each.dim_value) for each in shape]
        for position, shape in enumerate(shapes)
        if (names := {each.dim_param for each in shape} - {""}) and names <= bounds.keys()
    }
