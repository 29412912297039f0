"""Lowers what front ends leave on tensors to the ops that upstream can bufferize."""

from mlir_memopt.bindings import Handle
from mlir_memopt.model.capture import Emit
from mlir_memopt.transforms.bufferize.elementwise import lower_elementwise
from mlir_memopt.transforms.bufferize.native import OpsByName, outer_ops, run_native
from mlir_memopt.transforms.bufferize.type_limits import refuse_impossible_types

# Not `tosa-to-linalg-pipeline`: it validates, and refuses the double rounding of TFLite's models.
_TOSA_TO_LINALG = (
    "tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith{include-apply-rescale},tosa-to-tensor"
)
_TOSA_PREPARATIONS = {
    "tosa.variable": "tosa-to-mlprogram",
    "tosa.cond_if": "func.func(tosa-to-scf)",
    "tosa.while_loop": "func.func(tosa-to-scf)",
    "tosa.scatter": "func.func(tosa-to-scf)",
    "tosa.transpose_conv2d": "func.func(tosa-optional-decompositions)",
}
"""The passes that some TOSA ops need first."""


def lower_front_end_ops(module: Handle, emit: Emit) -> None:
    ops = outer_ops(module)
    if any(name.startswith("tosa.") for name in ops):
        run_native(module, _tosa_passes(ops), emit)
        ops = outer_ops(module)
    refuse_impossible_types(ops)
    with module.context:
        lower_elementwise(ops)


def _tosa_passes(ops: OpsByName) -> str:
    first = dict.fromkeys(passes for name, passes in _TOSA_PREPARATIONS.items() if name in ops)
    return ",".join([*first, f"func.func({_TOSA_TO_LINALG})"])
