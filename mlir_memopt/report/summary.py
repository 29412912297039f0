"""The heading of a function in a report, and the lines of facts beneath it."""

from collections.abc import Callable, Iterator

from mlir_memopt.report.amounts import ZERO, Amount, add_up
from mlir_memopt.report.figures import NOT_RECORDED, FunctionFigures
from mlir_memopt.report.places import Places
from mlir_memopt.units import format_bytes

_Stages = list[FunctionFigures]
"""A function, or the function before and after it was optimized."""


def heading(function: FunctionFigures, before: FunctionFigures | None) -> str:
    peaks = [before.peak, function.peak] if before else [function.peak]
    return f"@{function.name}: peak {_with_ratio(peaks)}"


def page_heading(function: FunctionFigures, before: FunctionFigures | None) -> str:
    """Names each pool that the page draws. A GPU kernel has only workgroup memory."""
    stages = [before, function] if before else [function]
    workgroups = [stage.workgroup for stage in stages]
    if {*workgroups} == {ZERO}:
        return heading(function, before)
    has_heap = any(stage.peak != ZERO for stage in stages)
    start = f"{heading(function, before)}," if has_heap else f"@{function.name}:"
    return f"{start} workgroup memory {_with_ratio(workgroups)}"


def facts(
    function: FunctionFigures, before: FunctionFigures | None, places: Places
) -> Iterator[str]:
    stages = [before, function] if before else [function]
    yield from _doubts(function)
    yield from _reached_at(stages, places)
    if any(stage.allocations != ZERO for stage in stages):
        counts = " -> ".join(_count(stage.allocations) for stage in stages)
        allocated = " -> ".join(str(stage.allocated) for stage in stages)
        yield f"heap allocations: {counts} (in all {allocated})"
    yield from _freed_at_last_use(function, before)
    yield from _arenas(function)
    if any(stage.workgroup != ZERO for stage in stages):
        yield f"workgroup memory: {' -> '.join(str(stage.workgroup) for stage in stages)}"
    if function.registers is not None and function.registers_location:
        place = places.line_of(function.registers_location).label
        yield f"registers per thread: about {function.registers}, at {place}"
    yield from _beside_the_peak(stages)


def advice_on_shapes(function: FunctionFigures) -> str:
    """Empty unless following it makes the peak a number."""
    if not function.needs_shapes:
        return ""
    # Without --function, shapes go only to the functions that are called from outside.
    flags = "--arg or --size" + ("" if function.is_public else ", with --function")
    return f"; try giving the arguments' shapes ({flags})"


def _doubts(function: FunctionFigures) -> Iterator[str]:
    if function.peak.value is None:
        yield f"the peak is not a number: {function.peak.reason}{advice_on_shapes(function)}"
    for caveat in function.peak_caveats:
        yield f"the peak is not exact: {caveat}"


def _reached_at(stages: _Stages, places: Places) -> Iterator[str]:
    whens = [" before", " after"] if len(stages) == 2 else [""]
    parts = [
        places.line_of(stage.peak_location).label + when
        for stage, when in zip(stages, whens, strict=True)
        if stage.peak_location
    ]
    if parts:
        yield f"reached at {', and at '.join(parts)}"


def _freed_at_last_use(function: FunctionFigures, before: FunctionFigures | None) -> Iterator[str]:
    """Upstream frees everything at the end by default, so its peak alone would flatter the gain."""
    early = (before or function).last_use_peak
    if early.value is None and early.formula is None:
        return
    if before and before.peak != ZERO:
        yield f"against freeing each buffer at its last use: {_with_ratio([early, function.peak])}"
    elif not before and early != function.peak:
        yield f"with each buffer freed at its last use: {early}"


def _arenas(function: FunctionFigures) -> Iterator[str]:
    for arena in (buffer for buffer in function.buffers if buffer.is_arena):
        bound = arena.lower_bound
        limit = "" if bound is None else f", lower bound {format_bytes(bound)}"
        is_returned = arena.kind == "heap" and arena.last == function.op_count - 1
        yield f"arena ({'returned' if is_returned else arena.kind}): {arena.size}{limit}"


def _beside_the_peak(stages: _Stages) -> Iterator[str]:
    """What else a call needs, and the sums to hold against a device."""

    def spell(figure: Callable[[FunctionFigures], Amount]) -> str:
        return " -> ".join(dict.fromkeys(str(figure(stage)) for stage in stages))

    others = {amount for stage in stages for amount in (stage.constants, *_beside_heap(stage))}
    if others == {ZERO} or NOT_RECORDED in others:
        if any(stage.stack != ZERO for stage in stages):
            yield f"stack: {spell(lambda stage: stage.stack)}"
        return
    parts = [
        f"constants: {spell(lambda stage: stage.constants)}",
        f"arguments: {spell(lambda stage: stage.arguments)}",
        f"stack: {spell(lambda stage: stage.stack)}",
    ]
    has_globals = any(stage.globals != ZERO for stage in stages)
    if has_globals:
        parts.append(f"mutable globals: {spell(lambda stage: stage.globals)}")
    yield ", ".join(parts)
    if all(map(_has_one_ram, stages)):
        ram, flash = spell(_ram), spell(lambda stage: stage.constants)
        terms = "peak + arguments + stack" + " + globals" * has_globals
        yield f"RAM: {ram} ({terms}), flash: {flash} (constants) + code"


def _beside_heap(function: FunctionFigures) -> list[Amount]:
    return [function.arguments, function.stack, function.globals]


def _ram(function: FunctionFigures) -> Amount:
    return add_up([function.peak, *_beside_heap(function)])


def _has_one_ram(function: FunctionFigures) -> bool:
    """A sum over several memory spaces would say nothing about any of them."""
    return _ram(function).value is not None and not any(each.space for each in function.buffers)


def _with_ratio(amounts: list[Amount]) -> str:
    old, new = amounts[0].value, amounts[-1].value
    ratio = f" ({new / old:.2f}x)" if len(amounts) == 2 and old and new is not None else ""
    return " -> ".join(map(str, amounts)) + ratio


def _count(amount: Amount) -> str:
    return str(amount if amount.value is None else amount.value)
