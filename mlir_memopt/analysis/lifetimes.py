"""When each heap buffer has to be in memory."""

from bisect import bisect_right
from typing import NamedTuple

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.analysis.ownership import HELD_BY_CALLEE
from mlir_memopt.model.records import Block, Function, Op


class Lifetime(NamedTuple):
    """The first and last position, both included, at which a buffer is live."""

    first: int
    last: int


def step_of(block: Block, op: Op) -> Op:
    """The op of `block` that is or holds `op`."""
    for _ in range(8):  # Climbing is quicker until the nesting gets deep.
        if op.block is block:
            return op
        op = op.block.parent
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
    """For a managed buffer, as short as it can be. Most others may be needed to the end."""
    if buffer.pinned is None:
        first, last = first_and_last(buffer)
        return Lifetime(first.start, last.end)
    if buffer.pinned == HELD_BY_CALLEE:
        return Lifetime(buffer.op.start, buffer.frees[0].end)
    return Lifetime(buffer.op.start, len(function.ops) - 1)


def written_lifetime(buffer: Buffer, function: Function) -> Lifetime:
    """From the allocation to its release, if any. For counting bytes: it proves nothing."""
    end = buffer.release.end if buffer.release else len(function.ops) - 1
    start = buffer.value.position
    return Lifetime(start, max(start, end))


def counted_lifetime(buffer: Buffer, function: Function) -> Lifetime:
    """How long a buffer counts towards the peak once the passes are done."""
    return (written_lifetime if buffer.pinned else lifetime)(buffer, function)
