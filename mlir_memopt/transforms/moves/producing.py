"""Drops a move by letting the ops that write its source write its target.

linalg.conv_2d ins(...) outs(%a)              linalg.fill ins(%zero) outs(%padded)
linalg.fill ins(%zero) outs(%padded)    ->    linalg.conv_2d ins(...) outs(%interior)
memref.copy %a, %interior                     // %interior is a subview of %padded.
"""

from bisect import bisect_left
from functools import cached_property

from mlir_memopt.analysis.buffers import Access
from mlir_memopt.analysis.layouts import StridedLayout
from mlir_memopt.analysis.lifetimes import lifetime, step_of
from mlir_memopt.analysis.structured import StructuredOp
from mlir_memopt.cost.live_bytes import Change
from mlir_memopt.cost.tuning import EARLIER_TARGET_RATIO, NEARBY_OPS
from mlir_memopt.model.records import Op
from mlir_memopt.model.refusal import Refusal, inapplicable, unprofitable
from mlir_memopt.model.semantics import READ, Kind
from mlir_memopt.model.sizes import symbols_of
from mlir_memopt.rewriting.relocation import hoist_allocation, hoist_write, relocate
from mlir_memopt.transforms.moves.sweep import WOULD_RAISE_THE_PEAK, Sweep

_MAX_NEIGHBOURS = 256
"""How many accesses to a target are examined for one move."""


class Producing(Sweep):
    def drop(self, structured: StructuredOp) -> Refusal | None:
        """Returns why not, if the move stays."""
        try:
            source, target = self._ends(structured)
            producers, layouts, fill = self._prove(structured, source, target)
            first = step_of(structured.op.block, producers[0].op)
            self._keep_contiguous(producers, layouts, target)
            self._weigh(source, target, first)
        except Refusal as refusal:
            return refusal
        self.remarks.did(structured.op, "produced {} where it was to be moved", source.buffer)
        if self.memory.base(target.value).position >= first.start:
            hoist_allocation(self.rewriter, target.buffer, first)
        if fill:
            hoist_write(self.rewriter, fill, first)
        relocate(self.rewriter, producers, layouts, source, target)
        self.rewriter.editor.erase(structured.op)
        return None

    def _prove(
        self, structured: StructuredOp, source: Access, target: Access
    ) -> tuple[list[Access], list[StridedLayout], Access | None]:
        """The accesses to the source, their layouts in the target, and a fill that must move up."""
        memory, op, made = self.memory, structured.op, source.buffer
        if made.unrelocatable:
            raise Refusal(made.unrelocatable)
        last = next(access for access in reversed(made.accesses) if not access.op.erased)
        if op.block is not made.home or last is not source:
            raise inapplicable("it is still needed after the move", last.op)
        read, written = memory.visited(structured, 0), memory.visited(structured, 1)
        assert read is not None and written is not None
        producers = [access for access in made.accesses if not access.op.erased][:-1]
        if not (producers and read.fills(memory.layout(made.value).count) and written.is_injective):
            raise inapplicable("its elements are not moved one to one", op)
        layouts = self._layouts_at(producers, source, target)
        first = step_of(op.block, producers[0].op)
        self._require_defined(target, written, first)
        self._require_unguarded(target, written, first)
        fill = self._clear_the_way(target, written, producers[0], layouts[0], first)
        return producers, layouts, fill

    def _weigh(self, source: Access, target: Access, first: Op) -> None:
        made, host = source.buffer, target.buffer
        changes = [Change(first.start, source.op.end, made, -1)]
        if host.pinned is None:
            host_first = lifetime(host, self.memory.function).first
            changes.append(Change(first.start, host_first - 1, host))
            is_large = host.estimated_bytes > EARLIER_TARGET_RATIO * made.estimated_bytes
            if is_large and not self._are_near(first.start, host_first):
                raise unprofitable(WOULD_RAISE_THE_PEAK)
        self._commit(changes)

    def _require_defined(self, target: Access, written: StridedLayout, first: Op) -> None:
        """The target's storage must exist by `first`, or be an allocation that can move there."""
        base, values = self.memory.base(target.value), self.memory.snapshot.values
        numbers = (written.offset, *written.strides)
        needed = [values[symbol.value_id] for n in numbers for symbol in symbols_of(n)]
        movable = target.buffer.pinned is None and base.position >= first.start
        needed += target.buffer.op.operands if movable else [base]
        if any(value.position >= first.start for value in needed):
            raise Refusal("its target does not exist yet when it is produced", target.op)

    def _require_unguarded(self, target: Access, written: StridedLayout, first: Op) -> None:
        """An assertion may be what keeps the move inside memory that is not ours."""
        is_static = isinstance(written.last, int) and isinstance(target.buffer.bytes, int)
        if target.buffer.pinned and not is_static:
            guards = self._guard_positions
            if bisect_left(guards, first.start) != bisect_left(guards, target.op.start):
                raise Refusal("an assertion must pass before its target is written", target.op)

    @cached_property
    def _guard_positions(self) -> list[int]:
        return [at for at, op in enumerate(self.memory.function.ops) if op.kind is Kind.GUARD]

    def _clear_the_way(
        self,
        target: Access,
        written: StridedLayout,
        producer: Access,
        layout: StridedLayout,
        first: Op,
    ) -> Access | None:
        """Nothing else may use the target meanwhile, but for a fill, which is returned."""
        memory, fill = self.memory, None
        others = memory.accesses_between(target.buffer, first.start, target.op.end, _MAX_NEIGHBOURS)
        if others is None:
            raise Refusal("its target may be used while it is produced", target.op)
        for index, other in enumerate(others):
            if other is target or not other.use:
                continue
            if other.buffer is target.buffer and other.takes_any_layout:
                seen = memory.layouts.of(other.value)
                if seen and seen.is_apart_from(written):
                    continue
                if self._reads_in_step(other, producer, layout, first):
                    continue
                if index == 0 and self._is_hoistable_fill(other, first):
                    fill = other
                    continue
            raise Refusal("its target may be used while it is produced", other.op)
        return fill

    def _reads_in_step(
        self, other: Access, producer: Access, layout: StridedLayout, first: Op
    ) -> bool:
        """Whether the first op reads each element of the target just as it replaces it."""
        memory, structured = self.memory, producer.structured
        if not (
            structured
            and structured.maps
            and other.op is producer.op is first
            and other.use == READ
        ):
            return False
        writes = layout.through(
            structured.maps[producer.operand], structured.extents(memory.scalars)
        )
        return (
            memory.sets_everything(producer) and memory.visited(structured, other.operand) == writes
        )

    def _is_hoistable_fill(self, other: Access, first: Op) -> bool:
        scalar = other.structured.fill_value if other.structured else None
        return (
            scalar is not None
            and scalar.position < first.start
            and other.op.block is first.block
            and other.value is other.buffer.value
        )

    def _are_near(self, earlier: int, later: int) -> bool:
        def rank(position: int) -> int:
            return bisect_left(self._structured_positions, position)

        return rank(later) - rank(earlier) <= NEARBY_OPS

    @cached_property
    def _structured_positions(self) -> list[int]:
        return sorted(structured.op.start for structured in self.memory.structured_ops)
