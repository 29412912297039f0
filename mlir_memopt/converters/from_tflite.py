"""Turns a .tflite file into TOSA."""

import re
import struct
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import tflite
import tosa_converter_for_tflite as converter

from .protocol import Answer, Request, UnreadableError, batch_note

_UINT8 = 3  # Of the schema's `TensorType`.


def convert(request: Request) -> Answer:
    data = bytearray(Path(request.model).read_bytes())
    try:
        if data[4:8] != b"TFL3":
            raise UnreadableError("it is no TensorFlow Lite model")
        graph = tflite.Model.GetRootAs(data).Subgraphs(0)
        inputs = [graph.Tensors(graph.Inputs(i)) for i in range(graph.InputsLength())]
        outputs = [graph.Tensors(graph.Outputs(i)) for i in range(graph.OutputsLength())]
        notes = _fix_shapes(inputs, request)
        answer = Answer([*map(_annotation, inputs)], [*map(_annotation, outputs)], notes)
        if notes and not request.shapes and not request.max_shapes:
            _close_batches(graph)
    except (struct.error, IndexError, TypeError, ValueError):
        raise UnreadableError("the file is damaged or cut short") from None

    with NamedTemporaryFile(suffix=".tflite") as fixed:
        fixed.write(data)
        fixed.flush()
        converter.tflite_flatbuffer_to_tosa_mlir(
            fixed.name,
            request.output,
            converter.TosaConverterOutputFormat.Text,
            converter.TosaConverterDebugInfo.Enable,
        )
    output = Path(request.output)
    text = output.read_text(errors="replace")
    left = re.findall(r'= "?(tfl?\.\w+)', text) + re.findall(r'operator_name = "(.*?)"', text)
    if left:
        raise NotImplementedError(f"it has no TOSA for {', '.join(sorted(set(left)))}")
    output.write_text(text.replace(fixed.name, re.sub(r'["\\\n]', "_", request.model)))
    return answer


def _fix_shapes(inputs: list[Any], request: Request) -> list[str]:
    """Close the open sizes of the inputs, in the file's own bytes. Returns notes."""
    notes = []
    for position, tensor in enumerate(inputs):
        if not tensor.ShapeSignatureLength() or str(position) in request.max_shapes:
            continue
        signature = tensor.ShapeSignatureAsNumpy()
        shape = request.shapes.get(str(position))
        if shape is not None and len(shape) == len(signature):
            signature[signature < 0] = [n for n, s in zip(shape, signature, strict=True) if s < 0]
        elif signature[0] < 0 and (signature[1:] >= 0).all():
            notes.append(batch_note(position))
            signature[0] = 1
    return notes


def _close_batches(graph: Any) -> None:
    """The shape that is saved beside each signature is that for a batch of 1."""
    for tensor in map(graph.Tensors, range(graph.TensorsLength())):
        if tensor.ShapeSignatureLength() == tensor.ShapeLength() > 0:
            signature = tensor.ShapeSignatureAsNumpy()
            if signature[0] < 0 and (signature[1:] >= 0).all():
                signature[0] = tensor.Shape(0)


def _annotation(tensor: Any) -> dict[str, Any]:
    annotation: dict[str, Any] = {"name": (tensor.Name() or b"").decode(errors="replace")}
    if tensor.Type() == _UINT8:
        annotation["element"] = "ui8"
    quantization = tensor.Quantization()
    if quantization and quantization.ScaleLength() == quantization.ZeroPointLength() == 1:
        annotation |= {"scale": quantization.Scale(0), "zero_point": quantization.ZeroPoint(0)}
    return annotation
