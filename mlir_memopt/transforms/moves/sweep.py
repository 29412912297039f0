"""What both ways of dropping a move share. A move is a copy, a transpose or a broadcast."""

from mlir_memopt.analysis.buffers import Access, Origin
from mlir_memopt.analysis.layouts import StridedLayout
from mlir_memopt.analysis.structured import StructuredOp
from mlir_memopt.cost.live_bytes import Change, LiveBytes
from mlir_memopt.cost.tuning import PACKING_REUSE
from mlir_memopt.model.refusal import Refusal, inapplicable, unprofitable
from mlir_memopt.model.sizes import estimate
from mlir_memopt.model.target import HOST
from mlir_memopt.passes.function_pass import Remarks
from mlir_memopt.rewriting.rewriter import Rewriter

WOULD_RAISE_THE_PEAK = "the other buffer is larger and would have to live longer"


class Sweep:
    """Drops moves one by one, keeping the analysis true as it goes."""

    def __init__(self, rewriter: Rewriter, remarks: Remarks, keep_packing: bool) -> None:
        self._keep_packing = keep_packing
        self.rewriter = rewriter
        self.remarks = remarks
        self.memory = rewriter.refresh()
        self._live = LiveBytes(rewriter.program, self.memory)

    def _ends(self, structured: StructuredOp) -> tuple[Access, Access]:
        memory = self.memory
        source, target = memory.access(structured, 0), memory.access(structured, 1)
        if not (
            source and target and memory.visited(structured, 0) and memory.visited(structured, 1)
        ):
            raise Refusal("it is not known which elements are moved", structured.op)
        if source.buffer is target.buffer:
            raise inapplicable("the move stays within one buffer")
        if source.buffer.type.space != target.buffer.type.space:
            raise inapplicable("the move goes to another memory space")
        return source, target

    def _layouts_at(self, accesses: list[Access], old: Access, new: Access) -> list[StridedLayout]:
        """The layouts that show the same elements at the `new` end of the move."""
        memory = self.memory
        assert old.structured is not None
        source, target = (memory.visited(old.structured, end.operand) for end in (old, new))
        assert source is not None and target is not None
        # A callee may reach all of the buffer from any view, so no element may change its place.
        same_places = (source.offset, source.axes) == (target.offset, target.axes)
        layouts = []
        for access in accesses:
            moved = memory.layouts.relocated(access.value, source, target)
            if moved is None:
                raise Refusal("a view of it would no longer be strided", access.op)
            if not (access.takes_any_layout or (same_places and self._stays_aligned(access, new))):
                raise Refusal(f"'{access.op.name}' depends on its layout or alignment", access.op)
            layouts.append(moved)
        return layouts

    def _stays_aligned(self, access: Access, new: Access) -> bool:
        """Our allocations can take on any alignment. Other memory may have less than malloc's."""
        if new.buffer.pinned is None:
            return True
        may_need = self.rewriter.program.may_need_alignment(self.memory.function, access.op)
        return not (access.buffer.stated_alignment or may_need)

    def _keep_contiguous(
        self, accesses: list[Access], layouts: list[StridedLayout], new: Access
    ) -> None:
        if self._keep_packing and new.buffer.origin is Origin.HEAP:
            for access, layout in zip(accesses, layouts, strict=True):
                if self._unpacks(access, layout):
                    reason = f"'{access.op.name}' would run slower without contiguous elements"
                    raise unprofitable(reason, access.op)

    def _unpacks(self, access: Access, moved: StridedLayout) -> bool:
        """Whether an inner loop that reads a large operand many times over would have to stride."""
        structured, memory = access.structured, self.memory
        before = structured and memory.visited(structured, access.operand)
        if not (structured and structured.maps and before and before.axes):
            return False
        after = moved.through(structured.maps[access.operand], before.sizes)
        is_reused = estimate(before.count) >= PACKING_REUSE * estimate(moved.count)
        is_large = access.buffer.estimated_bytes > HOST.first_level_cache
        return (
            is_large and is_reused and before.axes[-1][1] == 1 and after.axes[-1][1] not in (0, 1)
        )

    def _commit(self, changes: list[Change]) -> None:
        if not self._live.try_commit(changes):
            raise unprofitable(WOULD_RAISE_THE_PEAK)
