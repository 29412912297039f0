"""Warns of the heap allocations that `arena=global` and `arena=argument` leave behind."""

from collections import defaultdict
from collections.abc import Container
from typing import NamedTuple

from mlir_memopt.analysis import reentry
from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.model.max_shapes import MAX_SHAPE
from mlir_memopt.model.semantics import DEVICE_ALLOCATOR, Kind
from mlir_memopt.passes.function_pass import Remarks, describe
from mlir_memopt.rewriting.rewriter import Rewriter
from mlir_memopt.transforms.arena.arenas import why_not_in_arena
from mlir_memopt.transforms.arena.workspace import Home, has_workspace

_OUT_PARAMETERS = "make results arguments, with results=arguments on memopt-pipeline"
_STACK = "move small buffers to the stack with --promote-buffers-to-stack"
_PASS_IT_IN = "allocate it in the caller and pass it in"
_FOR_REENTRY = {
    reentry.RECURSION: f"turn the recursion into a loop, or {_STACK}",
    reentry.THREADS: f"pass each thread its own buffer, or {_STACK}",
    reentry.UNSEEN_CALLS: f"call the function only by 'func.call' in known regions, or {_STACK}",
}


class _Obstacle(NamedTuple):
    reason: str
    cure: str


def warn_of_mallocs(
    rewriter: Rewriter, remarks: Remarks, home: Home, housed: Container[Buffer]
) -> None:
    """One warning for each obstacle in a function, at the largest buffer that it holds back."""
    left: dict[_Obstacle, list[Buffer]] = defaultdict(list)
    for buffer in rewriter.memory.heap:
        is_dead = not (buffer.accesses or buffer.pinned)
        # What a call returns was warned of in the callee.
        is_malloc = buffer.op.kind is not Kind.CALL and buffer.op.name != DEVICE_ALLOCATOR.alloc
        if buffer not in housed and not is_dead and is_malloc:
            left[_obstacle(rewriter, buffer, home)].append(buffer)
    for (reason, cure), buffers in left.items():
        largest = max(buffers, key=lambda buffer: buffer.estimated_bytes)
        message = f"arena={home} leaves a malloc for {describe(largest)}: {reason}"
        if len(buffers) > 1:
            message += f" (and {len(buffers) - 1} more like it)"
        remarks.warn(largest.op, message, cure)


def _obstacle(rewriter: Rewriter, buffer: Buffer, home: Home) -> _Obstacle:
    function = rewriter.function
    if buffer.returned:
        return _Obstacle("it is returned", _OUT_PARAMETERS)
    if how := rewriter.program.reentered.get(function):
        return _Obstacle(f"@{function.name} may be entered {how}", _FOR_REENTRY[how])
    if why := why_not_in_arena(rewriter.memory, buffer):
        return _Obstacle(why, _cure_for_pinned(buffer))
    if buffer.home.concurrent:
        return _Obstacle(
            "each parallel iteration needs its own", f"make the loop sequential, or {_STACK}"
        )
    if buffer.type.space:
        return _Obstacle("it is not in the default memory space", _PASS_IT_IN)
    if not isinstance(buffer.bytes, int) and not has_workspace(function):
        other = "" if home == "dynamic-argument" else " use arena=dynamic-argument,"
        cure = f"bound the arguments with '{MAX_SHAPE}',{other} or {_PASS_IT_IN}"
        return _Obstacle("its size is only known at run time", cure)
    return _Obstacle(
        f"the workspace of @{function.name} was laid out by an earlier run",
        "plan once, after the last pass that allocates",
    )


def _cure_for_pinned(buffer: Buffer) -> str:
    if buffer.escape and buffer.escape.kind is Kind.UNKNOWN:
        return f"declare what '{buffer.escape.name}' does with --op-semantics, or {_PASS_IT_IN}"
    return _PASS_IT_IN
