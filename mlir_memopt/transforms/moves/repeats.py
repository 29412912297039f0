"""Splits the readers of a repeated buffer, so that each part can read the source as a view.

    broadcast %k : 3x64 -> 3x2x64, collapsed to 6x64       batch_matmul ins(%q[0::2], %k)
    batch_matmul ins(%q, %repeated)                  ->    batch_matmul ins(%q[1::2], %k)

No strided view of `%k` shows its rows as 0 0 1 1 2 2, which is how grouped-query attention wants
its keys and values.
"""

from collections.abc import Iterator

from mlir_memopt.analysis.buffers import Access
from mlir_memopt.analysis.indexed import IndexedOp, Part
from mlir_memopt.analysis.layouts import StridedLayout, relocate
from mlir_memopt.analysis.lifetimes import step_of
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.analysis.structured import StructuredOp
from mlir_memopt.cost.tuning import MAX_READER_PARTS
from mlir_memopt.model.records import Op
from mlir_memopt.model.semantics import READ
from mlir_memopt.passes.function_pass import Remarks
from mlir_memopt.rewriting.restriction import clone_part
from mlir_memopt.rewriting.rewriter import Rewriter


def split_readers_of_repeats(rewriter: Rewriter, remarks: Remarks) -> bool:
    """Returns whether it split any."""
    memory = rewriter.refresh()
    splits: dict[Op, tuple[IndexedOp, list[Part]]] = {}
    for move in filter(lambda structured: structured.is_move, memory.structured_ops):
        splits |= _splits(memory, move)
    for op, (indexed, parts) in splits.items():
        remarks.did(
            op, f"split '{op.name}' in {len(parts)}, to read a repeated value at its source"
        )
        for part in parts:
            clone_part(rewriter, indexed, part, {})
        rewriter.editor.erase(op)
    return bool(splits)


def _splits(memory: Memory, move: StructuredOp) -> dict[Op, tuple[IndexedOp, list[Part]]]:
    """None, unless the move repeats its source and they let every reader do without it."""
    read, written = memory.visited(move, 0), memory.visited(move, 1)
    if read is None or written is None or all(stride != 0 for _, stride in read.axes):
        return {}
    source, target = memory.access(move, 0), memory.access(move, 1)
    if not (source and target) or target.buffer.unrelocatable:
        return {}
    first, *readers = target.buffer.accesses
    if not (readers and first is target and memory.sets_everything(target)):
        return {}
    last = step_of(target.buffer.home, readers[-1].op)
    if memory.is_written(source.buffer, move.op.end, last.end):
        return {}
    splits = {}
    for reader in readers:
        if reader.use != READ or not reader.structured:
            return {}
        if memory.layouts.relocated(reader.value, written, read) is None:
            if (split := _split(memory, reader, written, read)) is None:
                return {}
            splits[reader.op] = split
    return splits


def _split(
    memory: Memory, reader: Access, written: StridedLayout, read: StridedLayout
) -> tuple[IndexedOp, list[Part]] | None:
    op = IndexedOp.of(reader.op, memory)
    if op is None or op.structured.tiles or not op.has_independent_elements:
        return None
    indexing = op.operand(reader.operand).indexing
    for parts in sorted(_ways(op, indexing.visited, written, read), key=len):
        if len(parts) <= MAX_READER_PARTS and all(
            op.can_run(part) and relocate(indexing.within(part), written, read) for part in parts
        ):
            return op, parts
    return None


def _ways(
    op: IndexedOp, visited: StridedLayout, written: StridedLayout, read: StridedLayout
) -> Iterator[list[Part]]:
    """Along a parallel loop through the copies: a part for each copy, or for each original."""
    for copies, old, new in zip(read.sizes, read.strides, written.strides, strict=True):
        if old != 0 or copies == 1 or not isinstance(copies, int):
            continue
        for loop, (extent, stride) in enumerate(zip(op.extents, visited.strides, strict=True)):
            is_parallel = all(output.indexing.visited.strides[loop] != 0 for output in op.outputs)
            if stride == new and is_parallel and isinstance(extent, int) and extent % copies == 0:
                yield [{loop: range(copy, extent, copies)} for copy in range(copies)]
                yield [{loop: range(start, start + copies)} for start in range(0, extent, copies)]
