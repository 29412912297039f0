"""Decides which bufferized functions upstream's deallocation may see, and words why not."""

from collections.abc import Collection

from mlir_memopt.analysis.buffers import Origin
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.diagnostics import Diagnostic, MemoptError
from mlir_memopt.model.locations import read_location
from mlir_memopt.model.records import Block, Function, Op
from mlir_memopt.model.semantics import Kind
from mlir_memopt.passes.session import Session


def has_frees(memory: Memory) -> bool:
    return any(buffer.frees for buffer in memory.buffers)


def is_self_contained(memory: Memory) -> bool:
    """Whether freeing its managed buffers is all that the function needs."""
    returns = (op for op in memory.function.ops if op.kind is Kind.RETURN)
    results = {memory.root(value) for op in returns for value in op.operands if value.memref}
    takes_results = any(buffer.op.name.startswith("func.call") for buffer in memory.buffers)
    return memory.heap == memory.managed and results <= set(memory.managed) and not takes_results


def choose_beside_frees(session: Session, bufferized: Collection[str]) -> list[Memory]:
    """In a module that has frees already, the functions to which upstream can add them.

    It refuses a function with frees, and takes every result of a call to be the caller's to free.
    """
    program = session.program
    chosen: dict[Function, Memory] = {}
    for function in (function for function in program.functions if function.name in bufferized):
        memory = program.memory(function)
        roots = (
            root
            for call in memory.calls
            if (callee := program.callee(function, call))
            if callee is not function and callee not in chosen
            for result in call.results
            for root in memory.roots.get(result, ())
        )
        are_fresh = all(root.origin is Origin.HEAP and root.op.kind is Kind.CALL for root in roots)
        if are_fresh and not has_frees(memory):
            chosen[function] = memory
        elif not is_self_contained(memory):
            message = (
                f"buffers of @{function.name} may leak: upstream's deallocation cannot take "
                "tensors beside memory that is managed by hand"
            )
            session.emit(Diagnostic("warning", message, read_location(function.op.handle.location)))
    return list(chosen.values())


def refuse_running_tasks(memory: Memory) -> None:
    for buffer in memory.heap:
        if buffer.escape and buffer.escape.kind is Kind.TASK:
            raise MemoptError(
                "cannot bufferize the tensors: upstream's deallocation would free a buffer while "
                "this task may still use it",
                read_location(buffer.escape.handle.location),
            )


def refuse_crossing_blocks(function: Function) -> None:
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
