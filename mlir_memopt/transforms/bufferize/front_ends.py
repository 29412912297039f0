"""Lowers what front ends leave on tensors to the ops that upstream can bufferize."""

from mlir_memopt.bindings import Handle, bindings_of
from mlir_memopt.diagnostics import MemoptError
from mlir_memopt.model.capture import Emit
from mlir_memopt.model.front_ends import TM_TENSOR_TO_LOOPS, why_not_taken
from mlir_memopt.model.locations import read_location
from mlir_memopt.model.types import is_tensor
from mlir_memopt.transforms.bufferize.elementwise import lower_elementwise
from mlir_memopt.transforms.bufferize.native import OpsByName, outer_ops, run_native
from mlir_memopt.transforms.bufferize.packing import lower_packing
from mlir_memopt.transforms.bufferize.private_buffers import promise_private_buffers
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
_SHAPE_TO_ARITH = (
    "func.func(shape-to-shape-lowering,convert-shape-constraints),convert-shape-to-std,canonicalize"
)


def lower_front_end_ops(module: Handle, emit: Emit) -> None:
    ops = outer_ops(module)
    if passes := _lowering_passes(module, ops):
        run_native(module, ",".join(passes), emit)
        ops = outer_ops(module)
    _refuse_other_front_ends(ops)
    refuse_impossible_types(ops)
    with module.context:
        promise_private_buffers(ops)
        lower_elementwise(ops)
        lower_packing(ops)
        for concat in ops.get("tensor.concat", ()):
            _drop_empty_parts(concat)


def _lowering_passes(module: Handle, ops: OpsByName) -> list[str]:
    dialects, passes = {name.partition(".")[0] for name in ops}, []
    if "tm_tensor" in dialects and bindings_of(module).package == "torch_mlir":
        passes.append(TM_TENSOR_TO_LOOPS)
    if "tosa" in dialects:
        passes += dict.fromkeys(first for name, first in _TOSA_PREPARATIONS.items() if name in ops)
        passes.append(f"func.func({_TOSA_TO_LINALG})")
    if "shape" in dialects:
        passes.append(_SHAPE_TO_ARITH)
    ir = bindings_of(module).ir
    affine = (op for name in ("affine.for", "affine.if") for op in ops.get(name, ()))
    if any(is_tensor(ir, result.type) for op in affine for result in op.results):
        passes.append("lower-affine")  # Upstream bufferizes only the loops and branches of scf.
    return passes


def _refuse_other_front_ends(ops: OpsByName) -> None:
    for name, (op, *_) in ops.items():
        if message := why_not_taken(name.partition(".")[0]):
            ir = bindings_of(op).ir
            if any(is_tensor(ir, value.type) for value in (*op.operands, *op.results)):
                raise MemoptError(message, read_location(op.location))


def _drop_empty_parts(concat: Handle) -> None:
    """Upstream would take a view of an empty last part that starts out of bounds."""
    axis, parts = concat.attributes["dim"].value, list(concat.operands)
    kept = [part for part in parts if part.type.shape[axis] != 0]
    if len(kept) == len(parts):
        return
    ir, type = bindings_of(concat).ir, concat.result.type
    with concat.location, ir.InsertionPoint(concat):
        if kept[1:]:
            new = ir.Operation.create(concat.name, [type], kept, {"dim": concat.attributes["dim"]})
        else:
            new = ir.Operation.create("tensor.cast", [type], kept or parts[:1])
    concat.result.replace_all_uses_with(new.result)
    concat.erase()
