"""The critical section of an atomic region: the shortest run of ops that must happen as one.

    scf.execute_region no_inline {
      %w = math.exp %x                 // Before the section: it touches no shared memory.
      %old = memref.load %sum[%i]      // The section is these three ops.
      %new = arith.mulf %old, %w
      memref.store %new, %sum[%i]
      ...

Locks are taken before the section, so the indices that select them must move there too. An op
that the section may skip moves only if it is defined everywhere: `arith.divui %n, %d` stays under
its `scf.if`, which may be what keeps `%d` from being zero.
"""

from collections.abc import Hashable, Iterable
from functools import cached_property

from mlir_memopt.analysis.lifetimes import step_of
from mlir_memopt.model.records import Op, Value
from mlir_memopt.model.semantics import WRITE, Kind
from mlir_memopt.model.sizes import Size, total
from mlir_memopt.transforms.atomics.races import Region, Touch

_CONDITIONALS = ("scf.if", "affine.if", "scf.index_switch")
_EFFECTS = (Kind.HEAP, Kind.STACK, Kind.GUARD, Kind.UNKNOWN)
_TOTAL = """constant addi subi muli andi ori xori minsi minui maxsi maxui cmpi select index_cast
index_castui extsi extui trunci"""
_ALWAYS_DEFINED = {f"arith.{name}" for name in _TOTAL.split()}
_DIVISIONS = ("arith.divsi", "arith.divui", "arith.remsi", "arith.remui")


class CriticalSection:
    """`ops` are consecutive, run at most once per run of the region, and hold all its touches."""

    def __init__(self, region: Region) -> None:
        self.region = region
        self.ops = _span(region)
        self.first, self.last, self.block = self.ops[0], self.ops[-1], self.ops[0].block
        self._touched = {touch.op for touch in region.touches}
        writes = [a for a in region.accesses if a.use & WRITE and self.holds(a.op)]
        changed = {access.buffer for access in writes}
        self._writers = {access.op for access in writes}
        self._unstable = {access.op for access in region.accesses if access.buffer in changed}
        self._movable: dict[Op, bool] = {}
        self._offsets = {touch: self._offset(touch) for touch in region.touches if touch.is_element}

    def holds(self, op: Op) -> bool:
        return self.first.start <= op.start <= self.last.end

    def always_runs(self, op: Op) -> bool:
        return op.block is self.block and op.start < self._first_exit

    def place(self, touch: Touch) -> Hashable:
        """Equal for two element touches only if they are of one element."""
        memory = self.region.memory
        if (offset := self.offset(touch)) is not None:
            return memory.root(touch.memref), offset
        indices = map(memory.scalars.value, touch.address[1:])
        return touch.memref, touch.op.attribute("map"), *indices

    def offset(self, touch: Touch) -> Size | None:
        """Which element of its root an element touch is at."""
        return self._offsets[touch]

    @property
    def can_repeat(self) -> bool:
        """Whether running it again has no effect, apart from its touches."""
        inner = (op for step in self.ops for op in step.walk() if op not in self._touched)
        return not any(map(self._has_effect, inner))

    def is_known_before(self, values: Iterable[Value]) -> bool:
        """Whether the values are defined before the section, or the ops that make them can move."""
        return all(
            self._can_move(value.op) if value.op else not self._holds_argument(value)
            for value in values
        )

    def setup(self, values: Iterable[Value]) -> list[Op]:
        """The ops to move before the section, in order, for values that are known before it."""
        found: dict[Op, None] = {}
        pending = list(values)
        while pending:
            op = pending.pop().op
            if op and self.holds(op) and op not in found:
                found[op] = None
                pending += _captured(op)
        return sorted(found, key=lambda op: op.start)

    def _offset(self, touch: Touch) -> Size | None:
        memory, (memref, *operands) = self.region.memory, touch.address
        layout, scalars = memory.layouts.of(memref), memory.scalars
        indices: list[Size] | None = [scalars.value(operand) for operand in operands]
        if touch.op.name.startswith("affine."):
            indices = scalars.apply(touch.op.attribute("map"), operands)
        if layout is None or indices is None:
            return None
        return layout.offset + total(i * s for i, s in zip(indices, layout.strides, strict=True))

    def _holds_argument(self, argument: Value) -> bool:
        return self.first.start < argument.home.start <= self.last.end

    def _can_move(self, op: Op) -> bool:
        if not self.holds(op):
            return True
        if op not in self._movable:
            if self.always_runs(op):
                is_free = not any(
                    inner in self._touched or inner in self._unstable or self._has_effect(inner)
                    for inner in op.walk()
                )
            else:
                is_free = self._is_harmless(op)
            self._movable[op] = False  # An unreachable block may use its own results.
            self._movable[op] = is_free and self.is_known_before(_captured(op))
        return self._movable[op]

    @cached_property
    def _first_exit(self) -> int:
        """The position after which the ops of the section may never be reached."""
        fences = {touch.op for touch in self.region.touches if touch.operand is None}
        inner = (op for step in self.ops for op in step.walk())
        exits = (op.start for op in inner if op.kind is Kind.GUARD or op in fences)
        return next(exits, self.last.end + 1)

    def _has_effect(self, op: Op) -> bool:
        if op.kind is Kind.CALL and self._may_allocate_or_free(op):
            return True
        return op in self._writers or op.kind in _EFFECTS or op.name == "memref.dealloc"

    def _may_allocate_or_free(self, call: Op) -> bool:
        given = (b for value in call.operands for b in self.region.memory.roots.get(value, ()))
        return any(result.memref for result in call.results) or any(call in b.frees for b in given)

    def _is_harmless(self, op: Op) -> bool:
        """Whether the op gives a proper value even where the program would not have run it."""
        if op.name in _DIVISIONS:
            divisor = self.region.memory.scalars.value(op.operands[1])
            return isinstance(divisor, int) and divisor > 0
        flags = op.attribute("overflowFlags")
        is_total = op.name in _ALWAYS_DEFINED and (flags is None or "<none>" in str(flags))
        is_view = op.kind is Kind.VIEW and op.name != "memref.assume_alignment"
        return is_total or is_view or op.kind is Kind.GLOBAL


def _span(region: Region) -> list[Op]:
    if len(region.op.regions[0]) > 1:
        return [region.op]
    block, first, last = region.op.body, region.touches[0].op, region.touches[-1].op
    while (step := step_of(block, first)).name in _CONDITIONALS:
        branches = (inner for blocks in step.regions for inner in blocks)
        branch = next((b for b in branches if b.contains(first) and b.contains(last)), None)
        if branch is None:
            break
        block = branch
    return [op for op in block.ops if op.end >= first.start and op.start <= last.start]


def _captured(op: Op) -> list[Value]:
    """The operands of an op, and the values from outside that its regions use."""
    inner = list(op.walk())
    own = set(inner)
    return [v for user in inner for v in user.operands if (v.op or v.home.parent) not in own]
