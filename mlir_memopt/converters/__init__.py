"""From .tflite, .onnx and .pt2 files to MLIR, by their makers' converters in a child process.

The `from_*` modules are that child's scripts. They import nothing of this package.
"""

from mlir_memopt.converters.conversion import Annotation, Conversion, convert, needs_conversion

__all__ = ["Annotation", "Conversion", "convert", "needs_conversion"]
