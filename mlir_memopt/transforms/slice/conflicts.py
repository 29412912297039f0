"""The rules that any loop must keep, whether it recomputes halos or streams."""

from collections import defaultdict
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.model.refusal import Refusal
from mlir_memopt.model.semantics import WRITE
from mlir_memopt.transforms.slice.bands import UNCUT
from mlir_memopt.transforms.slice.groups import Cut, Group
from mlir_memopt.transforms.slice.sliceable import Use

Uses: TypeAlias = dict[Buffer, list[tuple[int, Use]]]
"""For each buffer, its uses in order, with the index of each one's op."""


@dataclass(eq=False)
class Conflict(Refusal):
    buffer: Buffer | None = None
    """Making it inner may resolve the conflict."""


def uses_of(cuts: Sequence[Cut]) -> Uses:
    uses: Uses = defaultdict(list)
    for index, cut in enumerate(cuts):
        for use in cut.op.uses:
            uses[use.buffer].append((index, use))
    return uses


def check_own_band(group: Group, cut: Cut, output: Buffer) -> Refusal | None:
    """An iteration must have its columns of an output to itself, for reading as for writing.

    out[h + k] += in[h] * w[k]    // Slices of h would add to out[2] in another order.
    """
    bands = [group.band(cut, use) for use in cut.op.uses if use.buffer is output]
    known = [band for band in bands if band]
    if len(known) == len(bands):
        width = max(b.start + b.overhang for b in known) - min(b.start for b in known)
        if cut.loop == UNCUT or width <= 0:
            return None
    return Refusal("one iteration of an op uses what another writes", cut.op.structured.op)


def check_outer(
    cuts: Sequence[Cut],
    outer: Uses,
    keeps_order: Callable[[Buffer], bool],
    with_halos: Container[int] = (),
) -> Refusal | None:
    """Slices run out of the original order, so every write must still meet the same reads.

        a = f(x)              // The first slice of b would need a[99], which the last one writes.
        b[i] = a[99 - i]

    A buffer that one op has to itself is safe if that op runs each iteration once, in order.
    Nothing can be proved of two buffers that may overlap at an unknown distance.
    """
    aliasing = sum(buffer.may_alias for buffer in outer)
    for buffer, uses in outer.items():
        writer = next((cuts[index] for index, use in uses if use.use & WRITE), None)
        if writer is None:
            continue
        op = writer.op.structured.op
        if buffer.may_alias and aliasing > 1:
            return Refusal("an output may overlap an input; mark it llvm.noalias if it cannot", op)
        first, last = uses[0][0], uses[-1][0]
        is_alone = first == last and first not in with_halos and _is_in_order(writer, buffer)
        if not (is_alone or keeps_order(buffer)):
            return Conflict("a slice would use what another slice writes", op, buffer=buffer)
    return None


def _is_in_order(cut: Cut, output: Buffer) -> bool:
    """For an accumulator, `may_cut` has seen to it: it allows only the outermost reduction."""
    op, loop = cut.op, cut.loop
    if loop == UNCUT or op.keeps_order(loop, output):
        return True
    return op.reduces(loop) and sum(use.buffer is output for use in op.uses) == 1
