"""The part of `memopt-plan` that shares the workgroup memory of GPU kernels."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from mlir_memopt.analysis.buffers import Buffer, Origin
from mlir_memopt.model.gpu import launch_around, runs_on_gpu
from mlir_memopt.model.records import Op
from mlir_memopt.passes.function_pass import Remarks
from mlir_memopt.rewriting.rewriter import Rewriter
from mlir_memopt.solvers.offsets import Item, Placement, place
from mlir_memopt.transforms.workgroup.packing import alignment_of, pack, slack
from mlir_memopt.transforms.workgroup.tenants import KernelMemory
from mlir_memopt.units import format_bytes

_MOST_TRIALS = 64
"""Bounds the plans that are made to see which barriers are worth adding."""


def plan_workgroup(rewriter: Rewriter, remarks: Remarks, insert_barriers: bool) -> None:
    """Pack each kernel's workgroup buffers into one arena, if that takes fewer bytes."""
    memory, function, program = rewriter.refresh(), rewriter.function, rewriter.program
    is_kernel = runs_on_gpu(function)
    groups: dict[tuple[Op, str], list[Buffer]] = defaultdict(list)
    for buffer in (buffer for buffer in memory.buffers if buffer.origin is Origin.WORKGROUP):
        if kernel := launch_around(buffer.home) or (function.op if is_kernel else None):
            groups[kernel, buffer.type.space].append(buffer)
        else:
            remarks.kept(buffer, "it is not allocated in a GPU kernel")

    sees_callers = function.op.handle != program.snapshot.root
    is_called = function in program.callers or not sees_callers
    analyses = [
        (kernel, KernelMemory(memory, kernel, buffers, is_called and kernel.name == "func.func"))
        for (kernel, _), buffers in groups.items()
    ]
    # All are planned before any edit, which the positions would not survive.
    plans = [_plan(*entry, remarks, insert_barriers) for entry in analyses]
    for op in dict.fromkeys(op for _, barriers in plans for op in barriers):
        rewriter.builder(op).op("gpu.barrier", [])
    for (kernel, analysis), (plan, _) in zip(analyses, plans, strict=True):
        if plan:
            pack(rewriter.editor, kernel, [tenant.buffer for tenant in analysis.tenants], plan)


def _plan(
    kernel: Op, analysis: KernelMemory, remarks: Remarks, insert_barriers: bool
) -> tuple[Placement | None, list[Op]]:
    """A plan that saves memory, and the ops before which it needs a new barrier."""
    for buffer, why in analysis.left_out.items():
        remarks.kept(buffer, why)
    buffers = [tenant.buffer for tenant in analysis.tenants]
    if not buffers:
        return None, []
    alignments = {tenant: alignment_of(tenant.buffer) for tenant in analysis.tenants}

    def plan_with(barriers: Sequence[Op]) -> Placement:
        lifetimes = analysis.lifetimes(barriers)
        return place(
            [Item(*lifetimes[t], t.buffer.estimated_bytes, alignments[t]) for t in lifetimes]
        )

    places = analysis.places_for_barriers() if insert_barriers else []
    barriers = _fewest(places, lambda chosen: plan_with(chosen).size)
    plan = plan_with(barriers)
    before, after = (
        sum(buffer.estimated_bytes for buffer in buffers),
        plan.size + slack(kernel, buffers),
    )
    if after >= before:
        for buffer in buffers:
            remarks.kept(buffer, "no unconditional barrier separates it from enough other memory")
        return None, []
    for op in barriers:
        remarks.did(op, "added a barrier here, so that workgroup memory can be reused")
    figures = f"{format_bytes(after)} (lower bound {format_bytes(plan.lower_bound)})"
    remarks.did(
        kernel, f"packed {len(buffers)} workgroup buffers of {format_bytes(before)} into {figures}"
    )
    return plan, barriers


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
