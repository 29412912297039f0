"""Finds the longest chains of ops that could run as one stream."""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterator
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.cost.dependences import Step
from mlir_memopt.model.semantics import READ, Kind
from mlir_memopt.transforms.slice.conflicts import uses_of
from mlir_memopt.transforms.slice.groups import Cut, Group
from mlir_memopt.transforms.slice.legal_groups import Legaliser
from mlir_memopt.transforms.slice.skew import check_order, has_bands, windows
from mlir_memopt.transforms.slice.sliceable import Sliceable

_NEAR = 32
"""Steps that are looked at for an op of a chain."""
_TRIES = 4
"""Each try plans all of a chain."""


class Chain(NamedTuple):
    """Steps, in order, of which any consecutive ones can stream."""

    group: Group
    steps: list[Step]
    tries: int = 0


class Chains:
    def __init__(self, legaliser: Legaliser) -> None:
        self._legaliser = legaliser
        self._timeline = legaliser.timeline

    def at(self, place: int) -> Chain | None:
        """The chain that is at work at `place`, if it has a window."""
        places, near = self._timeline.places, self._timeline.steps[place : place + _NEAR]
        chain = next((self._by_step[step] for step in near if step in self._by_step), None)
        if chain is None or places[chain.steps[0]] > place:
            return None
        for step in chain.steps:
            del self._by_step[step]
        left = [step for step in chain.steps if self._is_left(step)]
        found = None
        # A loop that was planned since may have taken or moved some of its steps.
        for piece in self._split(chain.group, left) if self._legaliser.ledger.loops else [chain]:
            is_here = places[piece.steps[0]] <= place <= places[piece.steps[-1]]
            found = piece if is_here else found
            if chain.tries < _TRIES:
                self._by_step.update(
                    dict.fromkeys(piece.steps, piece._replace(tries=chain.tries + 1))
                )
        return found

    def _is_left(self, step: Step) -> bool:
        """Whether no loop has taken it in."""
        return self._timeline.steps[self._timeline.places[step]] is step

    @cached_property
    def _by_step(self) -> dict[Step, Chain]:
        found: dict[Step, Chain] = {}
        taken: set[Step] = set()
        for buffer, steps in list(self._timeline.users.items()):
            is_seed = taken.isdisjoint(steps) and self._may_have_window(buffer)
            if is_seed and (group := self._spread(buffer, taken)):
                taken.update(group.cuts)
                for chain in self._split(group, list(group.cuts)):
                    found.update(dict.fromkeys(chain.steps, chain))
        return found

    @cached_property
    def _sharers(self) -> dict[Buffer, dict[Step, Sliceable]]:
        """For each buffer that is written, the ops that use it and could be cut."""
        sharers: dict[Buffer, dict[Step, Sliceable]] = defaultdict(dict)
        for step in filter(None, self._timeline.steps):
            for use in op.uses if (op := self._legaliser.sliceable(step)) else ():
                if use.buffer.writes and op:
                    sharers[use.buffer][step] = op
        return sharers

    def _may_have_window(self, buffer: Buffer) -> bool:
        """A cheap look for an index such as `h + k`, a load, or reads at different offsets."""
        offsets = set()
        for access in buffer.accesses if not buffer.unrelocatable else ():
            maps = access.structured and access.structured.maps
            if access.op.block.parent.kind is Kind.STRUCTURED:
                return True
            forms = maps[access.operand] if maps and access.use & READ else ()
            if any(len(form.terms) > 1 for form in forms):
                return True
            if maps and access.use == READ:
                offsets.add(
                    (
                        self._legaliser.memory.layout(access.value).offset,
                        *(f.constant for f in forms if f.constant),
                    )
                )
        return len(offsets) > 1

    def _spread(self, seed: Buffer, taken: set[Step]) -> Group | None:
        """All ops that keep pace along the outermost loop that moves a window through `seed`."""
        users = self._legaliser.users(seed)
        step, op = max(users.items(), key=lambda item: item[1].work, default=(None, None))
        if step is None or op is None:
            return None
        for loop in filter(op.may_cut, range(len(op.extents))):
            group = Group(self._legaliser.memory, takes_edges=True)
            group.add(step, Cut(op, loop, Fraction(1)))
            if group.absorb(seed, users) and windows(group, list(group.cuts.values())):
                pending, seen = list(group.cuts), {seed}
                while pending:
                    for use in group.cuts[pending.pop()].op.uses:
                        if use.buffer not in seen and group.pace(use.buffer):
                            seen.add(use.buffer)
                            pending += self._take_in(group, use.buffer, taken)
                return group
        return None

    def _take_in(self, group: Group, buffer: Buffer, taken: set[Step]) -> list[Step]:
        """Returns the steps that have joined."""
        sharers = {s: op for s, op in self._sharers.get(buffer, {}).items() if s not in taken}
        new = [step for step in sharers if step not in group.cuts]
        may_be_inner = self._legaliser.users(buffer, len(self._timeline.steps)) == sharers
        if not (sharers and may_be_inner and group.absorb(buffer, sharers)):
            new = [step for step in new if group.join(step, sharers[step], buffer)]
        return new

    def _split(self, group: Group, steps: list[Step]) -> Iterator[Chain]:
        """Cut wherever an op needs all of what an earlier one makes, at the narrowest place."""
        places = self._timeline.places
        steps = sorted(
            (s for s in steps if not check_order(group, [group.cuts[s]])), key=places.__getitem__
        )
        held = [self._legaliser.ledger.held_after(step) for step in steps]
        starts = [0]
        for earlier, later in self._barriers(group, steps):
            if earlier >= starts[-1]:
                starts.append(1 + min(range(earlier, later), key=lambda i: (held[i], -i)))
        for start, end in zip(starts, [*starts[1:], len(steps)], strict=True):
            if windows(group, [group.cuts[step] for step in steps[start:end]]):
                yield Chain(group, steps[start:end])

    def _barriers(self, group: Group, steps: list[Step]) -> Iterator[tuple[int, int]]:
        """Pairs of indices of ops that cannot share a stream, in the order of the later one.

        The later depends on the earlier through an op outside the group, or through a buffer on
        which they do not keep pace.
        """
        if not steps:
            return
        cuts = [group.cuts[step] for step in steps]
        uses = uses_of(cuts)
        paced = {b for b in uses if not b.may_alias and has_bands(group, cuts, uses[b])}
        indices = {step: index for index, step in enumerate(steps)}
        direct, indirect = _Marks(), _Marks()
        first, last = (self._timeline.places[steps[end]] for end in (0, -1))
        for step in filter(None, self._timeline.steps[first : last + 1]):
            if step in indices:
                earlier = max(indirect.latest(step), direct.latest(step, paced))
                if earlier >= 0:
                    yield earlier, indices[step]
                direct.mark(step, indices[step])
            else:
                indirect.mark(step, max(indirect.latest(step), direct.latest(step)))


class _Marks:
    """For each resource, the latest op of a group that its readers and writers depend on."""

    def __init__(self) -> None:
        self._read: dict[Hashable, int] = {}
        self._written: dict[Hashable, int] = {}

    def mark(self, step: Step, index: int) -> None:
        for marks, resources in ((self._read, step.reads), (self._written, step.writes)):
            for resource in resources if index >= 0 else ():
                marks[resource] = max(index, marks.get(resource, -1))

    def latest(self, step: Step, ignored: Container[Hashable] = ()) -> int:
        """Of those that `step` must follow; -1 if there is none."""
        marks = [self._written.get(r, -1) for r in step.reads | step.writes if r not in ignored]
        marks += (self._read.get(r, -1) for r in step.writes if r not in ignored)
        return max(marks, default=-1)
