"""Divides a chain into streams, for all of its length at once.

A long stream holds many line buffers, and a short one holds large inputs and outputs whole. The
chain is planned once as a single stream, which gives the size of every line buffer. From those the
level of each part follows, and a shortest path picks the parts. Only they are then proved.
"""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.cost.timeline import Obstacle
from mlir_memopt.cost.tuning import NARROW_CUT
from mlir_memopt.model.semantics import READ
from mlir_memopt.solvers.partition import Piece, partition
from mlir_memopt.transforms.slice.bands import UNCUT
from mlir_memopt.transforms.slice.chains import Chain
from mlir_memopt.transforms.slice.ledger import Candidate
from mlir_memopt.transforms.slice.legal_groups import Legaliser
from mlir_memopt.transforms.slice.line_buffers import Upkeep
from mlir_memopt.transforms.slice.loop import SliceLimits
from mlir_memopt.transforms.slice.overwrites import Overwrites
from mlir_memopt.transforms.slice.skew import check_order, windows
from mlir_memopt.transforms.slice.stream_plan import Stream, have_common_rows

_MAX_STAGES = 64
"""Cuts that one stream may span. It keeps the search linear, and takes in all of ResNet-50."""
_CORRECTIONS = 6


class Cascade:
    """Cut `i` is just before step `cuts[i]` of the chain, and stage `i` runs up to the next cut."""

    def __init__(
        self,
        chain: Chain,
        legaliser: Legaliser,
        overwrites: Overwrites,
        limits: SliceLimits,
        may_cut_again: bool,
    ) -> None:
        self._group, self._steps = chain.group, chain.steps
        self._legaliser, self._overwrites, self._limits = legaliser, overwrites, limits
        self._may_cut_again = may_cut_again
        self._ledger, self._timeline = legaliser.ledger, legaliser.timeline
        self._cuts = self._narrow_cuts()
        places = [self._timeline.places[step] for step in chain.steps]
        self._ends = [places[0] - 1, *(places[cut - 1] for cut in self._cuts[1:])]
        """The last place before each cut."""

    def streams(self, place: int, floor: int) -> list[Candidate]:
        """Those that take the chain lowest, down to `floor`. None, unless one lowers `place`."""
        whole = self._stream(0, len(self._cuts) - 1)
        if whole is None:
            return []
        windowed = windows(self._group, [self._group.cuts[step] for step in self._steps])
        spans = [self._timeline.spans[b] for b in windowed if b in whole.lines]
        needed = [self._stage(p) for p in (place, *(end for span in spans for end in span))]
        starts, ends = range(min(needed) + 1), range(max(needed) + 1, len(self._cuts))

        levels = self._timeline.levels
        plain = {
            Piece(stage, stage + 1, max(levels[before + 1 : last + 1]), 0)
            for stage, (before, last) in enumerate(pairwise(self._ends))
        }
        pieces = {piece[:2]: piece for piece in self._estimates(whole)}
        proved: dict[tuple[int, int], Candidate] = {}
        for corrections in reversed(range(_CORRECTIONS)):
            if not corrections:
                pieces = {key: pieces[key] for key in proved}
            path = [
                p
                for p in partition([*plain, *pieces.values()], starts, ends, floor)
                if p not in plain
            ]
            is_true = True
            for piece in (piece for piece in path if piece[:2] not in proved):
                if candidate := self._candidate(piece.start, piece.end):
                    proved[piece[:2]] = candidate
                    pieces[piece[:2]] = piece._replace(level=candidate.level)
                else:
                    del pieces[piece[:2]]
                highest = max(floor, *(each.level for each in path))
                is_true &= candidate is not None and candidate.level <= highest + abs(highest) // 50
            if is_true:
                break
        covers = any(piece.start <= needed[0] < piece.end for piece in path)
        return [proved[piece[:2]] for piece in path] if covers else []

    def _narrow_cuts(self) -> list[int]:
        """Before ops that start a buffer, where about as little is live as at the cuts nearby."""
        steps, group, users = self._steps, self._group, self._timeline.users
        starts = [
            index
            for index, (previous, step) in enumerate(pairwise(steps), 1)
            if any(b in group.inner and users[b][0] is step for b in step.keeps)
            if any(use.use & READ and use.buffer.writes for use in group.cuts[previous].op.uses)
        ]
        held = [self._ledger.held_after(steps[index - 1]) for index in starts]
        least = min([0, *held])
        narrow = (
            index
            for rank, index in enumerate(starts)
            if held[rank] - least <= NARROW_CUT * (min(held[max(rank - 1, 0) : rank + 2]) - least)
        )
        return [0, *narrow, len(steps)]

    def _stage(self, place: int) -> int:
        """-1 before the chain, and the number of stages after it."""
        return bisect_left(self._ends, place) - 1

    def _stream(self, start: int, end: int) -> Stream | None:
        steps = self._steps[self._cuts[start] : self._cuts[end]]
        members, users = set(steps), self._timeline.users
        kept = dict.fromkeys(buffer for step in steps for buffer in step.keeps)
        inner = [b for b in kept if b in self._group.inner and members.issuperset(users[b])]
        inner = [b for b in inner if self._is_moved_through(b)]
        if not inner or check_order(self._group, [self._group.cuts[step] for step in steps]):
            return None
        stream = Stream.finest(self._group, steps, inner, self._limits)
        stream.may_cut_again = self._may_cut_again
        return stream

    def _is_moved_through(self, buffer: Buffer) -> bool:
        """A line buffer advances with some operand. One that only edges write stays whole."""
        cuts = (self._group.cuts[step] for step in self._timeline.users[buffer])
        return any(o.buffer is buffer for cut in cuts if cut.loop != UNCUT for o in cut.op.operands)

    def _candidate(self, start: int, end: int) -> Candidate | None:
        stream = self._stream(start, end)
        if stream is None or isinstance(
            gathering := self._timeline.gather({*stream.steps}), Obstacle
        ):
            return None
        stream.overwrites = self._overwrites.of_stream(stream, gathering)
        found = self._ledger.weigh(stream, gathering)
        is_good = isinstance(found, Candidate) and self._ledger.fits_at_every_size(found)
        return found if isinstance(found, Candidate) and is_good else None

    def _estimates(self, whole: Stream) -> Iterator[Piece]:
        """Each run of stages as a stream, with the line buffers that it has in `whole`."""
        timeline, goal, count = self._timeline, self._ledger.goal, len(self._cuts) - 1
        steps = filter(None, timeline.steps[self._ends[0] + 1 : self._ends[-1] + 1])
        births: dict[Buffer, int] = {}
        born: list[list[Buffer]] = [[] for _ in range(count)]
        dead: list[list[Buffer]] = [[] for _ in range(count)]
        for buffer in dict.fromkeys(buffer for step in steps for buffer in step.keeps):
            first, last = map(self._stage, timeline.spans[buffer])
            births[buffer] = first
            for events, stage in ((born, first), (dead, last)):
                if 0 <= stage < count:
                    events[stage].append(buffer)
        times, transient = self._by_stage(whole)

        opening = self._steps[0]
        starting = (b for b in opening.keeps if timeline.spans[b][0] == self._ends[0] + 1)
        held = [timeline.levels[self._ends[0] + 1] - sum(map(goal.weigh, starting))]
        held += (self._ledger.held_after(self._steps[cut - 1]) for cut in self._cuts[1:])
        for start in range(count):
            level, time, scratch = held[start], 0, 0
            inputs: list[Buffer] = []
            outputs: dict[Buffer, None] = {}
            for stage in range(start, min(start + _MAX_STAGES, count)):
                level += sum(map(goal.weigh, born[stage]))
                outputs.update(dict.fromkeys(b for b in born[stage] if b in whole.uses))
                for buffer in dead[stage]:
                    outputs.pop(buffer, None)
                    if births[buffer] < start:
                        inputs += [buffer] * (buffer in whole.uses)
                    elif line := whole.lines.get(buffer):
                        level += line.shrunk.bytes(goal, 1) * (line.upkeep is not Upkeep.NONE)
                        level -= goal.weigh(buffer)
                        time += whole.slide_time(buffer)
                    elif buffer not in whole.uses:
                        level -= goal.weigh(buffer)
                time, scratch = time + times[stage], max(scratch, transient[stage])
                saved = max(
                    (goal.weigh(o) for o in outputs for i in inputs if self._may_trail(o, i)),
                    default=0,
                )
                yield Piece(start, stage + 1, level + scratch - saved, time)

    def _by_stage(self, whole: Stream) -> tuple[list[int], list[int]]:
        """The time that streaming adds, and the most bytes that last for less than a tick."""
        goal, count = self._ledger.goal, len(self._cuts) - 1
        times, transient = [0] * count, [0] * count
        for op, size in zip(whole.stages, whole.passing_bytes(goal, True), strict=True):
            stage = self._stage(self._timeline.places[op.step])
            times[stage] += op.added_time
            transient[stage] = max(transient[stage], size)
        return times, transient

    def _may_trail(self, output: Buffer, source: Buffer) -> bool:
        return self._overwrites.fits(output, source) and have_common_rows(
            self._group, output, source
        )
