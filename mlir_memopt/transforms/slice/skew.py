"""The proof that a group can stream: each iteration runs once, and producers run ahead.

One loop counts ticks. An op fires on every `period`th tick from its `first`, and then runs its next
`chunk` iterations. For a 3x3 convolution and a 2x2 pool behind a pad:

    tick      0  1  2  3  4  5
    pad       0  1  2  3  4  5    first 0, period 1
    conv            0  1  2  3    first 2, period 1
    pool               0     1    first 3, period 2

There is one rule. If two ops use a buffer and one of them writes it, then whenever the later op
fires, all that the earlier op has yet to run lies in higher columns. So each element still sees its
reads and writes in their original order. Going backward, each op fires as late as the rule allows,
which keeps the fewest columns in flight.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import gcd, lcm
from typing import NamedTuple

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.cost.tuning import STREAM_REUSE
from mlir_memopt.model.refusal import Refusal
from mlir_memopt.model.semantics import READ, UPDATE, WRITE
from mlir_memopt.model.sizes import Size, estimate
from mlir_memopt.transforms.slice.bands import UNCUT, Band
from mlir_memopt.transforms.slice.conflicts import check_outer, check_own_band, uses_of
from mlir_memopt.transforms.slice.groups import Cut, Group
from mlir_memopt.transforms.slice.sliceable import Use

_NEAR_SHARE = 8
"""Reads that are more than an eighth of a buffer apart are of different parts, not one window."""


class Firings(NamedTuple):
    """Firing `k`, on tick `first + k * period`, runs `chunk` iterations from `k * chunk - skip`.

    The first and the last firing run only those that exist.
    """

    first: int
    period: int
    chunk: int
    skip: int
    extent: Size

    @property
    def number(self) -> int | None:
        """How many there are, unless the extent is dynamic."""
        extent = self.extent
        return -(-(extent + self.skip) // self.chunk) if isinstance(extent, int) else None

    def tick(self, firing: int) -> int:
        return self.first + firing * self.period

    def iterations(self, firing: int) -> range:
        """For a static extent."""
        assert isinstance(self.extent, int)
        begin = firing * self.chunk - self.skip
        return range(max(begin, 0), min(begin + self.chunk, self.extent))


class _Reach(NamedTuple):
    """On a tick `t` where it fires, an op stays below the column `velocity * t + high`."""

    high: Fraction
    period: int
    phase: int
    writes: bool


def check_order(group: Group, cuts: Sequence[Cut]) -> Refusal | None:
    """Whether the rule can be stated for every buffer that these ops write."""
    for cut in cuts:
        if cut.op.structured.tiles:
            return Refusal("running ahead would split the tiles of an op", cut.op.structured.op)
    uses = uses_of(cuts)
    return check_outer(cuts, uses, lambda buffer: has_bands(group, cuts, uses[buffer]))


def has_bands(group: Group, cuts: Sequence[Cut], uses: Sequence[tuple[int, Use]]) -> bool:
    """Whether all these uses of one buffer keep pace, in columns that can be compared.

    A writer's iterations may share columns if they keep their order, since none runs twice.
    """
    buffer = uses[0][1].buffer
    writers = (cuts[index] for index, use in uses if use.use & WRITE)
    return (
        all(group.band(cuts[index], use) for index, use in uses)
        and len(group.origins(buffer, [use for _, use in uses])) == 1
        and all(
            not check_own_band(group, cut, buffer) or cut.op.keeps_order(cut.loop, buffer)
            for cut in writers
        )
    )


def windows(group: Group, cuts: Sequence[Cut]) -> list[Buffer]:
    """The inner buffers of which consecutive slices would read the same columns.

    That takes a window in one op, or reads a few lines apart, as in `a[1:] + a[:-1]`.
    """
    found = []
    for buffer, uses in uses_of(cuts).items():
        reads = (group.band(cuts[i], use) for i, use in uses if use.use == READ)
        bands = [band for band in reads if band and band.stride] if buffer in group.inner else []
        updates = (group.band(cuts[i], use) for i, use in uses if use.use == UPDATE)
        if bands:
            spread = max(b.start + b.overhang for b in bands) - min(b.start for b in bands)
            period, unit = group.axis(buffer)
            is_near = 0 < _NEAR_SHARE * spread * estimate(unit) <= estimate(period)
            moving = (*bands, *(band for band in updates if band and band.stride))
            if is_near or any(band.overhang > 0 for band in moving):
                found.append(buffer)
    return found


def choose_durations(group: Group, cuts: Sequence[Cut], length: int) -> list[Fraction]:
    """The units that each op takes on at a firing: at least `length` lines of the finest window.

    Ops of one rate fire together, and take as many iterations as the most demanding of them needs.
    """
    windowed = set(windows(group, cuts))
    fewest: dict[Fraction, int] = defaultdict(int)
    rates = []
    for cut in cuts:
        if cut.loop != UNCUT:
            fewest[cut.rate] = max(fewest[cut.rate], cut.op.shortest(cut.loop, STREAM_REUSE))
            if any(use.buffer in windowed for use in cut.op.uses):
                rates.append(cut.rate)
    shortest = length / max(rates or fewest, default=Fraction(1))
    by_rate = {}
    for rate, iterations in fewest.items():
        by_rate[rate] = shortest * (shortest * rate).denominator
        while by_rate[rate] * rate < iterations:
            by_rate[rate] *= 2
    durations: list[Fraction] = []
    for cut in cuts:
        own = shortest if cut.loop == UNCUT else by_rate[cut.rate]
        # A classifier over flattened rows has a rate of its own, but should take a row at once.
        if durations and cut.loop != UNCUT and cut.op.reduces(cut.loop):
            own = max(own, durations[-1] * (durations[-1] * cut.rate).denominator)
        durations.append(own)
    return durations


def skew(group: Group, cuts: Sequence[Cut], durations: Sequence[Fraction]) -> list[Firings]:
    """When each op fires. The ops must have passed `check_order`."""
    common = lcm(*(duration.denominator for duration in durations))
    tick = Fraction(gcd(*(int(duration * common) for duration in durations)), common)
    written = {output.buffer for cut in cuts for output in cut.op.outputs}
    later: dict[Buffer, list[_Reach]] = defaultdict(list)
    found = []
    for cut, duration in zip(reversed(cuts), reversed(durations), strict=True):
        is_cut = cut.loop != UNCUT
        period, chunk = (int(duration / tick), int(duration * cut.rate)) if is_cut else (1, 1)
        bands = list(_bands(group, cut, written, tick))
        phase, lead = _latest(bands, later, period, chunk)
        # At tick `phase` it is at iteration `lead`, so its first firing is some periods away.
        ahead = -(-lead // chunk)
        found.append(
            Firings(phase - ahead * period, period, chunk, ahead * chunk - lead, cut.extent)
        )
        for buffer, band, writes in bands:
            high = _high(band, phase, lead, period, chunk)
            later[buffer].append(_Reach(high, period, phase, writes))
    start = min(firings.first for firings in found)
    return [firings._replace(first=firings.first - start) for firings in reversed(found)]


def _bands(
    group: Group, cut: Cut, written: set[Buffer], tick: Fraction
) -> Iterator[tuple[Buffer, Band, bool]]:
    """An `UNCUT` op counts as one iteration of a loop that moves on by one tick."""
    for use in cut.op.uses:
        if use.buffer in written and (band := group.band(cut, use)):
            if cut.loop == UNCUT and (pace := group.pace(use.buffer)):
                velocity = pace.advance * tick
                band = Band(band.start, velocity, band.overhang - velocity)
            yield use.buffer, band, bool(use.use & WRITE)


def _high(band: Band, phase: int, lead: int, period: int, chunk: int) -> Fraction:
    iterations = Fraction((lead + chunk) * period - phase * chunk, period)
    return band.start + band.overhang + band.stride * iterations


def _latest(
    bands: list[tuple[Buffer, Band, bool]],
    later: dict[Buffer, list[_Reach]],
    period: int,
    chunk: int,
) -> tuple[int, int]:
    """A tick on which the op fires, and the iteration from which it then runs."""
    pairs = [(band, reach, writes) for buffer, band, writes in bands for reach in later[buffer]]
    rules = [(band, reach) for band, reach, writes in pairs if writes or reach.writes]

    def lead_at(phase: int) -> int:
        if not rules:  # Nothing waits for it, so it reads no further than the ops after it do.
            return min(
                (r.high - _high(b, phase, 0, period, chunk)) // b.stride for b, r, _ in pairs
            )
        leads = []
        for band, reach in rules:
            # The fewest ticks from a firing of the later op to the next firing of this one.
            gap = (phase - reach.phase - 1) % gcd(period, reach.period) + 1
            pending = (reach.high - band.start) / band.stride + Fraction(
                (phase - gap) * chunk, period
            )
            leads.append(-(-pending // 1))
        return max(leads)

    phases = {
        phase
        for _, reach, _ in pairs
        for phase in range(
            reach.phase % gcd(period, reach.period), period, gcd(period, reach.period)
        )
    }
    choices = [(phase, lead_at(phase)) for phase in sorted(phases)] or [(0, 0)]
    choose = min if rules else max
    return choose(choices, key=lambda choice: choice[1] * period - choice[0] * chunk)
