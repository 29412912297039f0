"""From .tflite, .onnx and .pt2 files to MLIR, by their makers' converters in a child process.

All but `conversion` runs in that child, perhaps under another interpreter that lacks this package.
So those modules import only each other, by relative names.
"""

from mlir_memopt.converters.conversion import (
    Annotation,
    Conversion,
    Shapes,
    convert,
    has_torch_mlir,
    needs_conversion,
)

__all__ = ["Annotation", "Conversion", "Shapes", "convert", "has_torch_mlir", "needs_conversion"]
