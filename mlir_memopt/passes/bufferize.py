"""Turns tensor programs into memref ones, with upstream's passes."""

from mlir_memopt.analysis.memory import Memory
from mlir_memopt.bindings import Handle, bindings_of
from mlir_memopt.diagnostics import MemoptError
from mlir_memopt.model.capture import capture_diagnostics
from mlir_memopt.model.locations import read_location
from mlir_memopt.model.semantics import Kind
from mlir_memopt.passes.session import Session

_BUFFERIZE = (
    "one-shot-bufferize{bufferize-function-boundaries"
    " function-boundary-type-conversion=identity-layout-map},canonicalize,cse,canonicalize"
)


def bufferize(session: Session, *, frees_follow: bool = False) -> None:
    """Bufferize and add deallocs, if the operation has tensors.

    With `frees_follow` the caller frees managed buffers, so upstream's deallocation, which is
    quadratic, runs only if there are others.
    """
    if not _has_tensors(session.operation):
        return
    _run(session, _BUFFERIZE)
    with session.working():
        memories = [session.program.memory(function) for function in session.program.functions]
        frees_itself = any(buffer.frees for memory in memories for buffer in memory.buffers)
        is_simple = all(map(_owns_all_it_makes_and_returns, memories))
    if not frees_itself and not (frees_follow and is_simple):
        _run(session, bindings_of(session.operation).deallocation_passes)


def _owns_all_it_makes_and_returns(memory: Memory) -> bool:
    returns = (op for op in memory.function.ops if op.kind is Kind.RETURN)
    results = [memory.root(value) for op in returns for value in op.operands if value.memref]
    distinct = len(set(results)) == len(results)
    return memory.heap == memory.managed and distinct and set(results) <= set(memory.managed)


def _has_tensors(root: Handle) -> bool:
    """Whether a function takes or returns a tensor, or a tensor is made from nothing."""
    ir = bindings_of(root).ir
    found: list[Handle] = []

    def visit(op: Handle) -> Handle:
        name = op.name
        if name == "func.func":
            signature = op.attributes["function_type"].value
            types = [*signature.inputs, *signature.results]
        elif name in ("arith.constant", "bufferization.to_tensor", "bufferization.alloc_tensor"):
            types = [op.result.type]
        elif name.startswith("tensor."):
            types = [value.type for value in (*op.operands, *op.results)]
        else:
            return ir.WalkResult.SKIP if name.startswith("linalg.") else ir.WalkResult.ADVANCE
        found.extend(t for t in types if isinstance(t, ir.RankedTensorType | ir.UnrankedTensorType))
        return ir.WalkResult.INTERRUPT if found else ir.WalkResult.ADVANCE

    root.walk(visit, ir.WalkOrder.PRE_ORDER)
    return bool(found)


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
