"""The two ways to drop a copy, transpose or broadcast: read its source, or write its target."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import cached_property

from mlir_memopt.analysis.buffers import Access, Buffer, Origin, position_of
from mlir_memopt.analysis.kernels import Kernel
from mlir_memopt.analysis.lifetimes import levels, lifetime, step_of
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.analysis.windows import Window
from mlir_memopt.model.records import Op
from mlir_memopt.model.semantics import READ, WRITE, Kind
from mlir_memopt.model.sizes import estimate, symbols_of
from mlir_memopt.passes.function_pass import Remarks
from mlir_memopt.planning.profile import Change, Profile
from mlir_memopt.rewriting.casts import Cast
from mlir_memopt.rewriting.rewriter import Rewriter
from mlir_memopt.rewriting.shapes import resolve_shapes

_MAX_NEIGHBOURS = 256
"""How many accesses to a target are examined for one move."""
_NEARBY_KERNELS = 12
_MANY_TIMES = 16
_FIRST_LEVEL_CACHE = 32 * 1024
_WOULD_RAISE_THE_PEAK = "the other buffer is larger and would have to live longer"


class _Refusal(Exception):
    """The reason why a move stays."""


def drop_moves(
    rewriter: Rewriter,
    remarks: Remarks,
    selects: Callable[[Memory, Kernel], bool],
    keep_packing: bool = False,
) -> None:
    """Read forward, then produce backward, so that a chain of moves takes one sweep of each."""
    memory = rewriter.refresh()
    if not memory.heap or not any(selects(memory, kernel) for kernel in memory.kernels):
        return
    resolve_shapes(rewriter)
    refusals: dict[Op, str] = {}
    moves = _Moves(rewriter, remarks, keep_packing)
    memory = moves.memory
    for kernel in memory.kernels:
        if selects(memory, kernel) and (why := moves.read_at_source(kernel, Cast.of(kernel))):
            refusals[kernel.op] = why

    moves = _Moves(rewriter, remarks, keep_packing)
    memory = moves.memory
    for kernel in reversed(memory.kernels):
        if not selects(memory, kernel):
            continue
        why = moves.produce_at_target(kernel) if kernel.is_move else "it changes the type"
        if why and remarks.wanted:
            source, target = (memory.root(operand) for operand in kernel.operands)
            for buffer, reason in ((source, why), (target, refusals.get(kernel.op))):
                if buffer and reason and buffer.origin is Origin.HEAP:
                    remarks.kept(buffer, reason)


class _Moves:
    """Drops moves one by one, keeping the analysis true as it goes."""

    def __init__(self, rewriter: Rewriter, remarks: Remarks, keep_packing: bool) -> None:
        self._keep_packing = keep_packing
        self.rewriter = rewriter
        self.remarks = remarks
        self.memory = rewriter.refresh()
        self._levels = levels(rewriter.program, self.memory)
        self._ceiling = max(self._levels)

    @cached_property
    def _profile(self) -> Profile:
        return Profile(self._levels)

    def read_at_source(self, kernel: Kernel, cast: Cast | None) -> str | None:
        """Let the readers of the target read the source. Returns why not, if they cannot."""
        try:
            source, target = self._ends(kernel)
            readers, windows = self._plan_reading(kernel, source, target, cast)
        except _Refusal as refusal:
            return str(refusal)
        self.remarks.did(kernel.op, "read {} at its source", target.buffer)
        accesses = target.buffer.accesses
        index = bisect_left(accesses, kernel.op.start, key=position_of)
        gone = {target, *readers}
        end = bisect_right(accesses, readers[-1].op.start, key=position_of)
        accesses[index:end] = [access for access in accesses[index:end] if access not in gone]
        self._redirect(readers, windows, source)
        if cast:
            cast.inline(self.rewriter.editor, readers)
        self.rewriter.editor.erase(kernel.op)
        return None

    def produce_at_target(self, kernel: Kernel) -> str | None:
        """Let all that builds the source build it in the target. Returns why not, if it cannot."""
        try:
            source, target = self._ends(kernel)
            producers, windows, hoisted = self._plan_producing(kernel, source, target)
        except _Refusal as refusal:
            return str(refusal)
        self.remarks.did(kernel.op, "produced {} where it was to be moved", source.buffer)
        first = step_of(kernel.op.block, producers[0].op)
        self._hoist(target, hoisted, first)
        source.buffer.accesses = []
        self._redirect(producers, windows, target)
        self.rewriter.editor.erase(kernel.op)
        return None

    def _ends(self, kernel: Kernel) -> tuple[Access, Access]:
        memory = self.memory
        source, target = memory.access(kernel, 0), memory.access(kernel, 1)
        if not (source and target and memory.visited(kernel, 0) and memory.visited(kernel, 1)):
            raise _Refusal("it is not known which elements are moved")
        if source.buffer is target.buffer:
            raise _Refusal("the move stays within one buffer")
        if source.buffer.type.space != target.buffer.type.space:
            raise _Refusal("the move goes to another memory space")
        return source, target

    def _plan_reading(
        self, kernel: Kernel, source: Access, target: Access, cast: Cast | None
    ) -> tuple[list[Access], list[Window]]:
        memory, op, held = self.memory, kernel.op, target.buffer
        if held.tangled:
            raise _Refusal(held.tangled)
        if op.block is not held.home or not memory.sets_everything(target):
            raise _Refusal("the move does not set all of it on every path")
        readers = self._readers(held, op)
        if cast and not all(cast.fits(reader, memory.scalars) for reader in readers):
            raise _Refusal("a reader cannot do the cast itself")
        last = step_of(op.block, readers[-1].op).end
        if memory.is_written(source.buffer, op.end, last):
            raise _Refusal("its source may change while it is still needed")
        windows = self._relocate(readers, target, source)

        changes = [(op.start, last, -held.weight)] if readers[-1] is held.accesses[-1] else []
        if source.buffer.pinned is None:
            source_last = lifetime(source.buffer, memory.function).last
            changes.append((source_last + 1, last, source.buffer.weight))
            if source_last < last and source.buffer.weight > 4 * held.weight:
                raise _Refusal(_WOULD_RAISE_THE_PEAK)
        self._commit(changes)
        return readers, windows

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
            raise _Refusal("it is changed after the move")
        if not readers:
            raise _Refusal("nothing reads it")
        if buffer.returned is readers[-1].op:
            raise _Refusal("it is returned")
        return readers

    def _replaces_contents(self, accesses: list[Access], index: int) -> bool:
        """Whether the access is a full overwrite whose op never sees what it has written."""
        memory, write = self.memory, accesses[index]
        if index + 1 < len(accesses) and write.op.contains(accesses[index + 1].op):
            return False
        while accesses[index := index - 1].op is write.op:
            kernel, read = write.kernel, accesses[index].operand
            if not kernel or memory.visited(kernel, read) != memory.visited(kernel, write.operand):
                return False
        return memory.sets_everything(write)

    def _plan_producing(
        self, kernel: Kernel, source: Access, target: Access
    ) -> tuple[list[Access], list[Window], Access | None]:
        memory, op, made, host = self.memory, kernel.op, source.buffer, target.buffer
        if made.tangled:
            raise _Refusal(made.tangled)
        last = next(access for access in reversed(made.accesses) if not access.op.erased)
        if op.block is not made.home or last is not source:
            raise _Refusal("it is still needed after the move")
        read, written = memory.visited(kernel, 0), memory.visited(kernel, 1)
        assert read is not None and written is not None
        producers = [access for access in made.accesses if not access.op.erased][:-1]
        if not (producers and read.fills(memory.window(made.value).count) and written.is_injective):
            raise _Refusal("its elements are not moved one to one")
        windows = self._relocate(producers, source, target)
        first = step_of(op.block, producers[0].op)
        self._require_defined(target, written, first)
        self._require_unguarded(target, written, first)
        fill = self._clear_the_way(target, written, producers[0], windows[0], first)

        changes = [(first.start, op.end, -made.weight)]
        if host.pinned is None:
            host_first = lifetime(host, memory.function).first
            changes.append((first.start, host_first - 1, host.weight))
            if host.weight > 2 * made.weight and not self._are_near(first.start, host_first):
                raise _Refusal(_WOULD_RAISE_THE_PEAK)
        self._commit(changes)
        return producers, windows, fill

    def _require_defined(self, target: Access, written: Window, first: Op) -> None:
        """The target's storage must exist by `first`, or be an allocation that can move there."""
        base, values = self.memory.base(target.value), self.memory.snapshot.values
        numbers = (written.offset, *written.strides)
        needed = [values[symbol.value_id] for n in numbers for symbol in symbols_of(n)]
        movable = target.buffer.pinned is None and base.position >= first.start
        needed += target.buffer.op.operands if movable else [base]
        if any(value.position >= first.start for value in needed):
            raise _Refusal("its target does not exist yet when it is produced")

    def _require_unguarded(self, target: Access, written: Window, first: Op) -> None:
        """An assertion may be what keeps the move inside memory that is not ours."""
        is_static = isinstance(written.last, int) and isinstance(target.buffer.bytes, int)
        if target.buffer.pinned and not is_static:
            guards = self._guard_positions
            if bisect_left(guards, first.start) != bisect_left(guards, target.op.start):
                raise _Refusal("an assertion must pass before its target is written")

    @cached_property
    def _guard_positions(self) -> list[int]:
        return [at for at, op in enumerate(self.memory.function.ops) if op.kind is Kind.GUARD]

    def _clear_the_way(
        self, target: Access, written: Window, producer: Access, window: Window, first: Op
    ) -> Access | None:
        """Nothing else may use the target meanwhile, but for a fill, which is returned."""
        memory, fill = self.memory, None
        others = memory.accesses_between(target.buffer, first.start, target.op.end, _MAX_NEIGHBOURS)
        if others is None:
            raise _Refusal("its target may be used while it is produced")
        for index, other in enumerate(others):
            if other is target or not other.use:
                continue
            if other.buffer is target.buffer and other.takes_any_layout:
                seen = memory.windows.of(other.value)
                if seen and seen.is_apart_from(written):
                    continue
                if self._reads_in_step(other, producer, window, first):
                    continue
                if index == 0 and self._is_hoistable_fill(other, first):
                    fill = other
                    continue
            raise _Refusal("its target may be used while it is produced")
        return fill

    def _reads_in_step(self, other: Access, producer: Access, window: Window, first: Op) -> bool:
        """Whether the first op reads each element of the target just as it replaces it."""
        memory, kernel = self.memory, producer.kernel
        if not (kernel and kernel.maps and other.op is producer.op is first and other.use == READ):
            return False
        writes = window.through(kernel.maps[producer.operand], kernel.extents(memory.scalars))
        return memory.sets_everything(producer) and memory.visited(kernel, other.operand) == writes

    def _is_hoistable_fill(self, other: Access, first: Op) -> bool:
        scalar = other.kernel.fill_value if other.kernel else None
        return (
            scalar is not None
            and scalar.position < first.start
            and other.op.block is first.block
            and other.value is other.buffer.value
        )

    def _hoist(self, target: Access, fill: Access | None, first: Op) -> None:
        editor, host = self.rewriter.editor, target.buffer
        if self.memory.base(target.value).position >= first.start:
            editor.move(host.op, before=first)
            host.op.start = host.op.end = first.start - 1
        if fill:
            editor.move(fill.op, before=first)
            self.memory.move_earlier(fill, first.start)

    def _relocate(self, accesses: list[Access], old: Access, new: Access) -> list[Window]:
        """The windows that show the same elements at the `new` end of the move."""
        memory = self.memory
        assert old.kernel is not None
        source, target = (memory.visited(old.kernel, end.operand) for end in (old, new))
        assert source is not None and target is not None
        # A callee may reach all of the buffer from any view, so no element may change its place.
        same_places = (source.offset, source.axes) == (target.offset, target.axes)
        as_aligned = new.buffer.pinned is None or not old.buffer.stated_alignment
        windows = []
        for access in accesses:
            moved = memory.windows.relocated(access.value, source, target)
            if moved is None:
                raise _Refusal("a view of it would no longer be strided")
            if not (access.takes_any_layout or (same_places and as_aligned)):
                raise _Refusal(f"'{access.op.name}' depends on its layout or alignment")
            between_temporaries = old.buffer.origin is new.buffer.origin is Origin.HEAP
            if self._keep_packing and between_temporaries and self._unpacks(access, moved):
                raise _Refusal(f"'{access.op.name}' would run slower without contiguous elements")
            windows.append(moved)
        return windows

    def _unpacks(self, access: Access, moved: Window) -> bool:
        """Whether an inner loop that reads a large operand many times over would have to stride."""
        kernel, memory = access.kernel, self.memory
        before = kernel and memory.visited(kernel, access.operand)
        if not (kernel and kernel.maps and before and before.axes):
            return False
        after = moved.through(kernel.maps[access.operand], before.sizes)
        is_reused = estimate(before.count) >= _MANY_TIMES * estimate(moved.count)
        is_large = access.buffer.weight > _FIRST_LEVEL_CACHE
        return (
            is_large and is_reused and before.axes[-1][1] == 1 and after.axes[-1][1] not in (0, 1)
        )

    def _redirect(self, accesses: list[Access], windows: list[Window], end: Access) -> None:
        base = self.memory.base(end.value)
        for access, window in zip(accesses, windows, strict=True):
            if end.buffer.pinned is None:
                self.rewriter.align(end.buffer, access.buffer.stated_alignment)
            view = self.rewriter.redirect(access, base, window)
            self.memory.follow(access, end.buffer, base, view)

    def _are_near(self, earlier: int, later: int) -> bool:
        def rank(position: int) -> int:
            return bisect_left(self._kernel_positions, position)

        return rank(later) - rank(earlier) <= _NEARBY_KERNELS

    @cached_property
    def _kernel_positions(self) -> list[int]:
        return sorted(kernel.op.start for kernel in self.memory.kernels)

    def _commit(self, changes: list[Change]) -> None:
        if not self._profile.try_changes(changes, self._ceiling):
            raise _Refusal(_WOULD_RAISE_THE_PEAK)
