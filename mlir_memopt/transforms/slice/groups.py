"""A group of ops that are to run together, one slice at a time, and the proof that they can.

Slices are counted in units. For units `t0` to `t1` an op runs iterations `rate * t0 + low` to
`rate * t1 + high` of one of its loops, as far as it has them. An *inner* buffer is used by the
group alone and holds just what one slice needs; all other buffers stay whole.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from math import lcm
from typing import NamedTuple

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.analysis.indexed import Operand
from mlir_memopt.cost.dependences import Step
from mlir_memopt.model.semantics import READ, WRITE
from mlir_memopt.model.sizes import Size, constant_part, divide, estimate, ratio
from mlir_memopt.transforms.slice.bands import Band, band_of, loop_across, period_of
from mlir_memopt.transforms.slice.sliceable import Sliceable


class Cut(NamedTuple):
    structured: Sliceable
    loop: int
    rate: Fraction
    """Relative to the other structured ops of the group."""


@dataclass(slots=True)
class Range:
    """The iterations that a structured op runs in a slice."""

    step: Step
    structured: Sliceable
    loop: int
    rate: int
    low: int = 0
    high: int = 0
    is_anchor: bool = False
    """It has effects beyond inner buffers, so all its iterations must run."""

    @property
    def has_halo(self) -> bool:
        """Whether it runs other iterations than the slice's own."""
        return bool(self.low or self.high)


@dataclass(slots=True)
class Columns:
    """What a slice uses of a buffer: columns `advance * t0 + low` to `advance * t1 + high`."""

    period: Size
    advance: Size
    low: int
    high: int
    first: int
    last: int
    """The first and last structured op of the group that use it."""

    def cover(self, other: "Columns") -> "Columns":
        low, high = min(self.low, other.low), max(self.high, other.high)
        first, last = min(self.first, other.first), max(self.last, other.last)
        return Columns(self.period, self.advance, low, high, first, last)


@dataclass
class Proof:
    """A legal way to slice a group."""

    ranges: list[Range]
    inner: dict[Buffer, Columns]
    outer: dict[Buffer, list[tuple[int, Operand]]]
    units: Size


class Conflict(NamedTuple):
    """Why a group cannot run in slices. Making `buffer` inner may resolve it."""

    reason: str
    buffer: Buffer | None = None


class Group:
    def __init__(self, count: Callable[[Buffer], Size | None]) -> None:
        self.cuts: dict[Step, Cut] = {}
        self.inner: dict[Buffer, Size] = {}
        """With the period of each."""
        self._count = count

    def copy(self) -> "Group":
        group = Group(self._count)
        group.cuts, group.inner = dict(self.cuts), dict(self.inner)
        return group

    def join(self, step: Step, structured: Sliceable, buffer: Buffer) -> bool:
        """Add a structured op, cut so that it keeps pace with the group on `buffer`."""
        pace = self._pace(buffer)
        return pace is not None and self._follow(step, structured, buffer, *pace)

    def absorb(self, buffer: Buffer, users: Mapping[Step, Sliceable]) -> bool:
        """Make a buffer inner, adding all its users. After a failure the group is spoilt."""
        pace = self._pace(buffer)
        if pace is None or not all(self._follow(s, k, buffer, *pace) for s, k in users.items()):
            return False
        uses = (
            o for structured in users.values() for o in structured.operands if o.buffer is buffer
        )
        if not all(isinstance(operand.indexing.layout.offset, int) for operand in uses):
            return False
        self.inner[buffer] = pace[0]
        return True

    def prove(self, places: Mapping[Step, int]) -> Proof | Conflict:
        cuts = sorted(self.cuts.items(), key=lambda item: places[item[0]])
        scale = lcm(*((cut.rate / cut.structured.grain(cut.loop)).denominator for _, cut in cuts))
        ranges = [Range(step, c.structured, c.loop, int(c.rate * scale)) for step, c in cuts]
        inner: dict[Buffer, Columns] = {}
        outer: dict[Buffer, list[tuple[int, Operand]]] = defaultdict(list)
        needs: dict[Buffer, Columns] = {}
        for index in reversed(range(len(ranges))):
            span = ranges[index]
            if conflict := self._widen(span, needs):
                return conflict
            for operand in span.structured.operands:
                buffer = operand.buffer
                if buffer not in self.inner:
                    outer[buffer].append((index, operand))
                    continue
                used = _columns(span, index, operand, self.inner[buffer])
                if used is None:
                    return Conflict("a halo is needed along a dynamic size")
                inner[buffer] = used.cover(inner.get(buffer, used))
                if operand.use & READ:
                    needs[buffer] = used.cover(needs.get(buffer, used))
        units = _units(ranges)
        if units is None:
            return Conflict("the ops' sizes are not known to match")
        proof = Proof(ranges, inner, outer, units)
        return self._check_outer(proof) or proof

    def columns(self, proof: Proof, buffer: Buffer) -> Columns | None:
        """The columns of an outer buffer, if no two slices use the same element."""
        uses, count = proof.outer[buffer], self._count(buffer)
        index, leader = uses[0]
        period = count and period_of(leader.indexing, proof.ranges[index].loop, count)
        origins = {
            o.indexing.layout.offset - constant_part(o.indexing.layout.offset) for _, o in uses
        }
        if not period or len(origins) > 1:
            return None
        total = None
        for index, operand in uses:
            used = _columns(proof.ranges[index], index, operand, period)
            if used is None or (total and total.advance != used.advance):
                return None
            total = used.cover(total or used)
        return total if total and total.high <= total.low else None

    def _pace(self, buffer: Buffer) -> tuple[Size, Size, Fraction] | None:
        """The period of a buffer, and the stride and rate of one op of the group on it."""
        count = self._count(buffer)
        for cut in self.cuts.values():
            for operand in cut.structured.operands:
                if operand.buffer is buffer:
                    period = count and period_of(operand.indexing, cut.loop, count)
                    band = band_of(operand.indexing, cut.loop, period) if period else None
                    return (period, band.stride, cut.rate) if period and band else None
        return None

    def _follow(
        self,
        step: Step,
        structured: Sliceable,
        buffer: Buffer,
        period: Size,
        stride: Size,
        rate: Fraction,
    ) -> bool:
        if buffer in structured.gathered:
            return False
        for operand in structured.operands:
            if operand.buffer is not buffer:
                continue
            known = self.cuts.get(step)
            loop = known.loop if known else loop_across(operand.indexing, period)
            band = None if loop is None else band_of(operand.indexing, loop, period)
            factor = band and ratio(stride, band.stride)
            if loop is None or not factor or not structured.may_cut(loop):
                return False
            if (
                self.cuts.setdefault(step, Cut(structured, loop, rate * factor)).rate
                != rate * factor
            ):
                return False
        return True

    def _widen(self, span: Range, needs: Mapping[Buffer, Columns]) -> Conflict | None:
        """Make a structured op compute all that later structured ops read of its inner outputs."""
        structured = span.structured
        wanted, span.is_anchor = [], structured.structured.body.aborts
        for operand in structured.outputs:
            if operand.buffer not in self.inner:
                span.is_anchor = True
                continue
            band = band_of(operand.indexing, span.loop, self.inner[operand.buffer])
            if band is None or band.overhang > 0:
                return Conflict("two iterations of an op write the same element")
            if not _reads_in_step(structured, operand):
                return Conflict("an op reads its own output at other places")
            if need := needs.get(operand.buffer):
                wanted.append(_iterations(band, need))
        if span.is_anchor or not wanted:
            wanted.append((0, 0))
        span.low, span.high = min(low for low, _ in wanted), max(high for _, high in wanted)
        if span.has_halo and structured.structured.tiles:
            return Conflict("a halo would split the tiles of an op")
        return None

    def _check_outer(self, proof: Proof) -> Conflict | None:
        """Slices run out of the original order, so none may touch what another writes."""
        gathered = [buffer for span in proof.ranges for buffer in span.structured.gathered]
        aliasing = {buffer for buffer in (*proof.outer, *gathered) if buffer.may_alias}
        for buffer, uses in proof.outer.items():
            if not any(operand.use & WRITE for _, operand in uses):
                continue
            if buffer in gathered:
                return Conflict("a body loads from a buffer that is still being written")
            if buffer.may_alias and len(aliasing) > 1:
                return Conflict("an output may overlap an input; mark it llvm.noalias if it cannot")
            span = proof.ranges[uses[0][0]]
            accumulates = len(uses) == 1 and span.structured.reduces(span.loop)
            if not (accumulates or _split_alike(proof, buffer) or self.columns(proof, buffer)):
                return Conflict("a slice would use what another slice writes", buffer)
        return None


