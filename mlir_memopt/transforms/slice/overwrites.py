"""Lets a loop write an output over an input that dies in it, slice by slice."""

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.cost.timeline import Timeline
from mlir_memopt.transforms.slice.legal_groups import Legal, Legaliser


def pair_with_inputs(legaliser: Legaliser, legal: Legal) -> tuple[Legal, dict[Buffer, Buffer]]:
    """For outputs, the input whose place each takes; and the group, with any fill that it needs."""
    timeline = legaliser.timeline
    whole = [b for b in legal.proof.outer if b in timeline.users and not b.unrelocatable]
    dying = _dying(timeline, legal, whole)
    overwrites: dict[Buffer, Buffer] = {}
    for output in whole:
        inputs = [b for b in dying if b.is_like(output) and b not in overwrites.values()]
        if not inputs or output in dying or timeline.spans[output][0] < legal.gathering.first:
            continue
        trial: Legal | None = legal
        if any(output in step.keeps for step in legal.gathering.before):
            trial = None if overwrites else _with_initialiser(legaliser, legal, output)
        if trial is None:
            continue
        inputs = _dying(timeline, trial, inputs)  # An op that has joined may need them.
        if source := next((b for b in inputs if _follows(trial, b, output)), None):
            legal, overwrites[output] = trial, source
    return legal, overwrites


def _dying(timeline: Timeline, legal: Legal, buffers: list[Buffer]) -> list[Buffer]:
    """Those that nothing uses after the loop, and that no body in it loads from."""
    needed = {buffer for step in legal.gathering.after for buffer in step.keeps}
    needed.update(buffer for span in legal.proof.ranges for buffer in span.structured.gathered)
    return [b for b in buffers if timeline.spans[b][1] <= legal.gathering.last and b not in needed]


def _with_initialiser(legaliser: Legaliser, legal: Legal, output: Buffer) -> Legal | None:
    """The group with the one op that uses `output` before it, such as a fill."""
    early = [step for step in legal.gathering.before if output in step.keeps]
    group = legal.group.copy()
    if len(early) > 1 or not legaliser.join(group, early[0]):
        return None
    larger = legaliser.close(group)
    return larger if group.inner == legal.group.inner else None


def _follows(legal: Legal, source: Buffer, output: Buffer) -> bool:
    """Whether each slice is done with its part of `source` before it starts on that of `output`."""
    group, proof, _ = legal
    old, new = group.columns(proof, source), group.columns(proof, output)
    if not (old and new and (old.period, old.advance) == (new.period, new.advance)):
        return False
    offsets = (o.indexing.layout.offset for b in (source, output) for _, o in proof.outer[b])
    both = old.cover(new)
    return (
        old.last < new.first and both.high <= both.low and all(isinstance(o, int) for o in offsets)
    )
