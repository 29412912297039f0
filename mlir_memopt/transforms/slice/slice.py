"""`memopt-slice`: run the ops at the peak a slice at a time, so that their buffers shrink."""

from dataclasses import dataclass
from typing import TypeAlias

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.cost.dependences import Dependences
from mlir_memopt.cost.levels import levels, other_scales
from mlir_memopt.model.records import Op
from mlir_memopt.passes.base import option
from mlir_memopt.passes.function_pass import FunctionPass, Remarks
from mlir_memopt.rewriting.placement import reorder
from mlir_memopt.rewriting.rewriter import Rewriter
from mlir_memopt.transforms.slice.growth import Patterns
from mlir_memopt.transforms.slice.loop_plan import SliceLimits
from mlir_memopt.transforms.slice.loop_writer import write_loop
from mlir_memopt.transforms.slice.other_sizes import Levels
from mlir_memopt.transforms.slice.slicer import Slicer
from mlir_memopt.units import parse_bytes

MIN_SLICE_BYTES = 512

_FIRST_GAIN, _SECOND_GAIN = 0.05, 0.15
"""The share of the peak that a round must save. The second cuts the loops of the first along
another axis, at a greater cost in code, so it must also save `_SECOND_SLICES` of the least size."""
_SECOND_SLICES = 64
_SLACK = 1.02
"""Without a budget, this much memory is traded for longer slices."""

_Overwrite: TypeAlias = tuple[Buffer, Buffer, Op]
"""An output, the input whose place it takes, and the first op of their loop."""


@dataclass(frozen=True)
class Slice(FunctionPass):
    """Run the linalg ops at the peak in a loop over slices, so that their buffers shrink."""

    name = "memopt-slice"

    budget: int | None = option(None, "stop as soon as the peak is this low", parse_bytes)
    min_slice_bytes: int = option(MIN_SLICE_BYTES, "the least size of a slice", parse_bytes)
    max_work: float = option(10.0, "percent of a loop's work that recomputing halos may add")

    def rewrite(self, rewriter: Rewriter, remarks: Remarks) -> None:
        if self._round(rewriter, remarks, _FIRST_GAIN, 0):
            self._round(rewriter, remarks, _SECOND_GAIN, _SECOND_SLICES * self.min_slice_bytes)

    def _round(self, rewriter: Rewriter, remarks: Remarks, share: float, least: int) -> bool:
        memory = rewriter.refresh()
        large = [
            b
            for b in memory.heap
            if not b.unrelocatable and b.estimated_bytes >= 2 * self.min_slice_bytes
        ]
        before = max(levels(rewriter.program, memory)) if large else 0
        goal = before - (max(before * share, least) if self.budget is None else 0)
        if goal <= (self.budget or 0):
            return False
        dependences = Dependences(rewriter.program, memory)
        limits = SliceLimits(self.min_slice_bytes, max(self.max_work, 1e-9) / 100)
        blocks = dict.fromkeys(buffer.home for buffer in large)
        starts = sorted(block.start for block in blocks)
        patterns: Patterns = {}
        others = _other_levels(rewriter)
        slicers = [Slicer(dependences, b, limits, starts, patterns, others) for b in blocks]
        peaks = {slicer: slicer.peak for slicer in slicers}
        floor = self.budget or 0
        for slicer in sorted(slicers, key=lambda slicer: -peaks[slicer]):
            floor = max(floor, slicer.lower(floor, goal))
            if slicer.stuck:
                remarks.kept(*slicer.stuck)
            if floor >= goal:
                return False
        ceiling = min(int(floor * _SLACK), before - 1) if self.budget is None else floor
        changed = [slicer for slicer in slicers if slicer.loops]
        overwrites = []
        for slicer in changed:
            slicer.lengthen(ceiling)
            overwrites += _write(rewriter, remarks, slicer)
        _overwrite(rewriter, overwrites)
        return bool(changed)


def _other_levels(rewriter: Rewriter) -> list[Levels]:
    program, memory = rewriter.program, rewriter.memory
    lives = {scale: levels(program, memory, scale) for scale in other_scales(program, memory)}
    return [Levels(scale, live, max(live)) for scale, live in lives.items()]


def _write(rewriter: Rewriter, remarks: Remarks, slicer: Slicer) -> list[_Overwrite]:
    ops: list[Op] = []
    for step in filter(None, slicer.timeline.steps):
        loop = slicer.loops.get(step)
        ops += [span.step.op for span in loop.proof.ranges] if loop else [step.op]
    reorder(rewriter.editor, slicer.block, ops)
    overwrites = []
    for step in sorted(slicer.loops, key=slicer.timeline.places.__getitem__):
        loop = slicer.loops[step]
        originals = [span.step.op for span in loop.proof.ranges]
        largest = max(
            (shrunk.buffer for shrunk in loop.inner), key=lambda buffer: buffer.estimated_bytes
        )
        remarks.did(largest.op, f"sliced {len(originals)} ops, which shrinks {{}}", largest)
        previous = originals[0].previous
        write_loop(rewriter, loop, originals[0])
        start = previous.next if previous else slicer.block.first
        assert start is not None
        for output, source in loop.overwrites.items():
            remarks.did(output.op, "wrote {} over a dying input, slice by slice", output)
            overwrites.append((output, source, start))
        for op in originals:
            rewriter.editor.erase(op)
    return overwrites


def _overwrite(rewriter: Rewriter, overwrites: list[_Overwrite]) -> None:
    if overwrites:
        rewriter.function.renumber()
    hosts: dict[Buffer, Buffer] = {}
    for output, source, start in overwrites:
        host = hosts[output] = hosts.get(source, source)
        rewriter.align(host, output.stated_alignment)
        rewriter.share(output, start, host.value)
