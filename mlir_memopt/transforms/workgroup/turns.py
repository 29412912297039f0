"""Places workgroup buffers, given the phases in which each is live.

In a loop the phases form a circle, since a fast thread starts the next iteration while a slow one
still ends the last:

    scf.for ... {
      memref.store %v, %a[%me]            // A fast thread, in iteration i + 1.
      gpu.barrier
      ...
      gpu.barrier
      %w = memref.load %d[%neighbour]     // A slow thread, in iteration i.
    }

So `%a` and `%d` stay apart, although barriers stand between them in the text.
"""

from collections.abc import Sequence
from typing import NamedTuple

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.analysis.lifetimes import Lifetime
from mlir_memopt.model.sizes import as_int
from mlir_memopt.solvers.conflicts import place_apart
from mlir_memopt.solvers.offsets import Item, Placement, place
from mlir_memopt.transforms.workgroup.packing import alignment_of

_MOST_COMPARED = 64
"""Bounds the buffers that are compared pair by pair."""


class BackEdge(NamedTuple):
    """The buffers of a loop that are used before its first barrier, and after its last."""

    head: set[Buffer]
    tail: set[Buffer]
    phases: Lifetime

    def joins(self, left: Buffer, right: Buffer) -> bool:
        head, tail = self.head, self.tail
        return (left in head and right in tail) or (left in tail and right in head)


class Turns(NamedTuple):
    lifetimes: dict[Buffer, Lifetime]
    """In phases."""
    back_edges: list[BackEdge]

    def place(self, buffers: Sequence[Buffer]) -> Placement:
        plan = place(_items(buffers, self._stretched()))
        if not self.back_edges or len(buffers) > _MOST_COMPARED:
            return plan
        by_pairs = place_apart(
            _items(buffers, self.lifetimes),
            lambda i, j: any(edge.joins(buffers[i], buffers[j]) for edge in self.back_edges),
        )
        return by_pairs if by_pairs.size < plan.size else plan

    def _stretched(self) -> dict[Buffer, Lifetime]:
        """Plain intervals, with the smaller side of each back edge stretched to the other."""
        lifetimes = dict(self.lifetimes)
        for head, tail, loop in self.back_edges:
            if _bytes(tail - head) <= _bytes(head - tail):
                for buffer in tail:
                    first, last = lifetimes[buffer]
                    lifetimes[buffer] = Lifetime(min(first, loop.first), last)
            else:
                for buffer in head:
                    first, last = lifetimes[buffer]
                    lifetimes[buffer] = Lifetime(first, max(last, loop.last))
        return lifetimes


def _items(buffers: Sequence[Buffer], lifetimes: dict[Buffer, Lifetime]) -> list[Item]:
    return [Item(*lifetimes[b], as_int(b.bytes or 0), alignment_of(b)) for b in buffers]


def _bytes(buffers: set[Buffer]) -> int:
    return sum(buffer.estimated_bytes for buffer in buffers)
