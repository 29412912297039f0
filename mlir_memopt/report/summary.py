"""The heading of a function in a report, and the lines of facts beneath it."""

from collections.abc import Callable, Iterator

from mlir_memopt.report.amounts import ZERO, Amount, add_up, rank
from mlir_memopt.report.figures import NOT_RECORDED, FunctionFigures
from mlir_memopt.report.places import Places
from mlir_memopt.report.speller import Speller
from mlir_memopt.units import format_bytes

_MOST_ARENAS = 4


class Summary:
    """Of a function, or of the function `before` and after it was optimized."""

    def __init__(
        self, function: FunctionFigures, before: FunctionFigures | None, spell: Speller
    ) -> None:
        self._function, self._before, self._spell = function, before, spell
        self._stages = [before, function] if before else [function]
        self._has_workgroup = any(stage.workgroup != ZERO for stage in self._stages)

    def heading(self) -> str:
        return f"@{self._function.name}: peak {self._with_ratio([s.peak for s in self._stages])}"

    def page_heading(self) -> str:
        """Names each pool that the page draws. A GPU kernel has only workgroup memory."""
        if not self._has_workgroup:
            return self.heading()
        has_heap = any(stage.peak != ZERO for stage in self._stages)
        start = f"{self.heading()}," if has_heap else f"@{self._function.name}:"
        return f"{start} workgroup memory {self._with_ratio([s.workgroup for s in self._stages])}"

    def facts(self, places: Places) -> Iterator[str]:
        function, stages, spell = self._function, self._stages, self._spell
        yield from self._doubts()
        yield from self._reached_at(places)
        if any(stage.allocations != ZERO for stage in stages):
            counts = " -> ".join(spell.count(stage.allocations) for stage in stages)
            allocated = " -> ".join(spell(stage.allocated) for stage in stages)
            yield f"heap allocations: {counts} (in all {allocated})"
        yield from self._freed_at_last_use()
        yield from self._arenas()
        if self._has_workgroup:
            yield f"workgroup memory: {' -> '.join(spell(stage.workgroup) for stage in stages)}"
        if function.registers is not None and function.registers_location:
            place = places.line_of(function.registers_location).label
            yield f"registers per thread: about {function.registers}, at {place}"
        yield from self._beside_the_peak()

    def _doubts(self) -> Iterator[str]:
        function = self._function
        if function.peak.value is None:
            yield f"the peak is not a number: {function.peak.reason}{advice_on_shapes(function)}"
            if function.peak_bound is not None:
                bounds = [Amount(stage.peak_bound) for stage in self._stages]
                yield f"at most, within the arguments' bounds: {self._with_ratio(bounds)}"
        for caveat in function.peak_caveats:
            yield f"the peak is not exact: {caveat}"

    def _reached_at(self, places: Places) -> Iterator[str]:
        whens = [" before", " after"] if self._before else [""]
        parts = [
            places.line_of(stage.peak_location).label + when
            for stage, when in zip(self._stages, whens, strict=True)
            if stage.peak_location
        ]
        if parts:
            yield f"reached at {', and at '.join(parts)}"

    def _freed_at_last_use(self) -> Iterator[str]:
        """Upstream frees everything at the end by default, so its peak would flatter the gain."""
        early, peak = self._stages[0].last_use_peak, self._function.peak
        if early.value is None and early.formula is None:
            return
        if self._before and self._before.peak != ZERO:
            yield f"against freeing each buffer at its last use: {self._with_ratio([early, peak])}"
        elif not self._before and self._spell(early) != self._spell(peak):
            yield f"with each buffer freed at its last use: {self._spell(early)}"

    def _arenas(self) -> Iterator[str]:
        arenas = [buffer for buffer in self._function.buffers if buffer.is_arena]
        for arena in sorted(arenas, key=lambda each: -rank(each.size))[:_MOST_ARENAS]:
            bound = arena.lower_bound
            limit = "" if bound is None else f", lower bound {format_bytes(bound)}"
            is_returned = arena.kind == "heap" and arena.last == self._function.op_count - 1
            place = "returned" if is_returned else arena.kind
            yield f"arena ({place}): {self._spell(arena.size)}{limit}"
        if len(arenas) > _MOST_ARENAS:
            yield f"smaller arenas: {len(arenas) - _MOST_ARENAS}"

    def _beside_the_peak(self) -> Iterator[str]:
        """What else a call needs, and the sums to hold against a device."""
        stages = self._stages

        def spell(figure: Callable[[FunctionFigures], Amount]) -> str:
            return " -> ".join(dict.fromkeys(self._spell(figure(stage)) for stage in stages))

        constants = spell(lambda stage: stage.constants)
        if all({stage.constants, *_beside_heap(stage)} == {ZERO} for stage in stages):
            return
        if self._function.constants == NOT_RECORDED:
            yield from [f"stack: {spell(lambda s: s.stack)}"] * (self._function.stack != ZERO)
            return
        parts = [
            f"constants: {constants}",
            f"arguments: {spell(lambda stage: stage.arguments)}",
            f"stack: {spell(lambda stage: stage.stack)}",
        ]
        has_globals = any(stage.globals != ZERO for stage in stages)
        if has_globals:
            parts.append(f"mutable globals: {spell(lambda stage: stage.globals)}")
        yield ", ".join(parts)
        if all(map(_has_one_ram, stages)):
            terms = "peak + arguments + stack" + " + globals" * has_globals
            yield f"RAM: {spell(_ram)} ({terms}), flash: {constants} (constants) + code"

    def _with_ratio(self, amounts: list[Amount]) -> str:
        old, new = amounts[0].value, amounts[-1].value
        ratio = f" ({new / old:.2f}x)" if len(amounts) == 2 and old and new is not None else ""
        return " -> ".join(map(self._spell, amounts)) + ratio


def advice_on_shapes(function: FunctionFigures) -> str:
    """Empty unless following it makes the peak a number."""
    if not function.needs_shapes:
        return ""
    # Without --function, shapes go only to the functions that are called from outside.
    flags = "--arg or --size" + ("" if function.is_public else ", with --function")
    return f"; try giving the arguments' shapes ({flags})"


def _beside_heap(function: FunctionFigures) -> list[Amount]:
    return [function.arguments, function.stack, function.globals]


def _ram(function: FunctionFigures) -> Amount:
    return add_up([function.peak, *_beside_heap(function)])


def _has_one_ram(function: FunctionFigures) -> bool:
    """A sum over several memory spaces would say nothing about any of them."""
    return _ram(function).value is not None and not any(each.space for each in function.buffers)
