"""The heap bytes that are live at each position, for comparing one rewrite with another."""

from collections.abc import Callable
from typing import NamedTuple

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.analysis.lifetimes import Lifetime, counted_lifetime
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.analysis.program import Program
from mlir_memopt.model.records import Function, Op
from mlir_memopt.model.sizes import NOMINAL_EXTENT, Size, estimate
from mlir_memopt.solvers.spans import stack_up


class Scale(NamedTuple):
    """A way to count bytes: with each dynamic size at `extent`, and alignment padding or not."""

    extent: int = NOMINAL_EXTENT
    is_padded: bool = False

    def bytes(self, size: Size, padding: int) -> int:
        return estimate(size, self.extent) + padding * self.is_padded

    def weigh(self, buffer: Buffer) -> int:
        return (
            buffer.estimated_bytes
            if self is NOMINAL
            else self.bytes(buffer.bytes or 0, buffer.padding)
        )


NOMINAL = Scale()
_OTHER_SCALES = [Scale(extent) for extent in (1, 4, 16, 64, 4096)]


def other_scales(program: Program, memory: Memory) -> list[Scale]:
    """What is chosen at the nominal scale is checked at these, if the peak may move with them."""
    is_dynamic = not all(isinstance(buffer.bytes or 0, int) for buffer in memory.heap)
    return _OTHER_SCALES if is_dynamic or (memory.calls and program.has_dynamic_sizes) else []


def levels(
    program: Program,
    memory: Memory,
    scale: Scale = NOMINAL,
    span: Callable[[Buffer, Function], Lifetime] = counted_lifetime,
) -> list[int]:
    """By position, callees' peaks included."""
    function, weigh = memory.function, scale.weigh
    spans = [(*span(b, function), weigh(b)) for b in memory.heap if b.accesses or b.pinned]
    recursive = []
    for call in memory.calls:
        spans.append((call.start, call.start, _callee_peak(program, function, call, scale)))
        if program.callee(function, call) and not program.earlier_callee(function, call):
            recursive.append(call)
    live = stack_up(spans, len(function.ops))
    if recursive:
        # What is held across a recursive call is held at every depth, so the peak is there.
        deeper = sum(map(weigh, memory.heap))
        for call in recursive:
            live[call.start] += deeper
    return live


def _callee_peak(program: Program, caller: Function, call: Op, scale: Scale) -> int:
    """What a call adds, beyond the results that its caller already counts."""
    callee, peaks = program.earlier_callee(caller, call), program.peaks
    if callee is None:
        return 0
    pending = [callee]
    while scale not in peaks[callee]:  # A loop, because call chains can be very long.
        memory = program.memory(pending[-1])
        inner = (program.earlier_callee(memory.function, call) for call in memory.calls)
        if missing := [each for each in inner if each and scale not in peaks[each]]:
            pending += missing
        else:
            returned = sum(scale.weigh(buffer) for buffer in memory.heap if buffer.returned)
            peaks[pending.pop()][scale] = max(0, max(levels(program, memory, scale)) - returned)
    return peaks[callee][scale]