def _split_alike(proof: Proof, buffer: Buffer) -> bool:
    """Whether all uses cut one view along one dimension, as when it is a tile of unknown size."""
    ways = set()
    for index, operand in proof.outer[buffer]:
        span, (layout, forms, _) = proof.ranges[index], operand.indexing
        dimensions = tuple(d for d, form in enumerate(forms) if form.sole_input == span.loop)
        if span.has_halo or not dimensions or not layout.is_injective:
            return False
        ways.add((layout, dimensions, span.rate))
    return len(ways) == 1


def _reads_in_step(structured: Sliceable, output: Operand) -> bool:
    return all(
        o.indexing == output.indexing for o in structured.operands if o.buffer is output.buffer
    )


def _iterations(band: Band, need: Columns) -> tuple[int, int]:
    """The `low` and `high` of the iterations whose bands meet the needed columns."""
    stride = estimate(band.stride)
    low = (need.low - band.start - band.overhang) // stride
    return low, -((band.start - need.high) // stride)


def _columns(span: Range, index: int, operand: Operand, period: Size) -> Columns | None:
    band = band_of(operand.indexing, span.loop, period)
    if band is None:
        return None
    if span.has_halo and not isinstance(band.stride, int):
        return None
    low, high = (estimate(band.stride) * iterations for iterations in (span.low, span.high))
    advance = band.stride * span.rate
    return Columns(
        period, advance, band.start + low, band.start + high + band.overhang, index, index
    )


def _units(ranges: list[Range]) -> Size | None:
    """Enough for every anchor. Dynamic sizes must all match exactly, as they are not clipped."""
    extents = [(span, span.structured.extents[span.loop]) for span in ranges]
    if all(isinstance(extent, int) for _, extent in extents):
        needed = [-(-estimate(n) // span.rate) for span, n in extents if span.is_anchor]
        return max(needed, default=None)
    if any(span.has_halo for span in ranges):
        return None
    classes: list[dict[Size, None]] = []  # Of counts that some op needs to be equal.
    for span in ranges:
        counts = (divide(size, span.rate) for size in span.structured.dynamic_sizes(span.loop))
        equal = dict.fromkeys(filter(None, counts))
        joined = [known for known in classes if known.keys() & equal]
        classes = [known for known in classes if not known.keys() & equal]
        classes.append({count: None for known in (*joined, equal) for count in known})
    return next(iter(classes[0]), None) if len(classes) == 1 else None
