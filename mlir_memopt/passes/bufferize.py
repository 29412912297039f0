"""Turns tensor programs into memref ones, with upstream's passes."""

from mlir_memopt.analysis.memory import Memory
from mlir_memopt.bindings import BUFFERIZATION_PASSES, Handle, bindings_of
from mlir_memopt.diagnostics import MemoptError
from mlir_memopt.model.capture import capture_diagnostics
from mlir_memopt.model.locations import read_location
from mlir_memopt.model.records import Block, Function, Op
from mlir_memopt.model.semantics import Kind
from mlir_memopt.model.types import is_tensor
from mlir_memopt.passes.session import Session

_TENSOR_SOURCES = ("arith.constant", "bufferization.to_tensor", "bufferization.alloc_tensor")


def bufferize(session: Session, *, frees_follow: bool = False) -> None:
    """Bufferize and add deallocs, if the operation has tensors.

    With `frees_follow` the caller frees managed buffers, so upstream's deallocation, which is
    quadratic, runs only if there are others.
    """
    if not _has_tensors(session):
        return
    _run(session, BUFFERIZATION_PASSES)
    with session.working():
        memories = [session.program.memory(function) for function in session.program.functions]
        frees_itself = any(buffer.frees for memory in memories for buffer in memory.buffers)
        is_simple = all(map(_owns_all_it_makes_and_returns, memories))
    if not frees_itself and not (frees_follow and is_simple):
        for memory in memories:
            _refuse_crossing_blocks(memory.function)
        _run(session, bindings_of(session.operation).deallocation_passes)


def _owns_all_it_makes_and_returns(memory: Memory) -> bool:
    returns = (op for op in memory.function.ops if op.kind is Kind.RETURN)
    results = {memory.root(value) for op in returns for value in op.operands if value.memref}
    return memory.heap == memory.managed and results <= set(memory.managed)


def _refuse_crossing_blocks(function: Function) -> None:
    """Upstream's deallocation aborts when it sorts the live memrefs of two blocks of a region."""
    first: dict[tuple[Op, bool], Block] = {}
    for op in function.ops:
        for value in op.operands:
            home = value.home
            if not value.memref or home.contains(op):
                continue
            if first.setdefault((home.parent, value.op is None), home) is not home:
                raise MemoptError(
                    "cannot bufferize the tensors: upstream's deallocation fails on those that "
                    "outlive different blocks; run --lift-cf-to-scf first",
                    read_location(value.handle.location),
                )


def _has_tensors(session: Session) -> bool:
    """Whether a function takes or returns a tensor, or a tensor is made from nothing."""
    if _has_tensor_signature(session.operation):  # The usual case, which then needs no snapshot.
        return True
    with session.working():
        snapshot = session.program.snapshot
    return snapshot.types.has_seen_tensors and any(
        is_tensor(snapshot.ir, value.handle.type)
        for function in snapshot.functions
        for op in function.ops
        if op.name in _TENSOR_SOURCES or op.name.startswith("tensor.")
        for value in (*op.operands, *op.results)
    )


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


def _run(session: Session, pipeline: str) -> None:
    root = session.operation
    if root.name != "builtin.module":
        message = "tensors can only be bufferized a whole module at a time; do not nest this pass"
        raise MemoptError(message, read_location(root.location))
    session.invalidate()
    manager = bindings_of(root).passmanager.PassManager(root.name, root.context)
    manager.add(pipeline)
    try:
        with capture_diagnostics(root.context, session.emit):
            manager.run(root)
    except MemoptError as failure:
        error = failure.diagnostic
        message = f"cannot bufferize the tensors: {error.message}"
        raise MemoptError(message, error.location, error.notes) from None
