"""Drops a move by letting the readers of its target read its source."""

from bisect import bisect_left, bisect_right

from mlir_memopt.analysis.buffers import Access, Buffer, position_of
from mlir_memopt.analysis.layouts import StridedLayout
from mlir_memopt.analysis.lifetimes import lifetime, step_of
from mlir_memopt.analysis.structured import StructuredOp
from mlir_memopt.cost.live_bytes import Change
from mlir_memopt.model.records import Op
from mlir_memopt.model.semantics import WRITE
from mlir_memopt.transforms.moves.casts import Cast
from mlir_memopt.transforms.moves.sweep import WOULD_RAISE_THE_PEAK, Refusal, Sweep


class Reading(Sweep):
    def drop(self, structured: StructuredOp, cast: Cast | None) -> str | None:
        """Returns why not, if the move stays."""
        try:
            source, target = self._ends(structured)
            readers, layouts = self._plan_reading(structured, source, target, cast)
        except Refusal as refusal:
            return str(refusal)
        self.remarks.did(structured.op, "read {} at its source", target.buffer)
        accesses = target.buffer.accesses
        index = bisect_left(accesses, structured.op.start, key=position_of)
        gone = {target, *readers}
        end = bisect_right(accesses, readers[-1].op.start, key=position_of)
        accesses[index:end] = [access for access in accesses[index:end] if access not in gone]
        self._redirect(readers, layouts, source)
        if cast:
            cast.inline(self.rewriter.editor, readers)
        self.rewriter.editor.erase(structured.op)
        return None

    def _plan_reading(
        self, structured: StructuredOp, source: Access, target: Access, cast: Cast | None
    ) -> tuple[list[Access], list[StridedLayout]]:
        memory, op, held = self.memory, structured.op, target.buffer
        if held.unrelocatable:
            raise Refusal(held.unrelocatable)
        if op.block is not held.home or not memory.sets_everything(target):
            raise Refusal("the move does not set all of it on every path")
        readers = self._readers(held, op)
        if cast and not all(cast.fits(reader, memory.scalars) for reader in readers):
            raise Refusal("a reader cannot do the cast itself")
        last = step_of(op.block, readers[-1].op).end
        if memory.is_written(source.buffer, op.end, last):
            raise Refusal("its source may change while it is still needed")
        layouts = self._relocate(readers, target, source)

        changes = [Change(op.start, last, held, -1)] if readers[-1] is held.accesses[-1] else []
        if source.buffer.pinned is None:
            source_last = lifetime(source.buffer, memory.function).last
            changes.append(Change(source_last + 1, last, source.buffer))
            if source_last < last and source.buffer.estimated_bytes > 4 * held.estimated_bytes:
                raise Refusal(WOULD_RAISE_THE_PEAK)
        self._commit(changes)
        return readers, layouts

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
            raise Refusal("it is changed after the move")
        if not readers:
            raise Refusal("nothing reads it")
        if buffer.returned is readers[-1].op:
            raise Refusal("it is returned")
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
