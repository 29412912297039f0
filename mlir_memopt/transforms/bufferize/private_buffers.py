"""Takes in the tensors that a partial bufferization left, as torch-mlir's of `tm_tensor` does.

    %buffer = memref.alloc()                         %buffer = memref.alloc()
    %t = bufferization.to_tensor %buffer      =>     scf.for ... { memref.store ..., %buffer }
    scf.for ... { memref.store ..., %buffer }        %t = bufferization.to_tensor %buffer
                                                            restrict writable

Upstream refuses the op without that promise. It holds if the buffer has no other name, and is done
with before the tensor is first used.
"""

from mlir_memopt.bindings import Handle, bindings_of
from mlir_memopt.model.semantics import ESCAPE, FREE, Kind, semantics_of
from mlir_memopt.transforms.bufferize.native import OpsByName

_WAITED_FOR = (Kind.LOOP, Kind.CHOICE, Kind.PARALLEL, Kind.STRUCTURED, Kind.PURE)


def promise_private_buffers(ops: OpsByName) -> None:
    for op in ops.get("bufferization.to_tensor", ()):
        if "restrict" not in op.attributes and (last := _last_use_of_buffer(op)):
            if last != op:
                op.move_after(last)
            for promise in ("restrict", "writable"):
                op.attributes[promise] = bindings_of(op).ir.UnitAttr.get()


def _last_use_of_buffer(to_tensor: Handle) -> Handle | None:
    """The op of its block after which only the tensor is used, if there is one."""
    buffer, block, last = to_tensor.operands[0], to_tensor.block, to_tensor
    made = getattr(buffer.owner, "operation", None)
    if made is None or made.name != "memref.alloc" or made.block != block:
        return None
    for use in buffer.uses:
        user = use.owner.operation
        step = _step_of(user, block)
        if step is None or not (user == to_tensor or _keeps_no_name(user, use.operand_number)):
            return None
        last = step if last.is_before_in_block(step) else last
    steps = (_step_of(use.owner.operation, block) for use in to_tensor.result.uses)
    return last if all(step and last.is_before_in_block(step) for step in steps) else None


def _keeps_no_name(user: Handle, operand: int) -> bool:
    semantics = semantics_of(user.name)
    use = semantics.uses.get(operand, semantics.use)
    is_plain = semantics.kind in (Kind.ACCESS, Kind.STRUCTURED) and not semantics.aliases
    return is_plain and not use & (ESCAPE | FREE)


def _step_of(op: Handle, block: Handle) -> Handle | None:
    """The op of `block` within which `op` starts and ends."""
    while op.block != block:
        op = op.parent
        if semantics_of(op.name).kind not in _WAITED_FOR:
            return None
    return op
