"""Which threads may be in an atomic region at once, across the functions of a module.

    scf.forall (%i) in (8) {
      %mine = memref.alloc()       // Each thread has its own, so regions on it cannot race.
      func.call @count(%shared)    // A region in @count runs on eight threads at once.
    }

The threads that can meet on a buffer are its team. If they all belong to one parallel op, its locks
can be allocated around that op. Otherwise the team is every thread, and the locks are global.
"""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import TypeAlias

from mlir_memopt.analysis.buffers import Buffer, Origin
from mlir_memopt.analysis.program import Program
from mlir_memopt.analysis.reentry import named_by_other_ops
from mlir_memopt.model.gpu import is_in_kernel, runs_on_gpu
from mlir_memopt.model.records import Function, Op
from mlir_memopt.model.semantics import ATOMIC_REGION, Kind

Team: TypeAlias = Op | int
"""A parallel op or GPU kernel, for its threads; or a module's `id`, for all threads in it."""


class Threads:
    def __init__(self, program: Program) -> None:
        self._program = program
        functions = program.functions
        self.regions = {f: [op for op in f.ops if op.semantics is ATOMIC_REGION] for f in functions}
        references = [
            (function, op, callee)
            for function in functions
            for op in function.ops
            if op.name in ("func.call", "func.constant")
            if (callee := program.callee(function, op))
        ]
        self._pointed_to = [callee for _, op, callee in references if op.kind is not Kind.CALL]
        self.calls = self._calls_to_regions()
        """By function, the calls that may lead to an atomic region."""

        self._kernels = {function for function in functions if runs_on_gpu(function)}
        entries = [(f, op) for f in functions for op in (*self.regions[f], *self.calls[f])]
        # A task, or an op of unknown meaning, may run beside anything, even in a caller.
        self._loose = closure((f for f, op in entries if _is_detached(op)), program.callers)
        if any(self.regions[f] or self.calls[f] for f in self._started_unseen(references)):
            self._loose = set(functions)
        on_gpu = [c for f, op, c in references if f in self._kernels or is_in_kernel(op.block)]
        self._on_gpu = closure(on_gpu, program.called) | self._kernels
        in_loops = [callee for _, op, callee in references if op.block.concurrent]
        shared = [*self._loose, *on_gpu, *in_loops, *self._pointed_to]
        self._shared = closure(shared, program.called)
        self._calling = {
            team for f in functions for call in self.calls[f] for team in self._teams(f, call)
        }
        self._is_passed_on = cache(_is_passed_on)
        self._leaves_its_thread = cache(_leaves_its_thread)

    def is_on_gpu(self, function: Function, op: Op) -> bool:
        return function in self._on_gpu or is_in_kernel(op.block)

    def team(self, function: Function, region: Op, buffer: Buffer | None) -> Team | None:
        """The threads that may use a buffer (None: any memory) while one of them is in `region`."""
        teams, everyone = self._teams(function, region), id(function.scope)
        if buffer is None or not _is_local(buffer):
            if function in self._shared or (teams and teams[-1] in self._calling):
                return everyone
            return teams[-1] if teams else None
        if function in self._loose:
            return everyone if self._leaves_its_thread(buffer) else None
        outside = [op for op in teams if op is not function.op and not buffer.is_made_in(op)]
        if outside and outside[-1] in self._calling and self._is_passed_on(buffer):
            return everyone
        return outside[-1] if outside else None

    def _teams(self, function: Function, op: Op) -> list[Op]:
        """The parallel ops and the kernel around `op`, innermost first."""
        teams = []
        while block := op.block.concurrent:
            teams.append(op := block.parent)
        return [*teams, function.op] if function in self._kernels else teams

    def _started_unseen(self, references: list[tuple[Function, Op, Function]]) -> set[Function]:
        """The functions that code of unknown meaning can start, at any time and on any thread."""
        named = set(named_by_other_ops(self._program.snapshot))
        return {f for f in self.regions if f.name in named and f not in self._kernels} | {
            callee
            for _, op, callee in references
            if op.kind is not Kind.CALL
            if not all(_only_calls(user, op) for user in op.result.users)
        }

    def _calls_to_regions(self) -> dict[Function, list[Op]]:
        program = self._program
        leading = closure((f for f in self.regions if self.regions[f]), program.callers)
        indirect = {}
        if leading.intersection(self._pointed_to):
            indirect = {op: f for f in program.functions for op in f.ops if _is_indirect(op)}
            leading = closure([*leading, *indirect.values()], program.callers)
        return {
            f: [
                op
                for op in f.ops
                if op in indirect or (op.kind is Kind.CALL and program.callee(f, op) in leading)
            ]
            for f in program.functions
        }


def _is_indirect(op: Op) -> bool:
    return op.name == "func.call_indirect"


def _only_calls(user: Op, pointer: Op) -> bool:
    return _is_indirect(user) and pointer.result not in user.operands[1:]


def _is_detached(op: Op) -> bool:
    block = op.block.concurrent
    while block and block.parent.kind is not Kind.TASK:
        block = block.parent.block.concurrent
    return block is not None or op.block.opaque is not None


def _is_local(buffer: Buffer) -> bool:
    """Whether only ops of its function, and what they call, can reach the buffer."""
    is_allocated = buffer.origin in (Origin.HEAP, Origin.STACK) and buffer.op.kind is not Kind.CALL
    return is_allocated and buffer.escape is None


def _is_passed_on(buffer: Buffer) -> bool:
    return any(access.op.kind is Kind.CALL for access in buffer.accesses)


def _leaves_its_thread(buffer: Buffer) -> bool:
    thread = buffer.home.concurrent
    return _is_passed_on(buffer) or any(
        a.op.block.concurrent is not thread for a in buffer.accesses
    )


def closure(start: Iterable[Function], edges: Mapping[Function, list[Function]]) -> set[Function]:
    found = set(start)
    pending = list(found)
    while pending:
        for function in edges.get(pending.pop(), ()):
            if function not in found:
                found.add(function)
                pending.append(function)
    return found
