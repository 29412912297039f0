"""Reduces a function to a tree of its allocations, frees and calls, in their control flow."""

from collections.abc import Sequence
from dataclasses import dataclass

from mlir_memopt.analysis.buffers import Buffer, Origin
from mlir_memopt.analysis.lifetimes import first_and_last
from mlir_memopt.analysis.loops import trip_count
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.model.records import Block, Op, Value
from mlir_memopt.model.semantics import FREE, Kind
from mlir_memopt.model.sizes import Size
from mlir_memopt.usage.conditions import Conditions, is_flag
from mlir_memopt.usage.formulas import Doubt, Limits, Unknowns

_DEEPEST_PEELING = 4
"""Peeling reads a loop's body up to three times, which is exponential in the depth of a nest."""


@dataclass(eq=False, slots=True)
class Event:
    op: Op


@dataclass(eq=False, slots=True)
class Allocate(Event):
    buffer: Buffer


@dataclass(eq=False, slots=True)
class Free(Event):
    """Frees one of `candidates`."""

    candidates: tuple[Buffer, ...]


@dataclass(eq=False, slots=True)
class LastUse(Free):
    """Stands in for the free of the one candidate, right after the last op that uses it."""


@dataclass(eq=False, slots=True)
class Call(Event):
    pass


@dataclass(eq=False, slots=True)
class Repeat(Event):
    """Runs `body` `trips` times; at most that often if there is a `doubt`."""

    body: list[Event]
    trips: Size
    doubt: Doubt | None = None


@dataclass(eq=False, slots=True)
class Either(Event):
    arms: list[list[Event]]


@dataclass(eq=False, slots=True)
class Scope(Event):
    """A region with a stack of its own: an alloca scope, a GPU launch or an async task."""

    body: list[Event]


@dataclass(eq=False, slots=True)
class BlockGraph(Event):
    """The blocks of a region, ordered so that only the edges that close a cycle go backwards."""

    blocks: list[list[Event]]
    successors: list[list[int]]


