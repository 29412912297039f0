"""Finds where a loop or a branch passes on a buffer that was made inside it.

    %last = scf.for ... iter_args(%old = %first) {
      %new = memref.alloc()
      ...
      memref.dealloc %old
      scf.yield %new
    }

To the ordinary analysis, `%old` and `%last` may each be either allocation, which pins both. Here
each of the four is a buffer of its own, and the loop and the yield hand one over to the next.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from mlir_memopt.analysis.buffers import Buffer, Origin
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.model.records import Block, Function, Op, Value
from mlir_memopt.model.semantics import ATOMIC_REGION, Kind

_REGION_OPS = (Kind.LOOP, Kind.CHOICE, Kind.SCOPE)


class Source(NamedTuple):
    """An operand of a loop or of a terminator."""

    op: Op
    operand: int

    @property
    def value(self) -> Value:
        return self.op.operands[self.operand]


@dataclass(eq=False)
class Handover:
    """Each source becomes one of the targets, which are block arguments and results of `op`."""

    op: Op
    sources: list[Source]
    targets: list[Value]


def find_handovers(function: Function) -> list[Handover]:
    """Those through which a buffer may leave the block that makes it, outermost first."""
    every = [each for op in function.ops if op.kind in _REGION_OPS for each in _handovers_of(op)]
    if not every:
        return []
    by_source = {source: handover for handover in every for source in handover.sources}
    pending = [
        (result, op.block)
        for op in function.ops
        if op.kind in (Kind.HEAP, Kind.CALL) and op.block.parent is not function.op
        for result in op.results
        if result.memref
    ]
    found: set[Handover] = set()
    seen: set[tuple[Value, Block]] = set()
    while pending:
        value, home = name = pending.pop()
        if name in seen:
            continue
        seen.add(name)
        for user in value.users:
            if user.kind is Kind.VIEW or user.semantics.aliases:
                pending += [(result, home) for result in user.results if result.memref]
            for index, operand in enumerate(user.operands):
                if operand is not value or not (handover := by_source.get(Source(user, index))):
                    continue
                if user is home.terminator:
                    found.add(handover)
                    pending += [(target, target.home) for target in handover.targets]
                else:
                    pending += [(target, home) for target in handover.targets]
    return [handover for handover in every if handover in found]


def _handovers_of(op: Op) -> Iterator[Handover]:
    if op.block.opaque or any(len(region) > 1 for region in op.regions):
        return
    if op.semantics is ATOMIC_REGION or op.name == "vector.mask":
        return
    ends = [region[0].terminator for region in op.regions if region]
    if op.name == "scf.while":
        condition, back = ends
        for k, argument in enumerate(op.body.arguments):
            if argument.memref:
                yield Handover(op, [Source(op, k), Source(back, k)], [argument])
    for k, result in enumerate(op.results):
        if not result.memref:
            continue
        if op.name == "scf.while":
            yield Handover(op, [Source(condition, k + 1)], [back.block.arguments[k], result])
        elif op.kind is Kind.LOOP:
            initial = Source(op, len(op.operands) - len(op.results) + k)
            yield Handover(op, [initial, Source(ends[0], k)], [op.body.arguments[k + 1], result])
        else:
            yield Handover(op, [Source(end, k) for end in ends], [result])


def targets_of(handovers: list[Handover]) -> list[Value]:
    return [target for handover in handovers for target in handover.targets]


class Handovers:
    """Handovers, and an analysis in which their targets are roots.

    That analysis cannot see that a source and a target are one storage. So a buffer that is
    handed over must not be used again: `moved` tells.
    """

    def __init__(self, memory: Memory, handovers: list[Handover]) -> None:
        self.memory = memory
        self.all = handovers
        self.by_target = {target: each for each in handovers for target in each.targets}
        self.given: dict[Buffer, list[Source]] = defaultdict(list)
        """For a buffer, the sources that may be it."""
        for handover in handovers:
            for source in handover.sources:
                for buffer in memory.roots.get(source.value, ()):
                    self.given[buffer].append(source)
        for buffer, sources in self.given.items():
            if not buffer.frees and buffer.home.contains(sources[-1].op):
                buffer.release = sources[-1].op.previous or sources[-1].op

    def moved(self, source: Source) -> Buffer | None:
        """The buffer, if the source is all of one that its block owns and is then done with."""
        value = source.value
        while value.op and value.op.name == "memref.cast":
            value = value.op.operands[0]
        buffer = self.memory.root(value)
        if buffer is None or buffer.value is not value or buffer.origin is not Origin.HEAP:
            return None
        first, last = buffer.accesses[0], buffer.accesses[-1]
        is_last_use = (last.op, last.operand) == source and buffer.home.contains(first.op)
        return buffer if is_last_use and buffer.home is source.op.block else None
