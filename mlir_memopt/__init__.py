"""See where an MLIR program's memory goes, and rewrite it to need far less.

The names in `__all__`, and `mlir_memopt.lit`, are the public API. All else may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mlir_memopt.analysis.use_def import backward_slice, forward_slice
    from mlir_memopt.deploy.api import compile_model
    from mlir_memopt.deploy.library import Library
    from mlir_memopt.diagnostics import Diagnostic, MemoptError
    from mlir_memopt.model.data_layout import set_index_bitwidth
    from mlir_memopt.model.declarations import declare_op
    from mlir_memopt.model.max_shapes import set_max_shapes
    from mlir_memopt.passes.base import Pass, option
    from mlir_memopt.pipeline import add_pass, optimize, run_pipeline
    from mlir_memopt.report import FunctionReport, Report, analyze

__version__ = "0.1.0"

__all__ = [
    "Diagnostic",
    "FunctionReport",
    "Library",
    "MemoptError",
    "Pass",
    "Report",
    "add_pass",
    "analyze",
    "backward_slice",
    "compile_model",
    "declare_op",
    "forward_slice",
    "optimize",
    "option",
    "run_pipeline",
    "set_index_bitwidth",
    "set_max_shapes",
]

# Imported on first use: lit suites start the commands thousands of times.
_MODULES = {
    "analysis.use_def": ("backward_slice", "forward_slice"),
    "deploy.api": ("compile_model",),
    "deploy.library": ("Library",),
    "diagnostics": ("Diagnostic", "MemoptError"),
    "model.data_layout": ("set_index_bitwidth",),
    "model.declarations": ("declare_op",),
    "model.max_shapes": ("set_max_shapes",),
    "passes.base": ("Pass", "option"),
    "pipeline": ("add_pass", "optimize", "run_pipeline"),
    "report": ("FunctionReport", "Report", "analyze"),
}


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
