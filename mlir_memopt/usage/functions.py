"""The memory that each function uses as it is written, and where."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from mlir_memopt.analysis.buffers import Buffer, Origin
from mlir_memopt.analysis.program import Program
from mlir_memopt.model.records import Block, Function, Op, Value
from mlir_memopt.model.semantics import Kind
from mlir_memopt.model.sizes import Size, Symbol, estimate, total
from mlir_memopt.solvers.spans import stack_up
from mlir_memopt.usage.accounts import Account, Accounts, Measure
from mlir_memopt.usage.formulas import Doubt, ceiling
from mlir_memopt.usage.replay import History, Holdings
from mlir_memopt.usage.slots import Arenas, PlannedArena, Slot

_HEAP = Measure()
_STACK = Measure(Origin.STACK)


class Figure(NamedTuple):
    """The largest of `candidates`, or less if there is a `doubt`."""

    candidates: list[Size]
    doubt: Doubt | None = None


class Space(NamedTuple):
    peak: Figure
    allocated: Figure
    stack: Figure


@dataclass(eq=False)
class BufferUsage:
    """A root buffer, a slot of an arena, or what a callee holds at the peak."""

    op: Op
    value: Value | None
    bytes: Size
    first: int
    last: int
    count: Size = 1
    """How many exist at once, when a loop does not free them."""
    at_peak: Size = 0
    """Its share of the peak. An arena's is what its live slots leave of it."""
    buffer: Buffer | None = None
    arena: PlannedArena | None = None
    """The arena that it is, or that it is a slot of."""
    offset: Size | None = None
    users: list[Op] = field(default_factory=list)


def usage_of(
    program: Program, given: Mapping[Function, Mapping[Symbol, int]]
) -> Iterator["FunctionUsage"]:
    """Every function, callees first."""
    accounts = Accounts(program)
    memories = [program.memory(function) for function in program.functions]
    owned = (Origin.HEAP, Origin.STACK)
    spaces = sorted({b.type.space for m in memories for b in m.buffers if b.origin in owned})
    usages: dict[Function, FunctionUsage] = {}
    for function in program.functions:
        general = usages[function] = FunctionUsage(accounts.of(function), spaces, usages)
        shapes = given.get(function)
        yield FunctionUsage(accounts.of(function, shapes), spaces, usages) if shapes else general


