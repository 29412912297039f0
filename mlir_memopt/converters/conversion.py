"""Runs a converter, and puts its failure into words."""

import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from mlir_memopt.diagnostics import Diagnostic, MemoptError

TORCH_PYTHON = "MEMOPT_TORCH_PYTHON"
"""May name the interpreter of another environment, which has torch and torch-mlir."""
_LINES_QUOTED = 6

Shapes = Mapping[int, Sequence[int]]
"""By the position of an input."""


class _Format(NamedTuple):
    module: str
    extra: str
    converter: str
    cure: str
    """For a model that the converter cannot take."""


_FORMATS = {
    ".tflite": _Format(
        "from_tflite",
        "tflite",
        "tosa-converter-for-tflite",
        "convert the model again with TFLite's built-in ops only, or cut it off before that op",
    ),
    ".onnx": _Format(
        "from_onnx",
        "torch",
        "torch-mlir",
        "export the model again without that op, or as a .pt2 file; a fixed --shape often helps",
    ),
    ".pt2": _Format(
        "from_pt2",
        "torch",
        "torch-mlir",
        "write that op in terms of others, or decompose it, and export the model again",
    ),
}
_TM_TENSOR = _Format("from_tm_tensor", "torch", "torch-mlir", "use the torch-mlir that wrote it")


@dataclass(frozen=True)
class Annotation:
    """What a model's file says of an input or output, and its MLIR does not."""

    name: str = ""
    element: str | None = None
    scale: float | None = None
    zero_point: int | None = None


@dataclass(frozen=True)
class Conversion:
    inputs: tuple[Annotation, ...] = ()
    outputs: tuple[Annotation, ...] = ()


def needs_conversion(path: str) -> bool:
    return Path(path).suffix.lower() in _FORMATS


def has_torch_mlir() -> bool:
    return bool(os.environ.get(TORCH_PYTHON) or find_spec("torch_mlir"))


def convert(
    path: str, output: Path, shapes: Shapes, max_shapes: Shapes, emit: Callable[[Diagnostic], None]
) -> Conversion:
    """Write the model as MLIR text. `shapes` fixes those of inputs; `max_shapes` bounds them.

    A file that `needs_conversion` does not know is MLIR with torch-mlir's `tm_tensor` ops.
    """
    import json  # These are slow to import, and a command that reads MLIR does without.
    import subprocess
    from tempfile import TemporaryDirectory

    format = _FORMATS.get(Path(path).suffix.lower(), _TM_TENSOR)
    try:
        Path(path).open("rb").close()
    except OSError as error:
        raise MemoptError(f"cannot read '{path}': {error.strerror}") from None
    python = (format.extra == "torch" and os.environ.get(TORCH_PYTHON)) or sys.executable
    with TemporaryDirectory(dir=output.parent) as scratch:
        reply = Path(scratch, "answer.json")
        request = {"model": path, "output": str(output), "answer": str(reply)}
        text = json.dumps({**request, "shapes": dict(shapes), "max_shapes": dict(max_shapes)})
        try:
            child = subprocess.run(
                [python, "-P", Path(__file__).with_name("child.py"), format.module, text],
                env={**os.environ, "TMPDIR": scratch},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
            )
        except OSError as error:
            raise MemoptError(f"cannot run {TORCH_PYTHON}={python}: {error.strerror}") from None
        answer = json.loads(reply.read_text()) if reply.exists() else {}

    if missing := answer.get("missing"):
        cure = Diagnostic("note", f"install it with: pip install 'mlir-memopt[{format.extra}]'")
        message = f"reading '{path}' needs the extra '{format.extra}', but '{missing}' is missing"
        raise MemoptError(message, None, (cure,))
    if refusal := answer.get("refusal"):
        raise MemoptError(f"cannot convert '{path}': {refusal}")
    if child.returncode or "inputs" not in answer:
        said = "\n".join(line[:300] for line in child.stderr.splitlines()[-_LINES_QUOTED:])
        reason = _gist(answer["failure"]) if "failure" in answer else said
        reason = reason or f"it ended with status {child.returncode}"
        message = f"{format.converter} cannot convert '{path}': {reason}"
        raise MemoptError(message, None, (Diagnostic("note", format.cure),))
    for note in answer["notes"]:
        emit(Diagnostic("note", note))
    inputs, outputs = (tuple(Annotation(**t) for t in answer[key]) for key in ("inputs", "outputs"))
    return Conversion(inputs, outputs)


def _gist(failure: str) -> str:
    """The first complaint, without the IR that follows it."""
    if lacking := re.search(r'torch\.operator"?[^\n]*?"((?:onnx|torch)\.[\w.]+)"', failure):
        return f"it lacks the op {lacking[1]}, or this form of it"
    lines = failure.splitlines()
    errors = [line.partition("error: ")[2] for line in lines if "error: " in line]
    return (errors or lines)[0][:500]
