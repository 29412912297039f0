"""What the search and the account of live bytes need to know of any planned loop."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.analysis.scalars import Scalars
from mlir_memopt.cost.dependences import Step
from mlir_memopt.cost.levels import Scale
from mlir_memopt.cost.tuning import SMALLEST_SLICE_BYTES
from mlir_memopt.model.records import Op
from mlir_memopt.model.sizes import Size, total
from mlir_memopt.solvers.spans import stack_up
from mlir_memopt.transforms.slice.groups import Group
from mlir_memopt.transforms.slice.shrunk import Shrunk


class SliceLimits(NamedTuple):
    scalars: Scalars
    min_bytes: int
    min_work: int | None
    """If given, a slice with this much work may have fewer bytes."""
    max_overhead: float
    """The share of a loop's work that recomputing halos may add."""

    def may_shrink(self, buffer: Buffer) -> bool:
        """Whether the buffer has room for two slices."""
        if buffer.estimated_bytes >= 2 * self.min_bytes:
            return True
        if self.min_work is None or buffer.estimated_bytes < 2 * SMALLEST_SLICE_BYTES:
            return False
        ops = (access.structured for access in buffer.accesses if access.structured)
        return any(op.work(self.scalars) >= 2 * self.min_work for op in ops if op.maps)

    def shortest(self, bytes: int, work: int) -> int:
        """The fewest units in a slice, if each has so many bytes and so much work."""
        by_bytes = -(-self.min_bytes // max(bytes, 1))
        by_work = max(
            -(-(self.min_work or 0) // max(work, 1)), -(-SMALLEST_SLICE_BYTES // max(bytes, 1))
        )
        return max(1, min(by_bytes, by_work) if self.min_work else by_bytes)


@dataclass(kw_only=True)
class Loop(ABC):
    group: Group
    steps: list[Step]
    """Its ops, in their original order."""
    inner: list[Shrunk]
    overwrites: dict[Buffer, Buffer] = field(default_factory=dict)
    """Outputs that take the place of an input, slice by slice."""
    length: int = 1
    """Units in a slice."""

    def bytes(self, scale: Scale) -> int:
        """The most that is live in one slice, less what overwriting saves."""
        return self.inner_bytes(scale) - sum(map(scale.weigh, self.overwrites))

    def inner_bytes(self, scale: Scale) -> int:
        spans = ((s.columns.first, s.columns.last, s.bytes(scale, self.length)) for s in self.inner)
        return max(stack_up(spans, len(self.steps)))

    def size_bounds(self, scale: Scale) -> Iterator[set[Size]]:
        """Two bounds on `bytes`, each the largest of some formulas: by slices, and by buffers.

        The first is the lower at large sizes. The second holds as no slice outgrows its buffer.
        """
        saved = total(map(scale.size, self.overwrites))
        for as_whole in (False, True):
            sizes = (
                scale.size(s.buffer) if as_whole and s.is_clipped else s.size(scale, self.length)
                for s in self.inner
            )
            spans = ((*s.columns[-2:], size) for s, size in zip(self.inner, sizes, strict=True))
            yield {level - saved for level in stack_up(spans, len(self.steps))}

    @property
    def work(self) -> int:
        return sum(self.group.cuts[step].op.work for step in self.steps)

    @property
    def heaviest(self) -> Op:
        return max(self.steps, key=lambda step: self.group.cuts[step].op.work).op

    def expected_saving(self, scale: Scale) -> int:
        """What cutting its body along a second axis should take off `bytes`."""
        return 0

    @property
    @abstractmethod
    def added_time(self) -> int:
        """An estimate of what it costs over running its ops whole."""

    @abstractmethod
    def lengthened(self, fits: Callable[["Loop"], bool], limits: SliceLimits) -> Self:
        """With slices as long as `fits` allows: shorter ones would only be slower."""
