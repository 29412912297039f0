"""Drops a move by letting the readers of its target read its source.

linalg.transpose ins(%w) outs(%t)           %v = memref.reinterpret_cast %w   // strides swapped
linalg.matmul ins(%x, %t) outs(%y)    ->    linalg.matmul ins(%x, %v) outs(%y)
"""

from bisect import bisect_right

from mlir_memopt.analysis.buffers import Access, Buffer, position_of
from mlir_memopt.analysis.layouts import StridedLayout
from mlir_memopt.analysis.lifetimes import lifetime, step_of
from mlir_memopt.analysis.structured import StructuredOp
from mlir_memopt.cost.live_bytes import Change
from mlir_memopt.cost.tuning import LONGER_SOURCE_RATIO
from mlir_memopt.model.records import Op
from mlir_memopt.model.refusal import Refusal, inapplicable, unprofitable
from mlir_memopt.model.semantics import WRITE
from mlir_memopt.rewriting.relocation import relocate
from mlir_memopt.transforms.moves.casts import Cast
from mlir_memopt.transforms.moves.sweep import WOULD_RAISE_THE_PEAK, Sweep


class Reading(Sweep):
    def drop(self, structured: StructuredOp, cast: Cast | None) -> Refusal | None:
        """Returns why not, if the move stays."""
        try:
            source, target = self._ends(structured)
            readers, layouts = self._prove(source, target, cast)
            self._keep_contiguous(readers, layouts, source)
            self._weigh(source, target, readers)
        except Refusal as refusal:
            return refusal
        self.remarks.did(structured.op, "read {} at its source", target.buffer)
        relocate(self.rewriter, readers, layouts, target, source)
        if cast:
            cast.inline(self.rewriter.editor, readers)
        self.rewriter.editor.erase(structured.op)
        return None

    def _prove(
        self, source: Access, target: Access, cast: Cast | None
    ) -> tuple[list[Access], list[StridedLayout]]:
        memory, op, held = self.memory, target.op, target.buffer
        if held.unrelocatable:
            raise Refusal(held.unrelocatable)
        if op.block is not held.home or not memory.sets_everything(target):
            raise inapplicable("the move does not set all of it on every path", op)
        readers = self._readers(held, op)
        if cast and not all(cast.fits(reader, memory.scalars) for reader in readers):
            raise Refusal("a reader cannot do the cast itself", op)
        # A reader in a loop needs the source until the loop ends:
        #     memref.copy %a, %b
        #     scf.for { read %b; write %a }    // From its second trip on, %a is not what %b holds.
        if memory.is_written(source.buffer, op.end, step_of(op.block, readers[-1].op).end):
            raise Refusal("its source may change while it is still needed", op)
        return readers, self._layouts_at(readers, target, source)

    def _weigh(self, source: Access, target: Access, readers: list[Access]) -> None:
        op, held = target.op, target.buffer
        last = step_of(op.block, readers[-1].op).end
        changes = [Change(op.start, last, held, -1)] if readers[-1] is held.accesses[-1] else []
        if source.buffer.pinned is None:
            source_last = lifetime(source.buffer, self.memory.function).last
            changes.append(Change(source_last + 1, last, source.buffer))
            is_large = source.buffer.estimated_bytes > LONGER_SOURCE_RATIO * held.estimated_bytes
            if source_last < last and is_large:
                raise unprofitable(WOULD_RAISE_THE_PEAK)
        self._commit(changes)

    def _readers(self, buffer: Buffer, move: Op) -> list[Access]:
        """The accesses that see what `move` wrote, if all of them only read."""
        accesses, readers = buffer.accesses, []
        for index in range(bisect_right(accesses, move.end, key=position_of), len(accesses)):
            access = accesses[index]
            if not access.use & WRITE:
                readers.append(access)
                continue
            if access.op.block is move.block and self._replaces_contents(accesses, index):
                break
            raise inapplicable("it is changed after the move", access.op)
        if not readers:
            raise inapplicable("nothing reads it")
        if buffer.returned is readers[-1].op:
            raise inapplicable("it is returned")
        return readers

    def _replaces_contents(self, accesses: list[Access], index: int) -> bool:
        """Whether the access is a full overwrite whose op never sees what it has written."""
        memory, write = self.memory, accesses[index]
        if index + 1 < len(accesses) and write.op.contains(accesses[index + 1].op):
            return False
        while accesses[index := index - 1].op is write.op:
            structured, read = write.structured, accesses[index].operand
            if not structured or memory.visited(structured, read) != memory.visited(
                structured, write.operand
            ):
                return False
        return memory.sets_everything(write)
