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


class Storage(NamedTuple):
    """An allocation that a rewrite would make."""

    bytes: Size
    space: str = ""
    padding: int = 0


class Scale(NamedTuple):
    """A way to count bytes."""

    extent: int = NOMINAL_EXTENT
    """What each dynamic size is taken to be."""
    is_padded: bool = False
    """Whether the bytes that `malloc` is asked for in order to align count too."""
    space: str | None = None
    """The memory space that counts. All do if it is None."""

    def weigh(self, held: Buffer | Storage) -> int:
        if self is NOMINAL and isinstance(held, Buffer):
            return held.estimated_bytes
        space = held.type.space if isinstance(held, Buffer) else held.space
        if self.space not in (None, space):
            return 0
        return estimate(held.bytes or 0, self.extent) + (held.padding if self.is_padded else 0)


NOMINAL = Scale()
_OTHER_EXTENTS = (1, 4, 16, 64, 4096)


def goals(program: Program, space: str | None = None) -> list[Scale]:
    """The peaks that a transform lowers, one after another: that of each space, or of `space`."""
    if len(program.heap_spaces) < 2:
        return [NOMINAL] if space is None or space in program.heap_spaces else []
    return [Scale(space=each) for each in program.heap_spaces if space in (None, each)]


def other_scales(program: Program, memory: Memory) -> list[Scale]:
    """The scales besides `NOMINAL` at which the peak must not rise."""
    is_dynamic = not all(isinstance(buffer.bytes or 0, int) for buffer in memory.heap)
    varies = is_dynamic or (memory.calls and program.has_dynamic_sizes)
    extents = (NOMINAL_EXTENT, *(_OTHER_EXTENTS if varies else ()))
    spaces = dict.fromkeys([None, *(goal.space for goal in goals(program))])
    return [Scale(extent, space=space) for space in spaces for extent in extents][1:]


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
