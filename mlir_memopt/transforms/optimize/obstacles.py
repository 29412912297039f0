"""Says what keeps each buffer at the peak from shrinking, once every transform has had its turn."""

from collections.abc import Iterator
from itertools import accumulate

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.analysis.lifetimes import counted_lifetime, step_of
from mlir_memopt.cost.levels import goals, levels
from mlir_memopt.cost.tuning import FIRST_CUT_GAIN
from mlir_memopt.model.records import Op
from mlir_memopt.model.refusal import Grounds, Refusal, limited, unprofitable
from mlir_memopt.passes.function_pass import Remarks
from mlir_memopt.rewriting.rewriter import Rewriter


class Obstacles:
    """The strongest refusal wins, whichever transform made it."""

    def __init__(self, rewriter: Rewriter, remarks: Remarks, smallest: int) -> None:
        """Buffers of fewer than `smallest` bytes are not sliced."""
        self._rewriter, self._remarks, self._smallest = rewriter, remarks, smallest
        self._first_sliced: int | None = None

    def start_slicing(self) -> None:
        """The allocations and loops that are made from now on are those of slices."""
        self._first_sliced = self._first_sliced or len(self._rewriter.program.snapshot.values)

    def explain(self, option: Refusal | None) -> None:
        """`option` is given if the user asked for less than the lowest peak."""
        for buffer in self._at_peak():
            self._remarks.blame(buffer, _inherent(buffer) or option or self._obstacle(buffer))

    def _at_peak(self) -> Iterator[Buffer]:
        program, memory = self._rewriter.program, self._rewriter.refresh()
        for goal in goals(program):
            live = levels(program, memory, goal)
            # Once buffers are in an arena, a place that is nearly as high may be the peak.
            high = max(live, default=0) * (1 - FIRST_CUT_GAIN)
            high_before = [0, *accumulate(level >= high for level in live)]
            for buffer in memory.heap:
                first, last = counted_lifetime(buffer, memory.function)
                is_held = goal.weigh(buffer) and (buffer.accesses or buffer.pinned)
                if is_held and high_before[last + 1] > high_before[first]:
                    yield buffer

    def _obstacle(self, buffer: Buffer) -> Refusal:
        if self._first_sliced and buffer.value.id >= self._first_sliced:
            return unprofitable("it is a slice already")
        # Of equal grounds the latest holds: it is about the program as it now stands.
        refusals = self._remarks.refusals(buffer)[::-1]
        strongest = max(refusals, key=lambda refusal: refusal.grounds, default=None)
        if strongest and strongest.grounds is Grounds.LIMITED:
            return strongest
        if crossing := self._crossing(buffer):
            return crossing
        if strongest and strongest.grounds > Grounds.INAPPLICABLE:
            return strongest
        if buffer.estimated_bytes < self._smallest:
            return limited("it is too small to slice; see min-slice-bytes")
        return unprofitable(f"slicing found no loop that saves {FIRST_CUT_GAIN:.0%} of the peak")

    def _crossing(self, buffer: Buffer) -> Refusal | None:
        """For a buffer that carries values into a loop of slices, or out of one."""
        steps = [step_of(buffer.home, access.op) for access in buffer.accesses]
        loops = [step for step in steps if self._is_sliced(step)]
        if not loops:
            return None
        last = next((a.op for a in reversed(buffer.accesses) if not loops[0].contains(a.op)), None)
        if last and last.start > loops[0].end:
            return unprofitable("a loop of slices uses it, and so does an op after that loop", last)
        return unprofitable("all of it is written before the loop of slices that uses it", last)

    def _is_sliced(self, op: Op) -> bool:
        first = self._first_sliced
        return op.name == "scf.for" and first is not None and op.body.arguments[0].id >= first


def _inherent(buffer: Buffer) -> Refusal | None:
    if buffer.returned:
        return Refusal("it is returned", buffer.returned)
    return Refusal(buffer.unrelocatable, buffer.escape) if buffer.unrelocatable else None
