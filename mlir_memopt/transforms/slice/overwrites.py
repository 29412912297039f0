"""Lets a loop write an output over the finished part of an input that dies in it."""

from collections.abc import Iterable

from mlir_memopt.analysis.buffers import Buffer, Origin
from mlir_memopt.analysis.donation import why_not_in_argument, why_not_overwritten
from mlir_memopt.analysis.program import Program
from mlir_memopt.cost.timeline import Gathering
from mlir_memopt.cost.tuning import OVERWRITE_FILL
from mlir_memopt.transforms.slice.halos import Proof
from mlir_memopt.transforms.slice.legal_groups import Legal, Legaliser
from mlir_memopt.transforms.slice.stream_plan import Stream


class Overwrites:
    """Each answer maps outputs to the inputs whose places they take."""

    def __init__(self, program: Program, legaliser: Legaliser) -> None:
        self._program = program
        self._legaliser = legaliser
        self._timeline = legaliser.timeline

    def of_slices(self, legal: Legal) -> tuple[Legal, dict[Buffer, Buffer]]:
        """Also the group, with any fill that it needs."""
        whole = list(legal.proof.outer)
        dying = self._dying(legal.gathering, whole)
        overwrites: dict[Buffer, Buffer] = {}
        for output in self._born(legal.gathering, whole, dying):
            inputs = [b for b in dying if b not in overwrites.values() and self.fits(output, b)]
            trial: Legal | None = legal
            if inputs and any(output in step.keeps for step in legal.gathering.before):
                trial = None if overwrites else self._with_initialiser(legal, output)
            if trial is None:
                continue
            inputs = self._dying(trial.gathering, inputs)  # An op that has joined may need them.
            if source := next((b for b in inputs if _follows(trial.proof, b, output)), None):
                legal, overwrites[output] = trial, source
        return legal, overwrites

    def of_stream(self, stream: Stream, gathering: Gathering) -> dict[Buffer, Buffer]:
        whole = [buffer for buffer in stream.uses if buffer not in stream.lines]
        dying = self._dying(gathering, whole)
        early = {buffer for step in gathering.before for buffer in step.keeps}
        overwrites: dict[Buffer, Buffer] = {}
        for output in sorted(self._born(gathering, whole, dying), key=lambda b: -b.estimated_bytes):
            inputs = (b for b in dying if b not in overwrites.values() and output not in early)
            if source := next(
                (b for b in inputs if self.fits(output, b) and stream.trails(output, b)), None
            ):
                overwrites[output] = source
        return overwrites

    def fits(self, output: Buffer, source: Buffer) -> bool:
        """Whether the storage of `source` can hold `output`, whatever the order of their uses."""
        ledger, memory = self._legaliser.ledger, self._legaliser.memory
        mine, theirs = output.type, source.type
        if output.unrelocatable or (mine.element, mine.space) != (theirs.element, theirs.space):
            return False
        host = ledger.host_of(source)
        if host.origin is Origin.ARGUMENT:
            guests = (output, *ledger.guests_of(output))
            if why_not_overwritten(memory, host) or any(
                why_not_in_argument(self._program, memory, guest) for guest in guests
            ):
                return False
        elif source.unrelocatable:
            return False
        if not (isinstance(output.bytes, int) and isinstance(source.bytes, int)):
            return output.bytes == source.bytes
        # The arena lends out the rest of a donated argument, but not that of an allocation.
        is_lent = host.origin is Origin.ARGUMENT and not output.returned
        return (0 if is_lent else source.bytes * OVERWRITE_FILL) <= output.bytes <= source.bytes

    def _dying(self, gathering: Gathering, buffers: Iterable[Buffer]) -> list[Buffer]:
        """Those that nothing uses after the loop."""
        spans = self._timeline.spans
        needed = {buffer for step in gathering.after for buffer in step.keeps}
        return [
            b for b in buffers if b in spans and spans[b][1] <= gathering.last and b not in needed
        ]

    def _born(
        self, gathering: Gathering, buffers: list[Buffer], dying: list[Buffer]
    ) -> list[Buffer]:
        spans = self._timeline.spans
        return [
            b for b in buffers if b in spans and spans[b][0] >= gathering.first and b not in dying
        ]

    def _with_initialiser(self, legal: Legal, output: Buffer) -> Legal | None:
        """The group with the one op that uses `output` before it, such as a fill."""
        early = [step for step in legal.gathering.before if output in step.keeps]
        group = legal.proof.group.copy()
        if len(early) > 1 or not self._legaliser.join(group, early[0]):
            return None
        larger = self._legaliser.close(group)
        is_same = isinstance(larger, Legal) and group.inner == legal.proof.group.inner
        return larger if isinstance(larger, Legal) and is_same else None


def _follows(proof: Proof, source: Buffer, output: Buffer) -> bool:
    """Whether each slice is done with its part of `source` before it starts on that of `output`."""
    old, new = proof.columns(source), proof.columns(output)
    if not (old and new and (old.axis, old.advance) == (new.axis, new.advance)):
        return False
    origins = (proof.group.origins(b, [use for _, use in proof.outer[b]]) for b in (source, output))
    both = old.cover(new)
    return old.last < new.first and both.high <= both.low and all(o == {0} for o in origins)
