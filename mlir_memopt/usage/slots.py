"""Recovers the buffers that planning has packed into arenas."""

import re
from dataclasses import dataclass, field

from mlir_memopt.analysis.buffers import ARENA, Access, Buffer, Origin
from mlir_memopt.analysis.lifetimes import step_of
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.bindings import Handle
from mlir_memopt.model.flow import forwarded
from mlir_memopt.model.gpu import attribution_attributes
from mlir_memopt.model.records import Op, Value
from mlir_memopt.model.semantics import Kind
from mlir_memopt.model.sizes import Size, product

WORKSPACE = "memopt.workspace"


@dataclass(eq=False)
class Slot:
    """A `memref.view` of an arena, live from its first use to its last."""

    view: Op
    offset: Size | None
    bytes: Size | None
    first: int
    last: int


@dataclass(eq=False)
class PlannedArena:
    buffer: Buffer
    lower_bound: int | None
    slots: list[Slot] = field(default_factory=list)


class Arenas:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._slots: dict[Value, tuple[Slot, ...]] = {}
        self.by_buffer: dict[Buffer, PlannedArena] = {}
        for buffer in memory.buffers:
            if (mark := self._mark(buffer)) is not None:
                self._add(PlannedArena(buffer, _lower_bound(mark)))

    def slots_of(self, value: Value) -> tuple[Slot, ...]:
        """The slots that a memref may be a view of."""
        return self._slots.get(self._memory.base(value), ())

    def _mark(self, buffer: Buffer) -> Handle:
        function = self._memory.function
        if buffer.origin is Origin.GLOBAL:
            declaration = function.scope.get(buffer.op.attribute("name").value)
            return declaration.attribute(ARENA) if declaration else None
        if buffer.origin is Origin.ARGUMENT and function.argument_has(
            buffer.value.index, WORKSPACE
        ):
            marks = function.op.attribute("arg_attrs")[buffer.value.index]
            return marks[ARENA if ARENA in marks else WORKSPACE]
        if buffer.value.op:
            return buffer.value.op.attribute(ARENA)
        if buffer.origin is Origin.WORKGROUP:
            return attribution_attributes(buffer.op)[buffer.value].get(ARENA)
        return None

    def _add(self, arena: PlannedArena) -> None:
        self.by_buffer[arena.buffer] = arena
        for view in arena.buffer.views:
            if view.name == "memref.view":
                slots = self.slots_of(view.operands[0])
                if not slots:
                    slots = (self._slot(view),)
                    arena.slots += slots
                self._slots[view.result] = slots
        used: set[Slot] = set()
        for access in arena.buffer.accesses:
            for slot in self.slots_of(access.value):
                self._extend(slot, access.op, is_first=slot not in used)
                used.add(slot)
            self._follow(access)

    def _slot(self, view: Op) -> Slot:
        scalars, source = self._memory.scalars, self._memory.layouts.of(view.operands[0])
        element = view.result.type.element.bytes
        offset = source.offset + scalars.value(view.operands[1]) if source else None
        size = None if element is None else product(scalars.shape(view.result)) * element
        return Slot(view, offset, size, view.start, view.start)

    def _extend(self, slot: Slot, user: Op, is_first: bool) -> None:
        if slot.view.block.contains(user):
            user = step_of(slot.view.block, user)
        slot.first = user.start if is_first else min(slot.first, user.start)
        slot.last = max(slot.last, user.end)

    def _follow(self, access: Access) -> None:
        """A loop, a branch, a select or a call may give a slot another name."""
        op, value = access.op, access.value
        if op.kind in (Kind.LOOP, Kind.YIELD):
            names = [target for source, target in forwarded(op) if source is value]
        else:
            roots = self._memory.roots
            names = [result for result in op.results if access.buffer in roots.get(result, ())]
        for name in names:
            self._slots[name] = tuple(dict.fromkeys(self.slots_of(name) + self.slots_of(value)))


def _lower_bound(mark: Handle) -> int | None:
    """Read from the text: the bindings abort on an integer of more than 64 bits."""
    stated = re.search(r"\blower_bound = (\d+)\b(?!\.)", str(mark))
    return int(stated[1]) if stated else None
