"""`memopt-split-lifetimes`: one buffer for each content, live only while it is needed."""

from dataclasses import dataclass

from mlir_memopt.analysis.buffers import Access, Buffer
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.model.records import Block
from mlir_memopt.model.semantics import WRITE
from mlir_memopt.passes.function_pass import Remarks
from mlir_memopt.rewriting.placement import tighten
from mlir_memopt.rewriting.rewriter import Rewriter
from mlir_memopt.rewriting.shapes import resolve_shapes
from mlir_memopt.transforms.nests.structured_pass import StructuredPass
from mlir_memopt.transforms.split_lifetimes.constant_fills import (
    fill_instead_of_copying,
    refill_before_uses,
)
from mlir_memopt.transforms.split_lifetimes.dead_writes import erase_dead_writes

_MAY_HOLD_ALLOCATIONS = (
    "scf.for",
    "scf.while",
    "scf.if",
    "scf.index_switch",
    "affine.for",
    "affine.if",
)


@dataclass(frozen=True)
class SplitLifetimes(StructuredPass):
    """Start a new buffer at each full overwrite, and allocate and free next to the uses."""

    name = "memopt-split-lifetimes"

    def rewrite(self, rewriter: Rewriter, remarks: Remarks) -> None:
        split_contents(rewriter, remarks)
        managed = rewriter.refresh().managed
        for buffer in managed:
            if not buffer.accesses:
                remarks.did(buffer.op, "erased the unused {}", buffer)
        for buffer in tighten(rewriter.editor, managed):
            if buffer.accesses:
                remarks.did(buffer.op, "tightened the lifetime of {}", buffer)
        rewriter.finish_as_placed()


def split_contents(rewriter: Rewriter, remarks: Remarks) -> None:
    """All of the pass but the placing of allocations and frees."""
    if not rewriter.refresh().heap:
        return
    resolve_shapes(rewriter)
    fill_instead_of_copying(rewriter, remarks)
    refill_before_uses(rewriter, remarks)
    erase_dead_writes(rewriter, remarks)
    memory = rewriter.refresh()
    for buffer in memory.heap:
        if buffer.unrelocatable:
            remarks.kept(buffer, buffer.unrelocatable)
        elif buffer.accesses:
            for block, accesses in _contents(memory, buffer.home, buffer.accesses):
                if block is not buffer.home or accesses[0] is not buffer.accesses[0]:
                    remarks.did(accesses[0].op, "started a new {} at a full overwrite", buffer)
                    _give_own_buffer(rewriter, buffer, accesses)


def _contents(
    memory: Memory, block: Block, accesses: list[Access]
) -> list[tuple[Block, list[Access]]]:
    """Cut the accesses at each full overwrite, each run with the innermost block that holds it."""
    runs = [[accesses[0]]]
    for index in range(1, len(accesses)):
        if (
            accesses[index].use & WRITE
            and accesses[index].op.block is block
            and _starts_anew(memory, accesses, index)
        ):
            runs.append([])
        runs[-1].append(accesses[index])
    contents = []
    for run in runs:
        inner = run[0].op.block
        if (
            inner is not block
            and inner.parent.name in _MAY_HOLD_ALLOCATIONS
            and inner.concurrent is block.concurrent
            and inner.contains(run[-1].op)
            and _starts_anew(memory, run, 0)
        ):
            contents += _contents(memory, inner, run)
        else:
            contents.append((block, run))
    return contents


def _starts_anew(memory: Memory, accesses: list[Access], index: int) -> bool:
    """Whether the op overwrites the whole buffer and uses it in no other way, its body included."""
    op = accesses[index].op
    if index and accesses[index - 1].op is op:
        return False
    if index + 1 < len(accesses) and op.contains(accesses[index + 1].op):
        return False
    return memory.sets_everything(accesses[index])


def _give_own_buffer(rewriter: Rewriter, buffer: Buffer, accesses: list[Access]) -> None:
    fresh = rewriter.editor.clone(buffer.op, before=accesses[0].op).result
    for access in accesses:
        rewriter.redirect(access, fresh, rewriter.memory.layout(access.value))