class FunctionUsage:
    def __init__(
        self, account: Account, spaces: list[str], callees: Mapping[Function, "FunctionUsage"]
    ) -> None:
        self.account = account
        self.function = account.function
        self._memory = memory = account.memory
        self._op_count = len(account.function.ops)
        self._arenas = Arenas(memory)
        self._repeats: dict[Block, Size] = {}
        self._items: dict[Buffer | Slot, BufferUsage] = {b: self._item(b) for b in memory.buffers}
        for arena in self._arenas.by_buffer.values():
            self._items |= {slot: self._slot_item(slot, arena) for slot in arena.slots}
        self.items = list(self._items.values())
        self._find_users()

        self.static_arenas = self._static_arenas(callees)
        """The global arenas that a call needs, by declaration."""
        self._reserved = self._reserved_items()
        self.peak = self._peak(_HEAP)
        self.peak_requested = self._peak(Measure(unit="requested"))
        self.allocated = self._net(Measure(counts_frees=False))
        self.allocations = self._net(Measure(unit="allocations", counts_frees=False))
        self.stack = self._peak(_STACK)
        self.workgroup = self._workgroup()
        self.spaces = self._by_space(spaces)

        reserved = estimate(total(item.bytes for item in self._reserved))
        steps = History(account.simulate(_HEAP)).steps
        self.timeline = [
            (position, level + reserved) for position, level in steps if position < self._op_count
        ]
        """Estimates, unless the peak is a number."""
        self.peak_op = self._share_out_peak()

    def _item(self, buffer: Buffer) -> BufferUsage:
        op, origin, last = buffer.op, buffer.origin, self._op_count - 1
        if origin is Origin.HEAP:
            size = self.account.scales(_HEAP).weigh(buffer).bytes
        else:
            size = self.account.bound(buffer.bytes, op).bytes
        first = 0 if op is self.function.op or origin is Origin.GLOBAL else op.start
        if buffer.frees and not buffer.returned:
            # A free that stands before the allocation runs in a later iteration.
            ends = (free.end if free.end >= first else buffer.home.end for free in buffer.frees)
            last = max(ends)
        arena = self._arenas.by_buffer.get(buffer)
        return BufferUsage(
            op, buffer.value, size, first, last, self._count(buffer), 0, buffer, arena
        )

    def _slot_item(self, slot: Slot, arena: PlannedArena) -> BufferUsage:
        view, size = slot.view, self.account.bound(slot.bytes, slot.view).bytes
        return BufferUsage(
            view, view.result, size, slot.first, slot.last, arena=arena, offset=slot.offset
        )

    def _count(self, buffer: Buffer) -> Size:
        if buffer.origin not in (Origin.HEAP, Origin.STACK) or buffer.value.op is None:
            return 1
        if buffer.op not in self.account.events.reached:
            return 0
        if buffer.origin is Origin.HEAP and not buffer.frees:
            return self._repeats_of(buffer.home)
        count: Size = 1
        for block in self._blocks_around(buffer.home):
            if self._releases(block, buffer):
                break
            count = self._times(count, block)
        return count

    def _repeats_of(self, block: Block) -> Size:
        """How often a block runs in one call."""
        if block not in self._repeats:
            is_outermost = block.parent is self.function.op
            outer = 1 if is_outermost else self._repeats_of(block.parent.block)
            self._repeats[block] = self._times(outer, block)
        return self._repeats[block]

    def _blocks_around(self, block: Block) -> Iterator[Block]:
        while block.parent is not self.function.op:
            yield block
            block = block.parent.block
        yield block

    def _releases(self, block: Block, buffer: Buffer) -> bool:
        parent, cyclic = block.parent, self.account.events.cyclic
        if buffer.origin is Origin.STACK:
            return parent.name in ("memref.alloca_scope", "gpu.launch", "async.execute")
        if block in cyclic:
            return any(not cyclic.isdisjoint(self._blocks_around(f.block)) for f in buffer.frees)
        return parent is self.function.op or any(map(parent.contains, buffer.frees))

    def _times(self, count: Size, block: Block) -> Size:
        parent, unknowns = block.parent, self.account.accounts.unknowns
        if block in self.account.events.cyclic:
            count *= unknowns.because(parent, "a cycle of blocks may allocate")
        runs_once = parent.kind in (Kind.CHOICE, Kind.SCOPE, Kind.TASK)
        if not runs_once and parent is not self.function.op:
            count *= self.account.events.trips(parent)[0]
        return unknowns.tamed(count, parent)

    def _find_users(self) -> None:
        """An op uses what its operands may be. A free is no use: it often stands far away."""
        roots, items, arenas = self._memory.roots, self._items, self._arenas
        for item in self.items:
            if item.op is not self.function.op:
                item.users.append(item.op)
        for op in self.function.ops:
            if op.name == "memref.dealloc":
                continue
            for value in op.results if op.name == "memref.view" else op.operands:
                if value.memref:
                    slots = arenas.slots_of(value) if arenas.by_buffer else ()
                    for key in slots or roots.get(value, ()):
                        items[key].users.append(op)

    def _static_arenas(self, callees: Mapping[Function, "FunctionUsage"]) -> dict[Op, BufferUsage]:
        found: dict[Op, BufferUsage] = {}
        program = self.account.accounts.program
        # A global takes its room even if the call to its function is never reached.
        called = (program.earlier_callee(self.function, call) for call in self._memory.calls)
        for callee in filter(None, dict.fromkeys(called)):
            found |= callees[callee].static_arenas
        for buffer in self._arenas.by_buffer:
            if buffer.origin is Origin.GLOBAL:
                found[self.function.scope[buffer.op.attribute("name").value]] = self._items[buffer]
        return found

    def _reserved_items(self) -> list[BufferUsage]:
        """Arenas that stand in for the heap during the whole call."""
        workspaces = (b for b in self._arenas.by_buffer if b.origin is Origin.ARGUMENT)
        return [*self.static_arenas.values(), *(self._items[buffer] for buffer in workspaces)]

    def _peak(self, measure: Measure) -> Figure:
        peaks = self.account.simulate(measure).effect.peaks
        levels = [peak.level for peak in peaks] or [0]
        doubt = next((peak.doubt for peak in peaks if peak.doubt), None)
        if measure.origin is Origin.STACK:
            return Figure(levels, doubt)
        reserved = total(
            item.bytes
            for item in self._reserved
            if item.value and measure.space in (None, item.value.type.space)
        )
        return Figure([level + reserved for level in levels], doubt)

    def _net(self, measure: Measure) -> Figure:
        effect = self.account.simulate(measure).effect
        return Figure([effect.net], effect.doubt)

    def _by_space(self, allocated_in: list[str]) -> dict[str, Space]:
        reserved_in = (item.value.type.space for item in self._reserved if item.value)
        names = sorted({*allocated_in, *reserved_in})
        if len(names) == 1:
            spaces = {names[0]: Space(self.peak, self.allocated, self.stack)}
        else:
            spaces = {name: self._space(name) for name in names}
        return {
            name: space
            for name, space in spaces.items()
            if any(figure.candidates != [0] for figure in space)
        }

    def _space(self, name: str) -> Space:
        return Space(
            self._peak(Measure(space=name)),
            self._net(Measure(counts_frees=False, space=name)),
            self._peak(Measure(Origin.STACK, space=name)),
        )

    def _workgroup(self) -> Figure:
        """A kernel reserves all its workgroup buffers for as long as it runs."""
        by_kernel: dict[Op, Size] = {}
        for item in self.items:
            if item.buffer and item.buffer.origin is Origin.WORKGROUP:
                parents = (block.parent for block in self._blocks_around(item.buffer.home))
                kernel = next((op for op in parents if op.name == "gpu.launch"), self.function.op)
                by_kernel[kernel] = by_kernel.get(kernel, 0) + item.bytes
        return Figure([ceiling(by_kernel.values())])

    def _share_out_peak(self) -> Op | None:
        """Set each item's `at_peak`, and find the op at the peak."""
        simulation = self.account.simulate(_HEAP)
        peak_op, own = None, set(self.items)
        for item in self._reserved:
            if item in own:
                item.at_peak = item.bytes
            else:
                self.items.append(
                    BufferUsage(item.op, None, item.bytes, 0, self._op_count - 1, 1, item.bytes)
                )
        if peaks := simulation.effect.peaks:
            highest = max(peaks, key=lambda peak: estimate(peak.level))
            holdings = Holdings(simulation, self._memory, highest)
            peak_op = holdings.op
            for buffer, count in holdings.instances.items():
                if buffer.origin is Origin.HEAP:
                    self._items[buffer].at_peak = count * self._items[buffer].bytes
            for call, size in holdings.in_calls.items():
                last = call.end if call is peak_op else self._op_count - 1
                self.items.append(BufferUsage(call, None, size, call.start, last, at_peak=size))
        return self._share_out_arenas(peak_op)

    def _share_out_arenas(self, peak_op: Op | None) -> Op | None:
        """While the peak lasts, find when its arenas are fullest, and blame the slots live then."""
        arenas = [a for a in self._arenas.by_buffer.values() if self._items[a.buffer].at_peak]
        slots = [self._items[slot] for arena in arenas for slot in arena.slots]
        if not slots:
            return peak_op
        start = peak_op.start if peak_op else 0
        later = self.timeline[bisect_right(self.timeline, start, key=lambda step: step[0]) :]
        end = later[0][0] if later else self._op_count
        loads = stack_up(((s.first, s.last, estimate(s.bytes)) for s in slots), self._op_count)
        fullest = max(range(start, end), key=loads.__getitem__)
        for slot in slots:
            if slot.arena and slot.first <= fullest <= slot.last:
                arena = self._items[slot.arena.buffer]
                slot.at_peak = min(slot.bytes, arena.at_peak, key=estimate)
                arena.at_peak -= slot.at_peak
        return self.function.ops[fullest]
