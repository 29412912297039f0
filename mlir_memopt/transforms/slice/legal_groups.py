"""Adds to a group within a block until it is legal: in one piece, and proved."""

from collections.abc import Callable, Container
from functools import cache
from typing import NamedTuple

from mlir_memopt.analysis.bounds import Bounds
from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.analysis.indexed import IndexedOp
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.cost.dependences import Dependences, Step
from mlir_memopt.cost.timeline import Gathering, Obstacle
from mlir_memopt.model.records import Op
from mlir_memopt.model.refusal import Refusal, unprofitable
from mlir_memopt.transforms.slice.conflicts import Conflict
from mlir_memopt.transforms.slice.groups import Group
from mlir_memopt.transforms.slice.halos import Proof
from mlir_memopt.transforms.slice.ledger import Ledger
from mlir_memopt.transforms.slice.opaque import opaque_op
from mlir_memopt.transforms.slice.sliceable import Sliceable

REACH = 400
"""The steps that a loop may span. It keeps the cost of a loop from growing with the program."""
_REPAIRS = 24


class Legal(NamedTuple):
    proof: Proof
    gathering: Gathering


def sliceable_ops(dependences: Dependences) -> Callable[[Op], Sliceable | None]:
    bounds = Bounds(dependences.memory)

    @cache
    def sliceable(op: Op) -> Sliceable | None:
        indexed = IndexedOp.of(op, dependences.memory, by_rows=True)
        indexed = indexed or opaque_op(op, dependences.memory)
        return Sliceable(indexed, dependences, bounds) if indexed else None

    return sliceable


class Legaliser:
    def __init__(
        self, memory: Memory, ledger: Ledger, ops: Callable[[Op], Sliceable | None]
    ) -> None:
        self.memory = memory
        self.ledger = ledger
        self.timeline = ledger.timeline
        self._ops = ops

    def sliceable(self, step: Step) -> Sliceable | None:
        return None if step in self.ledger.loops else self._ops(step.op)

    def users(self, buffer: Buffer, reach: int = REACH) -> dict[Step, Sliceable]:
        """The ops that use a buffer; none if it cannot be inner."""
        steps = self.timeline.users.get(buffer)
        if not steps or buffer.unrelocatable:
            return {}
        first, last = self.timeline.spans[buffer]
        if last - first > reach:
            return {}
        ops = {step: op for step in steps if (op := self.sliceable(step))}
        return ops if len(ops) == len(steps) else {}

    def why_never_inner(self, buffer: Buffer, written: Container[Op]) -> Refusal:
        """For a buffer without `users`. `written` has the ops of earlier loops."""
        if buffer.unrelocatable:
            return Refusal(str(buffer.unrelocatable))
        for step in self.timeline.users[buffer]:
            if step in self.ledger.loops or step.op in written:
                return unprofitable("a loop of slices needs it from one slice to the next", step.op)
            if not self.sliceable(step):
                return Refusal(f"'{step.op.name}' uses it, and cannot run in slices", step.op)
        return unprofitable("its uses are too far apart for one loop")

    def absorb(self, group: Group, buffer: Buffer) -> bool:
        users = self.users(buffer)
        return bool(users) and group.absorb(buffer, users)

    def join(self, group: Group, step: Step) -> bool:
        """Add a step, in pace with the group on any buffer that they share."""
        op = self.sliceable(step)
        return op is not None and any(group.join(step, op, use.buffer) for use in op.uses)

    def close(self, group: Group) -> Legal | Refusal:
        """Add the steps that are in the way, and the buffers that slices would share."""
        for _ in range(_REPAIRS):
            gathering = self.timeline.gather(group.cuts)
            if isinstance(gathering, Obstacle):
                op = gathering.step.op
                if not self.join(group, gathering.step):
                    return Refusal(f"'{op.name}' must run in the middle of its uses", op)
            elif gathering.last - gathering.first > REACH:
                break
            else:
                try:
                    return Legal(Proof(group, self.timeline.places), gathering)
                except Conflict as conflict:
                    if not (conflict.buffer and self.absorb(group, conflict.buffer)):
                        return conflict
                except Refusal as refusal:
                    return refusal
        return unprofitable("a loop over its uses would have to take in too many ops")
