"""The heap and the workgroup memory of a function, over time, as the page's charts draw them."""

from collections import Counter
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

from mlir_memopt.report.amounts import Amount
from mlir_memopt.report.figures import BufferReport, FunctionFigures

Steps = list[tuple[int, int]]
"""Pairs of an op's position and the bytes from there on."""


class Pool(NamedTuple):
    peak: Amount
    peak_position: int | None
    held: Steps
    """With each arena counted whole."""
    in_use: Steps
    """With each arena counted by its live slots."""
    buffers: list[int]
    """The indices of those whose size is a number above zero, arenas included."""
    at_peak: list[tuple[int, Amount]]
    """The index of each buffer that has a share of the peak, and that share."""


def heap_of(function: FunctionFigures) -> Pool:
    buffers = _members(function, is_workgroup=False)
    held = list(function.timeline)
    shares = [
        (i, each.at_peak) for i, each in enumerate(function.buffers) if each.at_peak.value != 0
    ]
    in_use = _in_use(held, buffers, function.op_count)
    return Pool(function.peak, function.peak_position, held, in_use, list(buffers), shares)


def workgroup_of(function: FunctionFigures) -> Pool:
    buffers = _members(function, is_workgroup=True)
    whole = _changes(each for each in buffers.values() if each.arena is None)
    held = _steps(whole, function.op_count)
    in_use = _in_use(held, buffers, function.op_count)
    position = max(in_use, key=lambda step: step[1])[0]
    shares = [
        (index, each.total)
        for index, each in buffers.items()
        if each.first <= position <= each.last and not each.is_arena
    ]
    return Pool(function.workgroup, position, held, in_use, list(buffers), shares)


def _members(function: FunctionFigures, is_workgroup: bool) -> dict[int, BufferReport]:
    def belongs(buffer: BufferReport) -> bool:
        root = buffer if buffer.arena is None else function.buffers[buffer.arena]
        if is_workgroup or root.kind == "workgroup":
            return is_workgroup and root.kind == "workgroup"
        return root.kind in ("heap", "call") or root.is_arena

    return {
        i: each for i, each in enumerate(function.buffers) if each.total.value and belongs(each)
    }


def _in_use(held: Steps, buffers: dict[int, BufferReport], op_count: int) -> Steps:
    slots = [each for each in buffers.values() if each.arena in buffers]
    changes = _changes(slots)
    changes.subtract(_changes(buffers[index] for index in {slot.arena or 0 for slot in slots}))
    previous = 0
    for position, level in held:
        changes[position] += level - previous
        previous = level
    # An arena in a branch or loop may be drawn over more ops than the timeline counts it for.
    return [(position, max(level, 0)) for position, level in _steps(changes, op_count)]


def _changes(buffers: Iterable[BufferReport]) -> Counter[int]:
    changes: Counter[int] = Counter()
    for buffer in buffers:
        changes[buffer.first] += buffer.total.value or 0
        changes[buffer.last + 1] -= buffer.total.value or 0
    return changes


def _steps(changes: Counter[int], op_count: int) -> Steps:
    positions = sorted({0, *(at for at, change in changes.items() if change and at < op_count)})
    return list(zip(positions, accumulate(changes[at] for at in positions), strict=True))
