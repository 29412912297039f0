"""Measures an optimized program for a budget, by the same figures that the report gives."""

from collections.abc import Iterator
from typing import NamedTuple

from mlir_memopt.analysis.program import Program
from mlir_memopt.diagnostics import Diagnostic, Location, MemoptError
from mlir_memopt.model.locations import distance_from_user, read_location
from mlir_memopt.model.max_shapes import MAX_SHAPE
from mlir_memopt.model.records import Op
from mlir_memopt.model.sizes import estimate
from mlir_memopt.transforms.optimize.budget import DEFAULT_SPACE, Budget, space_name, spaces_named
from mlir_memopt.units import format_bytes
from mlir_memopt.usage.accounts import Measure
from mlir_memopt.usage.functions import FunctionUsage, usage_of

_HOLDERS_NAMED = 8


class _Worst(NamedTuple):
    """The function that peaks highest in a memory space."""

    peak: int
    name: str = ""
    location: Location | None = None
    holders: tuple[Diagnostic, ...] = ()


class Outcome:
    """Plain data, which outlives the trial. Alignment padding counts: `malloc` is asked for it."""

    def __init__(self, program: Program, budget: Budget) -> None:
        self._budget = budget
        usages = [
            usage
            for usage in usage_of(program, {})
            # Any other function is counted in its callers, who know its sizes.
            if usage.function.is_public
            or usage.function not in program.callers
            or usage.function in program.reentered
        ]
        self._worst = {name: _worst(program, usages, name) for name in budget}
        self.warnings = [*_uncounted(usages), *_unused(program, budget)] if budget else []
        self.estimated_peak = max(
            (estimate(size) for usage in usages for size in usage.peak_requested.candidates),
            default=0,
        )

    @property
    def excess(self) -> int:
        return sum(max(0, self._worst[name].peak - limit) for name, limit in self._budget.items())

    def is_within(self, other: "Outcome") -> bool:
        return all(worst.peak <= other._worst[name].peak for name, worst in self._worst.items())

    def error(self) -> MemoptError:
        name = max(self._budget, key=lambda name: self._worst[name].peak - self._budget[name])
        peak, function, location, holders = self._worst[name]
        message = (
            f"@{function} does not fit the budget of {format_bytes(self._budget[name])}"
            + (f" in memory space {name}" if name else "")
            + f": the lowest peak reached is {format_bytes(peak)} ({peak} bytes)"
        )
        return MemoptError(message, location, holders)


def _worst(program: Program, usages: list[FunctionUsage], name: str | None) -> _Worst:
    spaces = spaces_named(name, {"", *program.heap_spaces})
    peaks = [(sum(_peak(usage, space) for space in spaces), usage) for usage in usages]
    if not peaks:
        return _Worst(0)
    peak, usage = max(peaks, key=lambda pair: pair[0])
    held = [
        (estimate(item.at_peak), item)
        for item in usage.items
        if item.at_peak and (name is None or (item.value and item.value.type.space in spaces))
    ]
    notes = tuple(
        Diagnostic(
            "note",
            f"{format_bytes(size)} at the peak: "
            + (f"{item.value.type.handle}" if item.value else "in the callee"),
            _own_line(_location(item.op)),
        )
        for size, item in sorted(held, key=lambda pair: -pair[0])[:_HOLDERS_NAMED]
    )
    return _Worst(peak, usage.function.name, _location(usage.function.op), notes)


def _peak(usage: FunctionUsage, space: str | None) -> int:
    """At the worst sizes that the bounds of the arguments allow."""
    function, ranges = usage.function, usage.account.memory.ranges
    peak = 0
    for candidate in usage.peak_of(Measure(unit="requested", space=space)).candidates:
        highest = ranges.highest(candidate)
        if not isinstance(highest, int):
            advice = f"bound its arguments with '{MAX_SHAPE}' or --max-shape, or use budget=lowest"
            raise MemoptError(
                f"no budget can be promised for @{function.name}: "
                "its peak depends on sizes or trip counts that are only known at run time",
                _location(function.op),
                (Diagnostic("note", advice),),
            )
        peak = max(peak, highest)
    return peak


def _uncounted(usages: list[FunctionUsage]) -> Iterator[Diagnostic]:
    for op, message in filter(None, dict.fromkeys(usage.account.uncounted for usage in usages)):
        yield Diagnostic(
            "warning", f"the budget holds only for what is counted: {message}", _location(op)
        )


def _unused(program: Program, budget: Budget) -> Iterator[Diagnostic]:
    used = [space_name(space) for space in program.heap_spaces]
    for name in budget:
        if name not in (None, DEFAULT_SPACE, *used):
            message = f"the budget names memory space {name}, in which nothing is allocated"
            note = Diagnostic("note", f"the spaces with allocations: {', '.join(used) or 'none'}")
            yield Diagnostic(
                "warning", message, read_location(program.snapshot.root.location), (note,)
            )


def _location(op: Op) -> Location:
    return read_location(op.handle.location)


def _own_line(location: Location) -> Location:
    """Of a call stack, the one frame under which the report files it."""
    frame = min(location.frames, key=lambda frame: distance_from_user(frame.file), default=None)
    if frame is None:
        return location
    return Location(f'loc("{frame.file}":{frame.line}:{frame.column})', (frame,))
