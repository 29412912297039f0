"""A structured op as loops over addresses, with the transformations that keep its meaning."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from operator import mul

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.bindings import Handle
from mlir_memopt.model.records import Value
from mlir_memopt.model.sizes import Size, estimate

LOAD, GATHER, INDEX, SCALAR = "load", "gather", "index", "scalar"
"""The steps that are no MLIR ops. A gather is a load whose input adds to the address."""


@dataclass(frozen=True)
class Cursor:
    """At iteration `i` it is `offset + sum(i[loop] * strides[loop])` bytes past `base`."""

    base: Value | int | None
    """A root buffer or a scalar, the position of a parameter, or None for a plain number."""
    offset: Size
    strides: tuple[Size, ...]
    element_bytes: int = 1
    buffer: Buffer | None = field(default=None, compare=False)
    reach: range | None = field(default=None, compare=False)
    """The bytes that it stays within, if those are known."""


@dataclass(frozen=True)
class BodyStep:
    """One value of the body. Its inputs are the positions of earlier steps."""

    name: str
    type: Handle
    inputs: tuple[int, ...] = ()
    attributes: tuple[tuple[str, Handle], ...] = ()
    cursor: Cursor | None = None


@dataclass(frozen=True)
class LoopNest:
    """Each iteration computes all steps, and then stores some."""

    extents: tuple[Size, ...]
    steps: tuple[BodyStep, ...]
    stores: tuple[tuple[Cursor, int], ...]

    @cached_property
    def reductions(self) -> list[int]:
        """The loops along which the outputs stay at one element. Their order must be kept."""
        return [loop for loop, stride in enumerate(self.stores[0][0].strides) if stride == 0]

    @cached_property
    def parallel(self) -> list[int]:
        return [loop for loop in range(len(self.extents)) if loop not in self.reductions]

    @cached_property
    def outputs(self) -> list[Cursor]:
        return [cursor for cursor, _ in self.stores]

    def cursors(self) -> Iterator[Cursor]:
        yield from (step.cursor for step in self.steps if step.cursor)
        yield from self.outputs

    def with_cursors(
        self, change: Callable[[Cursor], Cursor], extents: Sequence[Size] | None = None
    ) -> "LoopNest":
        return LoopNest(
            self.extents if extents is None else tuple(extents),
            tuple(replace(s, cursor=change(s.cursor)) if s.cursor else s for s in self.steps),
            tuple((change(cursor), step) for cursor, step in self.stores),
        )

    def with_loops(self, loops: Sequence[tuple[int, Size, int]]) -> "LoopNest":
        """Each new loop is (an old loop, an extent, how many old iterations it advances by)."""
        return self.with_cursors(
            lambda c: replace(c, strides=tuple(c.strides[old] * by for old, _, by in loops)),
            [extent for _, extent, _ in loops],
        )

    def part(self, loop: int, start: Size, length: Size) -> "LoopNest":
        return self.with_cursors(
            lambda cursor: replace(cursor, offset=cursor.offset + start * cursor.strides[loop]),
            [length if each == loop else extent for each, extent in enumerate(self.extents)],
        )

    def split(self, loop: int, inner: int) -> "LoopNest":
        """Make two loops of one whose extent is a multiple of `inner`."""
        loops = [(each, extent, 1) for each, extent in enumerate(self.extents)]
        loops[loop : loop + 1] = (
            (loop, estimate(self.extents[loop]) // inner, inner),
            (loop, inner, 1),
        )
        return self.with_loops(loops)

    def sorted(self) -> "LoopNest":
        """Without loops of one iteration; parallel loops come first, in the output's order."""
        strides = self.outputs[0].strides
        order = sorted(self.parallel, key=lambda loop: -estimate(strides[loop])) + self.reductions
        return self.with_loops([(at, self.extents[at], 1) for at in order if self.extents[at] != 1])

    def merged(self) -> "LoopNest":
        """With one loop for each run of loops that all cursors step through evenly."""
        loops: list[tuple[int, Size, int]] = []
        for loop, extent in enumerate(self.extents):
            if loops and all(
                c.strides[loop - 1] == c.strides[loop] * extent for c in self.cursors()
            ):
                extent = extent * loops.pop()[1]
            loops.append((loop, extent, 1))
        return self.with_loops(loops)

    def split_like(self, other: "LoopNest") -> "LoopNest":
        """Split loops where `other` does: 10 x 64 becomes 2 x 5 x 64."""
        nest = self
        if all(isinstance(extent, int) for extent in self.extents + other.extents):
            for count in accumulate(map(estimate, reversed(other.extents)), mul):
                inner = 1
                for loop, extent in reversed([*enumerate(map(estimate, nest.extents))]):
                    if (
                        inner < count < inner * extent
                        and count % inner == inner * extent % count == 0
                    ):
                        nest = nest.split(loop, count // inner)
                    inner *= extent
        return nest


class Steps(dict[BodyStep, int]):
    """A body being built, in which equal steps are one."""

    def add(self, step: BodyStep) -> int:
        return self.setdefault(step, len(self))

    def nest(self, extents: Sequence[Size], stores: dict[Cursor, int]) -> LoopNest:
        """The nest with only those steps that the stores need."""
        steps, needed = list(self), set(stores.values())
        for position in reversed(range(len(steps))):
            if position in needed:
                needed.update(steps[position].inputs)
        new = {old: position for position, old in enumerate(sorted(needed))}
        kept = (replace(steps[at], inputs=tuple(new[i] for i in steps[at].inputs)) for at in new)
        return LoopNest(tuple(extents), tuple(kept), tuple((c, new[s]) for c, s in stores.items()))
