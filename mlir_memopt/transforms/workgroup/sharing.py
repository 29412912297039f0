"""The part of `memopt-plan` that shares the workgroup memory of GPU kernels.

    gpu.func @k() workgroup(%a: memref<256xf16, 3>, %b: memref<128xf32, 3>) kernel {
      ... %a ...
      gpu.barrier
      ... %b ...

becomes

    gpu.func @k() workgroup(%arena: memref<512xi8, 3>) kernel {
      %a = memref.view %arena[%c0][] : memref<512xi8, 3> to memref<256xf16, 3>
      %b = memref.view %arena[%c0][] : memref<512xi8, 3> to memref<128xf32, 3>
      ...

Program order alone is not enough, as it is on one thread. Without the barrier, a fast thread's

    memref.store %v, %b[%me]

would overwrite the element that a slow thread has yet to read with `memref.load %a[%neighbour]`.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from mlir_memopt.analysis.buffers import Buffer, Origin
from mlir_memopt.model.gpu import is_bound_for_spirv, launch_around, runs_on_gpu
from mlir_memopt.model.memory_spaces import is_spirv, is_workgroup
from mlir_memopt.model.records import Op
from mlir_memopt.model.refusal import Refusal, inapplicable, limited
from mlir_memopt.passes.function_pass import Remarks
from mlir_memopt.rewriting.rewriter import Rewriter
from mlir_memopt.solvers.offsets import Placement
from mlir_memopt.transforms.workgroup.merging import merge, mergeable
from mlir_memopt.transforms.workgroup.packing import pack, slack
from mlir_memopt.transforms.workgroup.tenants import KernelMemory
from mlir_memopt.units import format_bytes

_MOST_TRIALS = 64
"""Bounds the plans that are made to see which barriers are worth adding."""


class _Sharing(NamedTuple):
    """Either offsets in an arena, or groups of buffers that become one."""

    size: int
    arena: Placement | None = None
    groups: Sequence[list[Buffer]] = ()


def plan_workgroup(rewriter: Rewriter, remarks: Remarks, insert_barriers: bool) -> None:
    """Let each kernel's workgroup buffers share storage, if that takes fewer bytes."""
    memory, function, program = rewriter.refresh(), rewriter.function, rewriter.program
    is_kernel = runs_on_gpu(function)
    groups: dict[tuple[Op, str], list[Buffer]] = defaultdict(list)
    for buffer in (buffer for buffer in memory.buffers if buffer.origin is Origin.WORKGROUP):
        if buffer.value.op and not is_workgroup(buffer.type.space):
            reason = "it is not known which threads share its memory space"
            remarks.kept(buffer, Refusal(reason, buffer.op))
        elif kernel := launch_around(buffer.home) or (function.op if is_kernel else None):
            groups[kernel, buffer.type.space].append(buffer)
        else:
            remarks.kept(buffer, Refusal("it is not allocated in a GPU kernel", buffer.op))

    sees_callers = function.op.handle != program.snapshot.root
    is_called = function in program.callers or not sees_callers
    # All are planned before any edit, which the positions would not survive.
    plans = []
    for (kernel, space), buffers in groups.items():
        analysis = KernelMemory(memory, kernel, buffers, is_called and kernel.name == "func.func")
        allows_views = not (is_spirv(space) or is_bound_for_spirv(function))
        if plan := _plan(kernel, analysis, remarks, insert_barriers, allows_views):
            plans.append((kernel, analysis.buffers, *plan))
    for op in dict.fromkeys(op for *_, barriers in plans for op in barriers):
        rewriter.builder(op).op("gpu.barrier", [])
    for kernel, buffers, sharing, _ in plans:
        if sharing.arena:
            pack(rewriter.editor, kernel, buffers, sharing.arena)
        for group in (group for group in sharing.groups if len(group) > 1):
            merge(rewriter.editor, kernel, group)


def _plan(
    kernel: Op, analysis: KernelMemory, remarks: Remarks, insert_barriers: bool, allows_views: bool
) -> tuple[_Sharing, list[Op]] | None:
    """A way to save memory, and the ops before which it needs a new barrier."""
    for buffer, why in analysis.left_out.items():
        remarks.kept(buffer, why)
    buffers = analysis.buffers
    if not buffers:
        return None

    def sharing_with(barriers: Sequence[Op]) -> _Sharing:
        turns = analysis.turns(barriers)
        if allows_views:
            arena = turns.place(buffers)
            return _Sharing(arena.size + slack(kernel, buffers), arena)
        groups = mergeable(turns)
        return _Sharing(sum(group[0].estimated_bytes for group in groups), groups=groups)

    places = analysis.places_for_barriers()
    barriers = _fewest(places, lambda chosen: sharing_with(chosen).size) if insert_barriers else []
    sharing, before = sharing_with(barriers), sum(buffer.estimated_bytes for buffer in buffers)
    if sharing.size >= before:
        barriers_help = remarks.wanted and sharing_with(places).size < before
        for buffer in buffers:
            remarks.kept(buffer, _obstacle(kernel, len(buffers), barriers_help, allows_views))
        return None
    for op in barriers:
        remarks.did(op, "added a barrier here, so that workgroup memory can be reused")
    figures = format_bytes(sharing.size)
    if sharing.arena:
        figures += f" (lower bound {format_bytes(sharing.arena.lower_bound)})"
    remarks.did(
        kernel, f"packed {len(buffers)} workgroup buffers of {format_bytes(before)} into {figures}"
    )
    return sharing, barriers


def _obstacle(kernel: Op, count: int, barriers_help: bool, allows_views: bool) -> Refusal:
    if count == 1:
        return inapplicable("its kernel has no other workgroup buffer to share with", kernel)
    others = "enough other memory" if allows_views else "one of its type, as SPIR-V needs"
    reason = f"no unconditional barrier separates it from {others}"
    if barriers_help:
        return limited(f"{reason}; insert-barriers would add one", kernel)
    return Refusal(reason, kernel)


def _fewest(places: list[Op], size_with: Callable[[Sequence[Op]], int]) -> list[Op]:
    """Start with a barrier at every place, and drop those without which the arena is no larger."""
    if not places or (best := size_with(places)) >= size_with([]):
        return []
    kept, stride = places, -(-len(places) // _MOST_TRIALS)
    for start in range(0, len(places), stride):
        dropped = set(places[start : start + stride])
        trial = [op for op in kept if op not in dropped]
        if (size := size_with(trial)) <= best:
            kept, best = trial, size
    return kept