class Events:
    """`body` holds the events of a function. Code that cannot run has none.

    With `free_early`, each buffer is freed after its last use, where that can be told.
    """

    def __init__(
        self, memory: Memory, limits: Limits, unknowns: Unknowns, free_early: bool
    ) -> None:
        self._memory = memory
        self._limits = limits
        self._unknowns = unknowns
        self._conditions = Conditions(memory)
        self._peeling = 0
        self._freeing = {op for buffer in memory.buffers for op in buffer.frees}
        self._last_used_by: dict[Op, list[Buffer]] = {}
        for buffer in memory.heap if free_early else ():
            if last := _last_use(buffer, memory):
                self._last_used_by.setdefault(last, []).append(buffer)
                self._freeing.difference_update(buffer.frees)
        self._made_by: dict[Op, list[Buffer]] = {}
        for buffer in memory.buffers:
            if buffer.origin in (Origin.HEAP, Origin.STACK):
                self._made_by.setdefault(buffer.op, []).append(buffer)
        self.reached: set[Op] = set()
        """The calls and allocating ops that may run."""
        self.cyclic: set[Block] = set()
        """The blocks that a branch may lead back to."""
        self.parallel: Op | None = None
        """A parallel loop, or an op that may be one, whose iterations allocate on the heap."""
        self.counts: dict[Size, None] = {}
        """The trip counts that are formulas. Figures hold only where none is negative."""
        function = memory.function.op
        self.body = self._allocations(function) + self._region(function.regions[0])

    def trips(self, loop: Op) -> tuple[Size, Doubt | None]:
        """How often the regions of `loop` run at most, and why they may run less often."""
        trips = trip_count(loop, self._memory.scalars)
        most = self._limits.most_trips(loop)
        if most is None:
            reason = f"it is not known how often '{loop.name}' runs"
            return self._unknowns.because(loop, reason), None
        if not isinstance(most, int):
            self.counts[most] = None
        doubt = Doubt(loop, "the loop is counted with its most iterations")
        return most, None if most == trips else doubt

    def _region(self, blocks: Sequence[Block]) -> list[Event]:
        if len(blocks) > 1:
            return self._graph(blocks[0])
        return self._block(blocks[0]) if blocks else []

    def _block(self, block: Block) -> list[Event]:
        events: list[Event] = []
        for op in block.ops:
            if op.kind is Kind.CALL or op.name == "func.call_indirect":
                self.reached.add(op)
                events.append(Call(op))
            elif op.regions:
                events += self._nest(op)
            elif op in self._made_by:
                events += self._allocations(op)
            if op in self._freeing:
                events += [Free(op, self._conditions.roots(value)) for value in self._freed(op)]
            if op in self._last_used_by:
                events += [LastUse(op, (buffer,)) for buffer in self._last_used_by[op]]
        return events

    def _allocations(self, op: Op) -> list[Event]:
        self.reached.add(op)
        return [Allocate(op, buffer) for buffer in self._made_by.get(op, ())]

    def _freed(self, op: Op) -> list[Value]:
        if op.is_dealloc:
            return op.operands
        operands = {
            access.operand
            for value in op.operands
            for buffer in self._memory.roots.get(value, ())
            if op in buffer.frees
            for access in buffer.accesses
            if access.op is op and access.use & FREE
        }
        return [op.operands[index] for index in sorted(operands)]

    def _nest(self, op: Op) -> list[Event]:
        self._conditions.forget(op.results)
        if op.kind is Kind.CHOICE:
            return self._choice(op)
        if op.name == "scf.while":
            before, after = self._region(op.regions[0]), self._region(op.regions[1])
            return self._repeat(op, before + after) + before
        if op.kind in (Kind.LOOP, Kind.PARALLEL) and trip_count(op, self._memory.scalars) == 0:
            return []
        if op.kind is Kind.LOOP and (peeled := self._peel(op)) is not None:
            return peeled
        body = [event for region in op.regions for event in self._region(region)]
        if op.kind in (Kind.PARALLEL, Kind.UNKNOWN) and body:
            self.parallel = self.parallel or self._if_it_allocates(op)
        if op.name in ("gpu.launch", "memref.alloca_scope", "async.execute"):
            body = self._allocations(op) + body
            scope: list[Event] = [Scope(op, body)] if body else []
            return self._repeat(op, scope) if op.name == "gpu.launch" else scope
        return body if op.kind is Kind.SCOPE else self._repeat(op, body)

    def _if_it_allocates(self, loop: Op) -> Op | None:
        inside = self._memory.function.ops[loop.start : loop.end + 1]
        return loop if any(op.kind in (Kind.HEAP, Kind.CALL) for op in inside) else None

    def _repeat(self, loop: Op, body: list[Event]) -> list[Event]:
        return [Repeat(loop, body, *self.trips(loop))] if body else []

    def _choice(self, op: Op) -> list[Event]:
        regions = self._conditions.possible_arms(op)
        arms = [self._region(region) for region in regions]
        if len(arms) > 1:
            return [Either(op, arms)] if any(arms) else []
        if op.results:
            yielded = self._conditions.facts(regions[0][0].terminator.operands)
            self._conditions.assume(op.results, yielded)
        return arms[0]

    def _peel(self, loop: Op) -> list[Event] | None:
        """Read the first iteration apart from the rest, for a loop that carries ownership flags.

        The first typically starts from a buffer that it must not free, and each later one frees
        its predecessor's. That works if the flags stay the same from the second iteration on.
        """
        carried, conditions = loop.body.arguments[1:], self._conditions
        if self._peeling == _DEEPEST_PEELING or not any(value.memref for value in carried):
            return None
        if not any(map(is_flag, carried)):
            return None
        self._peeling += 1
        facts, iterations = [conditions.facts(loop.operands[-len(carried) :])], []
        for _ in ("first", "later"):
            conditions.assume(carried, facts[-1])
            iterations.append(self._block(loop.body))
            facts.append(conditions.facts(loop.body.terminator.operands))
        conditions.forget(carried)
        unpeeled = None if facts[1] == facts[2] else self._repeat(loop, self._block(loop.body))
        self._peeling -= 1
        if unpeeled is not None:
            return unpeeled
        first, later = iterations
        trips, doubt = self.trips(loop)
        if isinstance(trips, int) and doubt is None:
            conditions.assume(loop.results, facts[1])
            return first if trips == 1 else [*first, Repeat(loop, later, trips - 1)]
        doubt = doubt or Doubt(loop, "the loop may run just once")
        rest = max(trips - 1, 0) if isinstance(trips, int) else trips - 1
        return [Either(loop, [[*first, Repeat(loop, later, rest, doubt)], []])]

    def _graph(self, entry: Block) -> list[Event]:
        targets: dict[Block, Sequence[Block]] = {}
        finished: list[Block] = []
        pending = [(entry, False)]
        while pending:
            block, is_finished = pending.pop()
            if is_finished:
                finished.append(block)
            elif block not in targets:
                targets[block] = self._conditions.possible_successors(block.terminator)
                pending += [(block, True), *((target, False) for target in targets[block])]
        order = finished[::-1]
        ranks = {block: rank for rank, block in enumerate(order)}
        successors = [[ranks[target] for target in targets[block]] for block in order]
        self.cyclic.update(order[rank] for rank in _in_cycles(successors))
        blocks = [self._block(block) for block in order]
        return [BlockGraph(entry.parent, blocks, successors)] if any(blocks) else []


def _last_use(buffer: Buffer, memory: Memory) -> Op | None:
    """The op of its own block after which a buffer could be freed, if its free can be moved."""
    if buffer.returned or buffer.escape:
        return None
    if buffer.pinned:  # Such as the result of a call: it will do if it is plainly freed.
        if [free.is_dealloc for free in buffer.frees] != [True]:
            return None
        free = buffer.frees[0]
        if free.block is not buffer.home or memory.root(free.operands[0]) is not buffer:
            return None
        if not all(buffer.op.start <= access.op.start < free.start for access in buffer.accesses):
            return None
    return first_and_last(buffer)[1]


def _in_cycles(successors: list[list[int]]) -> set[int]:
    """Walks back from each backward edge to its target, outermost cycles first."""
    predecessors: list[list[int]] = [[] for _ in successors]
    for source, targets in enumerate(successors):
        for target in targets:
            predecessors[target].append(source)
    found: set[int] = set()
    for header, sources in enumerate(predecessors):
        pending = [source for source in sources if source >= header]
        while pending:
            if (block := pending.pop()) >= header and block not in found:
                found.add(block)
                pending += predecessors[block]
    return found
