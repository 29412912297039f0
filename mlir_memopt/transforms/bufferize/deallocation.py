"""Gives bufferized functions their frees: our own where we can, and else upstream's."""

from collections.abc import Collection
from dataclasses import dataclass, field

from mlir_memopt.analysis.memory import Memory
from mlir_memopt.analysis.program import Program
from mlir_memopt.bindings import OWNERSHIP_PASSES, bindings_of
from mlir_memopt.diagnostics import Diagnostic, MemoptError
from mlir_memopt.model.locations import read_location
from mlir_memopt.model.records import Block, Function, Op
from mlir_memopt.model.semantics import Kind
from mlir_memopt.passes.session import Session
from mlir_memopt.transforms.bufferize.native import run_native
from mlir_memopt.transforms.bufferize.static_frees import free_statically

_PASSING_ON = (Kind.HEAP, Kind.CALL, Kind.LOOP, Kind.YIELD, Kind.RETURN)


@dataclass(frozen=True)
class Contents:
    """The names of the functions that had tensors, or passed memrefs on, before bufferization."""

    with_tensors: set[str] = field(default_factory=set)
    with_memrefs: set[str] = field(default_factory=set)


def passes_memrefs_on(op: Op) -> bool:
    """A copy cannot stand in for such a memref, as it can for the buffer of a tensor."""
    return op.kind in _PASSING_ON and any(value.memref for value in (*op.operands, *op.results))


def deallocate(session: Session, contents: Contents, frees_follow: bool) -> None:
    """Without `frees_follow` upstream does all that it can: a report starts from its figures."""
    with session.working():
        memories = [session.program.memory(function) for function in session.program.functions]
        if frees_follow and all(map(_is_self_contained, memories)):
            return
        is_mixed = any(map(_has_frees, memories))
        is_ours = frees_follow or any(map(_has_unknown_ops, memories))
        done = _free_statically(session.program, contents) if is_ours else set()
        if done:
            session.reanalyse()
        program = session.program
        chosen = [program.memory(each) for each in program.functions if each not in done]
        if is_mixed:
            chosen = _choose_beside_frees(session, chosen, contents.with_tensors, done)
    for memory in chosen:
        _refuse_crossing_blocks(memory.function)
        if frees_follow:
            _refuse_running_tasks(memory)
    if not chosen:
        return
    session.invalidate()
    root, bindings = session.operation, bindings_of(session.operation)
    if is_mixed or done:
        for memory in chosen:
            run_native(memory.function.op.handle, OWNERSHIP_PASSES, session.emit)
        run_native(root, bindings.lowering_of_frees, session.emit)
    else:
        run_native(root, bindings.deallocation_passes, session.emit)


def _free_statically(program: Program, contents: Contents) -> set[Function]:
    done: set[Function] = set()
    for function in program.functions:
        memory = program.memory(function)
        if function.name in contents.with_memrefs or _has_frees(memory):
            continue
        if _owns_all_results(program, memory, done) and free_statically(program, function):
            done.add(function)
    return done


def _owns_all_results(program: Program, memory: Memory, done: Collection[Function]) -> bool:
    """Whether each call returns new buffers, as those that are `done` and external ones do."""
    return all(
        root.is_fresh and root.op is call
        for call in memory.calls
        if (callee := program.callee(memory.function, call))
        if callee is not memory.function and callee not in done
        for result in call.results
        for root in memory.roots.get(result, ())
    )


def _has_frees(memory: Memory) -> bool:
    return any(buffer.frees for buffer in memory.buffers)


def _has_unknown_ops(memory: Memory) -> bool:
    """Upstream refuses one that states no effects, even if it touches no buffer."""
    return any(op.kind is Kind.UNKNOWN for op in memory.fences)


def _is_self_contained(memory: Memory) -> bool:
    """Whether freeing its managed buffers is all that the function needs."""
    returns = (op for op in memory.function.ops if op.kind is Kind.RETURN)
    results = {memory.root(value) for op in returns for value in op.operands if value.memref}
    takes_results = any(buffer.op.name.startswith("func.call") for buffer in memory.buffers)
    return memory.heap == memory.managed and results <= set(memory.managed) and not takes_results


def _choose_beside_frees(
    session: Session, memories: list[Memory], bufferized: Collection[str], done: set[Function]
) -> list[Memory]:
    """In a module that has frees already, the functions to which upstream can add them.

    It refuses a function with frees, and takes every result of a call to be the caller's to free.
    """
    chosen, done = [], set(done)
    for memory in (memory for memory in memories if memory.function.name in bufferized):
        function = memory.function
        if _owns_all_results(session.program, memory, done) and not _has_frees(memory):
            chosen.append(memory)
            done.add(function)
        elif not _is_self_contained(memory):
            message = (
                f"buffers of @{function.name} may leak: upstream's deallocation cannot take "
                "tensors beside memory that is managed by hand"
            )
            session.emit(Diagnostic("warning", message, read_location(function.op.handle.location)))
    return chosen


def _refuse_running_tasks(memory: Memory) -> None:
    for buffer in memory.heap:
        if buffer.escape and buffer.escape.kind is Kind.TASK:
            raise MemoptError(
                "cannot bufferize the tensors: upstream's deallocation would free a buffer while "
                "this task may still use it",
                read_location(buffer.escape.handle.location),
            )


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
