"""Adds to a group within a block until it is legal: in one piece, and proved."""

from typing import NamedTuple

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.cost.dependences import Dependences, Step
from mlir_memopt.cost.timeline import Gathering, Obstacle, Timeline
from mlir_memopt.model.sizes import Size
from mlir_memopt.transforms.slice.groups import Conflict, Group, Proof
from mlir_memopt.transforms.slice.sliceable import Sliceable

REACH = 400
"""The steps that a loop may span. It keeps the cost of a loop from growing with the program."""
_REPAIRS = 24


class Legal(NamedTuple):
    group: Group
    proof: Proof
    gathering: Gathering


class Legaliser:
    def __init__(self, dependences: Dependences, timeline: Timeline) -> None:
        self.timeline = timeline
        self.memory = dependences.memory
        self.reason = ""
        """Why the last group that failed did."""
        self._dependences = dependences
        self._structured_ops: dict[Step, Sliceable | None] = {}

    def empty_group(self) -> Group:
        return Group(self._count)

    def structured(self, step: Step) -> Sliceable | None:
        if step not in self._structured_ops:
            self._structured_ops[step] = Sliceable.of(
                step.op, self.memory, self._dependences.accesses
            )
        return self._structured_ops[step]

    def exclude(self, loop: Step) -> None:
        self._structured_ops[loop] = None

    def users(self, buffer: Buffer) -> dict[Step, Sliceable]:
        """The structured ops that use a buffer; none if it cannot be inner."""
        steps = self.timeline.users.get(buffer)
        if not steps or buffer.unrelocatable:
            return {}
        first, last = self.timeline.spans[buffer]
        if last - first > REACH:
            return {}
        structured_ops = {
            step: structured for step in steps if (structured := self.structured(step))
        }
        return structured_ops if len(structured_ops) == len(steps) else {}

    def absorb(self, group: Group, buffer: Buffer) -> bool:
        users = self.users(buffer)
        return bool(users) and group.absorb(buffer, users)

    def join(self, group: Group, step: Step) -> bool:
        """Add a step, in pace with the group on any buffer that they share."""
        structured = self.structured(step)
        for operand in structured.operands if structured else ():
            if structured and group.join(step, structured, operand.buffer):
                return True
            group.cuts.pop(step, None)
        return False

    def close(self, group: Group) -> Legal | None:
        """Add the steps that are in the way, and the buffers that slices would share."""
        for _ in range(_REPAIRS):
            gathering = self.timeline.gather(group.cuts)
            if isinstance(gathering, Obstacle):
                if self.join(group, gathering.step):
                    continue
                self.reason = f"'{gathering.step.op.name}' must run in the middle of its uses"
                return None
            if gathering.last - gathering.first > REACH:
                return None
            proof = group.prove(self.timeline.places)
            if not isinstance(proof, Conflict):
                return Legal(group, proof, gathering)
            if not (proof.buffer and self.absorb(group, proof.buffer)):
                self.reason = proof.reason
                return None
        return None

    def _count(self, buffer: Buffer) -> Size | None:
        whole = self.memory.layouts.of(buffer.value)
        return whole.count if whole and whole.is_contiguous else None
