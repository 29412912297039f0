"""Decides which buffers form an arena, and at which offsets."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from heapq import nlargest
from math import gcd
from operator import attrgetter
from typing import NamedTuple

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.analysis.lifetimes import lifetime, step_of
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.analysis.ownership import HELD_BY_CALLEE, SPANS_BLOCKS
from mlir_memopt.model.records import Block, Op
from mlir_memopt.model.semantics import Kind
from mlir_memopt.model.sizes import Polynomial, Size, divide, estimate, symbols_of, terms_of
from mlir_memopt.solvers.offsets import Item, Placement, place
from mlir_memopt.solvers.scratch import choose_guests

_LENDING_WORK = 50_000
"""Results times members: each result that is lent looks at every member."""


class Loan(NamedTuple):
    """A returned buffer that others use as scratch, at these offsets, from op `first` on."""

    host: Buffer
    guests: dict[Buffer, int]
    first: Op


class Arena:
    """Buffers of one memory space that run on one thread. Offsets count `unit` bytes each."""

    def __init__(
        self,
        memory: Memory,
        scope: Block,
        members: dict[Buffer, Item],
        unit: Size = 1,
        loans: Sequence[Loan] = (),
    ) -> None:
        self.scope = scope
        """The entry block, a parallel body, or for dynamic sizes also one arm of a branch."""
        self.members = list(members)
        self.spans = list(members.values())
        self.unit = unit
        self.loans = loans
        self.buffers = [*members, *(b for loan in loans for b in (loan.host, *loan.guests))]
        self.alignment = max(buffer.alignment for buffer in self.buffers)
        self.first = _first_step(memory, scope, self.spans)
        last = memory.function.ops[max((span.last for span in self.spans), default=scope.end)]
        self.last = step_of(scope, last) if scope.contains(last) else None
        """None if the arena is needed beyond the entry block."""

    @cached_property
    def plan(self) -> Placement:
        return place(self.spans)

    @property
    def saves_allocations(self) -> bool:
        """Whether it stands for several buffers, or for one that a loop allocates."""
        op = self.buffers[0].op
        while op.block is not self.scope and op.block.parent is not self.scope.parent:
            op = op.block.parent
            if op.kind is Kind.LOOP:
                return True
        return len(self.buffers) > 1


def _first_step(memory: Memory, scope: Block, items: Iterable[Item]) -> Op:
    position = min([scope.end, *(item.first for item in items)])
    return step_of(scope, memory.function.ops[position])


def why_not_in_arena(memory: Memory, buffer: Buffer) -> str | None:
    # The entry block runs once, so its buffer is one buffer wherever control goes next.
    is_whole_call = buffer.pinned == SPANS_BLOCKS and buffer.home is memory.function.entry
    if buffer.pinned not in (None, HELD_BY_CALLEE) and not is_whole_call:
        return buffer.pinned
    if buffer.returned:
        return "it is returned"
    scope = buffer.home.concurrent
    if scope and len(scope.parent.regions[0]) > 1:
        return "it is private to a parallel region of several blocks"
    return None


def arenas(memory: Memory, buffers: list[Buffer], lend_results: bool) -> Iterator[list[Arena]]:
    """A static arena per scope and memory space, and one for each family of dynamic sizes.

    Each comes as a list of alternatives, the one with the fewest allocations first.
    """
    groups: dict[tuple[Block, str, Size], list[Buffer]] = defaultdict(list)
    for buffer in buffers:
        family = _family(buffer)
        if family is not None:
            is_static = family == 1
            scope = (buffer.home.concurrent or memory.function.entry) if is_static else _arm(buffer)
            groups[scope, buffer.type.space, family].append(buffer)
    results = [b for b in memory.managed if lend_results and b.returned and _family(b) == 1]
    for (scope, space, family), members in groups.items():
        if isinstance(family, Polynomial):
            if arena := arena_of(memory, scope, members):
                yield [arena]
        else:
            lent = [b for b in results if b.home is scope and b.type.space == space]
            yield [_static(memory, scope, members, lent), *_ending_early(memory, members, lent)]


def arena_of(memory: Memory, scope: Block, members: list[Buffer]) -> Arena | None:
    """For some of the buffers that `arenas` put together. It lasts only as long as they do."""
    family = _family(members[0])
    if not isinstance(family, Polynomial):
        return _static(memory, scope, members, [])
    arena = _dynamic(memory, scope, members, family)
    return arena if _is_size_known_in_time(memory, arena) else None


def split_in_time(memory: Memory, scope: Block, members: list[Buffer]) -> list[list[Buffer]]:
    """Those that end before an op of `scope`, those that start later, and those live across it.

    Nothing if they all start in one op and end in one op, as the temporaries of a loop do.
    """
    function = memory.function
    spans = {member: lifetime(member, function) for member in members}

    def step_at(position: int) -> Op:
        return step_of(scope, function.ops[min(position, scope.end)])

    births = sorted({step_at(span.first).start for span in spans.values()})
    deaths = sorted({step_at(span.last).end + 1 for span in spans.values()})
    if not (cuts := sorted(births[1:] + deaths[:-1])):
        return []
    cut = cuts[len(cuts) // 2]
    parts = (
        [member for member, span in spans.items() if span.last < cut],
        [member for member, span in spans.items() if span.first >= cut],
        [member for member, span in spans.items() if span.first < cut <= span.last],
    )
    return [part for part in parts if part]


def _arm(buffer: Buffer) -> Block:
    """How far out a dynamic buffer may go: a branch around it may be what limits its size."""
    block = buffer.home
    while block.parent.kind in (Kind.LOOP, Kind.SCOPE) and len(block.parent.regions[0]) == 1:
        block = block.parent.block
    return block


def _family(buffer: Buffer) -> Size | None:
    """Buffers of one family have sizes in a fixed ratio, so one plan serves for every run."""
    size = buffer.bytes or 0
    if estimate(size) < 0:
        return None
    if isinstance(size, int):
        return 1
    if len(size.terms) > 1:
        return size
    [factor] = terms_of(size).values()
    return size if factor % buffer.alignment else divide(size, factor)


def _item(memory: Memory, buffer: Buffer) -> Item:
    return Item(*lifetime(buffer, memory.function), buffer.estimated_bytes, buffer.alignment)


def _static(memory: Memory, scope: Block, members: list[Buffer], results: list[Buffer]) -> Arena:
    items = {member: _item(memory, member) for member in members}
    loans = []
    largest = {
        *nlargest(max(8, _LENDING_WORK // len(items)), results, key=attrgetter("estimated_bytes"))
    }
    for result in filter(largest.__contains__, results):
        members = list(items)
        chosen = choose_guests(list(items.values()), _item(memory, result))
        if guests := {members[index]: offset for index, offset in chosen.items()}:
            first = _first_step(memory, scope, [items.pop(guest) for guest in guests])
            loans.append(Loan(result, guests, first))
    return Arena(memory, scope, items, loans=loans)


def _ending_early(memory: Memory, members: list[Buffer], results: list[Buffer]) -> list[Arena]:
    """An arena that is freed before the results are made; what overlaps them stays on the heap."""
    if not results:
        return []
    start = min(_item(memory, result).first for result in results)
    early = {member: item for member in members if (item := _item(memory, member)).last < start}
    is_most = len(members) > len(early) >= max(2, len(members) * 3 // 4)
    return [Arena(memory, results[0].home, early)] if is_most else []


def _dynamic(memory: Memory, scope: Block, members: list[Buffer], family: Size) -> Arena:
    factors = {member: estimate(divide(member.bytes or 0, family) or 0) for member in members}
    common = gcd(*factors.values())
    items = {b: Item(*lifetime(b, memory.function), n // common) for b, n in factors.items()}
    return Arena(memory, scope, items, family * common)


def _is_size_known_in_time(memory: Memory, arena: Arena) -> bool:
    values = [memory.snapshot.values[symbol.value_id] for symbol in symbols_of(arena.unit)]
    return all(value.home.contains(arena.first) for value in values)
