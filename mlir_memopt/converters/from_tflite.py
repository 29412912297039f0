"""The child process that turns a .tflite file into TOSA."""

import json
import re
import struct
import sys
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

_UINT8 = 3  # Of the schema's `TensorType`.


class _DamagedError(Exception):
    pass


def _convert(request: dict[str, Any]) -> dict[str, Any]:
    import tflite
    import tosa_converter_for_tflite as converter

    data = bytearray(Path(request["model"]).read_bytes())
    try:
        if data[4:8] != b"TFL3":
            raise _DamagedError("it is no TensorFlow Lite model")
        graph = tflite.Model.GetRootAs(data).Subgraphs(0)
        inputs = [graph.Tensors(graph.Inputs(i)) for i in range(graph.InputsLength())]
        outputs = [graph.Tensors(graph.Outputs(i)) for i in range(graph.OutputsLength())]
        answer: dict[str, Any] = {
            "inputs": [*map(_annotation, inputs)],
            "outputs": [*map(_annotation, outputs)],
            "notes": _fix_shapes(inputs, request["shapes"]),
        }
        if answer["notes"] and not request["shapes"]:
            _close_batches(graph)
    except (struct.error, IndexError, TypeError, ValueError):
        raise _DamagedError("the file is damaged or cut short") from None

    with NamedTemporaryFile(suffix=".tflite") as fixed:
        fixed.write(data)
        fixed.flush()
        converter.tflite_flatbuffer_to_tosa_mlir(
            fixed.name,
            request["output"],
            converter.TosaConverterOutputFormat.Text,
            converter.TosaConverterDebugInfo.Enable,
        )
    output = Path(request["output"])
    text = output.read_text(errors="replace")
    left = re.findall(r'= "?(tfl?\.\w+)', text) + re.findall(r'operator_name = "(.*?)"', text)
    if left:
        return {"failure": f"it has no TOSA for {', '.join(sorted(set(left)))}"}
    output.write_text(text.replace(fixed.name, re.sub(r'["\\\n]', "_", request["model"])))
    return answer


def _fix_shapes(inputs: list[Any], given: dict[str, list[int]]) -> list[str]:
    """Close the open sizes of the inputs, in the file's own bytes. Returns notes."""
    notes = []
    for position, tensor in enumerate(inputs):
        if not tensor.ShapeSignatureLength():
            continue
        signature = tensor.ShapeSignatureAsNumpy()
        shape = given.get(str(position))
        if shape is not None and len(shape) == len(signature):
            signature[signature < 0] = [n for n, s in zip(shape, signature, strict=True) if s < 0]
        elif signature[0] < 0 and (signature[1:] >= 0).all():
            notes.append(f"the batch of input {position} has no bound, and is taken as 1")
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


def _main() -> None:
    request = json.loads(sys.argv[1])
    try:
        answer = _convert(request)
    except ModuleNotFoundError as error:
        answer = {"missing": error.name}
    except _DamagedError as error:
        answer = {"refusal": str(error)}
    except Exception as error:
        answer = {"failure": str(error)}
    Path(request["answer"]).write_text(json.dumps(answer))


if __name__ == "__main__":
    _main()
