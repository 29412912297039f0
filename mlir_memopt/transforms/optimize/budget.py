"""Checks a program against a budget, by the same figures that the report gives."""

from typing import NamedTuple

from mlir_memopt.analysis.program import Program
from mlir_memopt.diagnostics import Diagnostic, Location, MemoptError
from mlir_memopt.model.locations import distance_from_user, read_location
from mlir_memopt.model.semantics import Kind
from mlir_memopt.model.sizes import estimate
from mlir_memopt.units import format_bytes
from mlir_memopt.usage.functions import FunctionUsage, usage_of

_HOLDERS_NAMED = 8


class Shortfall(NamedTuple):
    peak: int
    error: MemoptError


def shortfall(program: Program, budget: int) -> Shortfall | None:
    """The worst function, unless all fit. Alignment padding counts: `malloc` is asked for it."""
    peaks = [(_peak(usage), usage) for usage in usage_of(program, {})]
    peak, usage = max(peaks, key=lambda pair: pair[0], default=(0, None))
    if usage is None or peak <= budget:
        return None
    holders = sorted((i for i in usage.items if i.at_peak), key=lambda i: -estimate(i.at_peak))
    notes = [
        Diagnostic(
            "note",
            f"{format_bytes(estimate(item.at_peak))} at the peak: "
            + (f"{item.value.type.handle}" if item.value else "in the callee"),
            _own_line(read_location(item.op.handle.location)),
        )
        for item in holders[:_HOLDERS_NAMED]
    ]
    message = (
        f"@{usage.function.name} does not fit the budget of {format_bytes(budget)}: "
        f"the lowest peak reached is {format_bytes(peak)} ({peak} bytes)"
    )
    location = read_location(usage.function.op.handle.location)
    return Shortfall(peak, MemoptError(message, location, tuple(notes)))


def _own_line(location: Location) -> Location:
    """Of a call stack, the one frame under which the report files it."""
    frame = min(location.frames, key=lambda frame: distance_from_user(frame.file), default=None)
    if frame is None:
        return location
    return Location(f'loc("{frame.file}":{frame.line}:{frame.column})', (frame,))


def _peak(usage: FunctionUsage) -> int:
    for op in usage.function.ops:
        if op.name == "gpu.alloc" and op.kind is Kind.UNKNOWN:
            message = f"no budget can be promised for @{usage.function.name}: this is not counted"
            raise MemoptError(message, read_location(op.handle.location))
    candidates = usage.peak_requested.candidates
    if not all(isinstance(size, int) for size in candidates):
        raise MemoptError(
            f"no budget can be promised for @{usage.function.name}: "
            "its peak depends on sizes or trip counts that are only known at run time",
            read_location(usage.function.op.handle.location),
        )
    return max(map(estimate, candidates), default=0)
