"""When each heap buffer has to be in memory."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.analysis.program import Program
from mlir_memopt.model.records import Block, Function, Op


class Lifetime(NamedTuple):
    """The first and last position, both included, at which a buffer is live."""

    first: int
    last: int


def step_of(block: Block, op: Op) -> Op:
    """The op of `block` that is or holds `op`."""
    if op.block is block:
        return op
    parent = op.block.parent
    if parent.block is block:
        return parent
    ops = block.ops
    return ops[bisect_right(ops, op.start, key=lambda candidate: candidate.start) - 1]


def first_and_last(buffer: Buffer) -> tuple[Op, Op]:
    """The ops of its own block between which a managed buffer is needed.

    A use inside a loop or branch counts for all of it, since another iteration may need the
    contents too.
    """
    home, accesses = buffer.home, buffer.accesses
    if not accesses:
        return buffer.op, buffer.op
    return step_of(home, accesses[0].op), step_of(home, accesses[-1].op)


def lifetime(buffer: Buffer, function: Function) -> Lifetime:
    """For a managed buffer, as short as it can be. For any other, as long as it may be."""
    if buffer.pinned is None:
        first, last = first_and_last(buffer)
        return Lifetime(first.start, last.end)
    home = buffer.home
    if len(buffer.frees) == 1 and buffer.frees[0].block is home and not buffer.returned:
        return Lifetime(buffer.op.start, max(buffer.op.end, buffer.frees[0].end))
    return Lifetime(buffer.op.start, len(function.ops) - 1)


def loads(program: Program, memory: Memory) -> Iterator[tuple[int, int, int]]:
    """(first, last, estimated bytes) of all that is on the heap, callees' peaks included."""
    for buffer in memory.heap:
        if buffer.accesses or buffer.pinned:
            yield *lifetime(buffer, memory.function), buffer.weight
    for call in memory.calls:
        yield call.start, call.start, callee_peak(program, memory.function, call)


def levels(program: Program, memory: Memory) -> list[int]:
    """Estimated live heap bytes at each position."""
    changes = [0] * (len(memory.function.ops) + 1)
    for first, last, weight in loads(program, memory):
        changes[first] += weight
        changes[last + 1] -= weight
    level = 0
    return [level := level + change for change in changes[:-1]]


def callee_peak(program: Program, caller: Function, call: Op) -> int:
    """What a call adds, beyond the results that its caller already counts."""
    callee = program.earlier_callee(caller, call)
    if callee is None:
        return 0
    pending = [callee]
    while callee not in program.peaks:  # A loop, because call chains can be very long.
        memory = program.memory(pending[-1])
        inner = (program.earlier_callee(memory.function, call) for call in memory.calls)
        missing = [function for function in inner if function and function not in program.peaks]
        if missing:
            pending += missing
        else:
            returned = sum(buffer.weight for buffer in memory.heap if buffer.returned)
            program.peaks[pending.pop()] = max(0, max(levels(program, memory)) - returned)
    return program.peaks[callee]
