"""Turns tensor programs into memref ones, with upstream's passes."""

from mlir_memopt.bindings import BUFFERIZATION_PASSES, OWNERSHIP_PASS, Handle, bindings_of
from mlir_memopt.diagnostics import MemoptError
from mlir_memopt.model.declarations import is_declared
from mlir_memopt.model.locations import read_location
from mlir_memopt.model.records import Value
from mlir_memopt.model.semantics import ATOMIC_REGION
from mlir_memopt.model.snapshot import Snapshot
from mlir_memopt.model.types import is_tensor
from mlir_memopt.passes.session import Session
from mlir_memopt.transforms.bufferize import deallocation
from mlir_memopt.transforms.bufferize.donation import copy_donated_tensors
from mlir_memopt.transforms.bufferize.front_ends import lower_front_end_ops
from mlir_memopt.transforms.bufferize.native import outer_ops, run_native

_TENSOR_SOURCES = (
    "arith.constant",
    "bufferization.to_tensor",
    "bufferization.alloc_tensor",
    "tosa.const",
)
_MEMORY_OPS = ("memref.", "scf.execute_region")


def bufferize(session: Session, *, frees_follow: bool = False) -> None:
    """Bufferize and add deallocs, if the operation has tensors.

    With `frees_follow` the caller goes on to rewrite, and frees managed buffers. Upstream's
    deallocation, which is quadratic, then runs only if there are others.
    """
    if not _has_tensors(session):
        return
    root = session.operation
    if root.name != "builtin.module":
        message = "tensors can only be bufferized a whole module at a time; do not nest this pass"
        raise MemoptError(message, read_location(root.location))
    session.invalidate()
    lower_front_end_ops(root, session.emit)
    if frees_follow:
        copy_donated_tensors(outer_ops(root))
    bufferized = _prepare_mixed(session, frees_follow) if _has_memory_ops(session) else set()
    _run(session, BUFFERIZATION_PASSES)
    with session.working():
        memories = [session.program.memory(function) for function in session.program.functions]
        if frees_follow and all(map(deallocation.is_self_contained, memories)):
            return
        is_mixed = any(map(deallocation.has_frees, memories))
        chosen = deallocation.choose_beside_frees(session, bufferized) if is_mixed else memories
    for memory in chosen:
        deallocation.refuse_crossing_blocks(memory.function)
        if frees_follow:
            deallocation.refuse_running_tasks(memory)
    bindings = bindings_of(session.operation)
    if not is_mixed:
        _run(session, bindings.deallocation_passes)
    elif chosen:
        for memory in chosen:
            _run(session, OWNERSHIP_PASS, memory.function.op.handle)
        _run(session, bindings.lowering_of_frees)


def _prepare_mixed(session: Session, is_rewritten: bool) -> set[str]:
    """Shield atomic regions from upstream's passes. Returns the functions that have tensors."""
    with session.working():
        snapshot, names = session.program.snapshot, set()
        for function in snapshot.functions:
            for op in function.ops:
                if _any_tensor(snapshot, *op.operands, *op.results):
                    names.add(function.name)
                if op.semantics is ATOMIC_REGION and is_rewritten:
                    if _any_tensor(snapshot, *op.results):
                        message = "cannot bufferize an atomic region that yields a tensor"
                        raise MemoptError(message, read_location(op.handle.location))
                    op.handle.attributes["no_inline"] = snapshot.ir.UnitAttr.get()
    return names


def _any_tensor(snapshot: Snapshot, *values: Value) -> bool:
    return any(is_tensor(snapshot.ir, value.handle.type) for value in values)


def _has_tensors(session: Session) -> bool:
    """Whether a function takes or returns a tensor, or a tensor is made from nothing."""
    if _has_tensor_signature(session.operation):  # The usual case, which then needs no snapshot.
        return True
    with session.working():
        snapshot = session.program.snapshot
    return snapshot.types.has_seen_tensors and any(
        _any_tensor(snapshot, *op.operands, *op.results)
        for function in snapshot.functions
        for op in function.ops
        if op.name in _TENSOR_SOURCES or op.name.startswith("tensor.")
    )


def _has_memory_ops(session: Session) -> bool:
    """Whether there may be frees or atomic regions. Exported models then need no snapshot."""
    advance = bindings_of(session.operation).ir.WalkResult.ADVANCE
    names: set[str] = set()

    def visit(op: Handle) -> Handle:
        names.add(op.name)
        return advance

    session.operation.walk(visit)
    return any(name.startswith(_MEMORY_OPS) or is_declared(name) for name in names)


def _has_tensor_signature(root: Handle) -> bool:
    ir = bindings_of(root).ir
    signatures: set[Handle] = set()

    def visit(op: Handle) -> Handle:
        if op.name != "func.func":
            return ir.WalkResult.ADVANCE
        signatures.add(op.attributes["function_type"].value)
        return ir.WalkResult.SKIP

    root.walk(visit, ir.WalkOrder.PRE_ORDER)
    return any(is_tensor(ir, t) for each in signatures for t in (*each.inputs, *each.results))


def _run(session: Session, pipeline: str, function: Handle = None) -> None:
    session.invalidate()
    run_native(session.operation if function is None else function, pipeline, session.emit)
