"""Divides a GPU kernel into phases, between which all threads of a workgroup wait.

A barrier counts only if every thread reaches it. One under an `scf.if` never does, and one in a
loop separates what is around the loop only if the loop is known to run:

    %v = memref.load %a[%neighbour]
    scf.for %i = %c0 to %n step %c1 { gpu.barrier }    // With %n = 0, nobody waits.
    memref.store %v, %b[%me]                           // So %b must not lie over %a.
"""

from bisect import bisect_right
from collections.abc import Iterable

from mlir_memopt.analysis.loops import trip_count
from mlir_memopt.analysis.scalars import Scalars
from mlir_memopt.model.records import Block, Op

_COUNTED_LOOPS = ("scf.for", "affine.for")


def loops_around(block: Block, kernel: Op) -> list[Op] | None:
    """Innermost first. None if anything but counted loops stands between block and kernel."""
    loops = []
    while block.parent is not kernel:
        if block.parent.name not in _COUNTED_LOOPS:
            return None
        loops.append(block.parent)
        block = block.parent.block
    return loops


def unconditional_barriers(kernel: Op) -> list[Op]:
    return [
        op for op in kernel.walk() if _is_barrier(op) and loops_around(op.block, kernel) is not None
    ]


def _is_barrier(op: Op) -> bool:
    if op.name != "gpu.barrier":
        return False
    fenced = op.attribute("address_spaces")  # After MLIR 22, a barrier may order only some memory.
    return fenced is None or "workgroup" in str(fenced)


class Phases:
    """The phases of a kernel that has a barrier just before each of the `marks`."""

    def __init__(self, kernel: Op, marks: Iterable[Op], scalars: Scalars) -> None:
        self._starts: list[int] = []
        self._skippable: list[list[Op]] = []
        self._certain: dict[Op, list[int]] = {}
        self._latest: dict[int, int] = {}
        for mark in sorted(marks, key=lambda op: op.start):
            skippable: list[Op] = []
            for loop in (*(loops_around(mark.block, kernel) or ()), kernel):
                if not skippable:
                    self._certain.setdefault(loop, []).append(mark.start)
                trips = trip_count(loop, scalars)
                if loop is not kernel and not (isinstance(trips, int) and trips > 0):
                    skippable.append(loop)
            self._starts.append(mark.start)
            self._skippable.append(skippable)

    def of(self, position: int) -> int:
        return bisect_right(self._starts, position)

    def latest(self, position: int) -> int:
        """The last phase that a thread may enter while another is still at `position`.

        That is its own phase, unless the next barriers are in loops that may not run.
        """
        skipped = []
        while position not in self._latest:
            phase = self.of(position)
            ahead = self._skippable[phase] if phase < len(self._skippable) else []
            if ends := [loop.end for loop in ahead if loop.start > position]:
                skipped.append(position)
                position = ends[-1]
            else:
                self._latest[position] = phase
        self._latest.update(dict.fromkeys(skipped, self._latest[position]))
        return self._latest[position]

    def is_in_head(self, loop: Op, position: int) -> bool:
        """Whether a thread may get there from the top of the body without a barrier."""
        return loop not in self._certain or position < self._certain[loop][0]

    def is_in_tail(self, loop: Op, position: int) -> bool:
        """Whether a thread may get from there to the end of the body without a barrier."""
        return loop not in self._certain or position >= self._certain[loop][-1]
