"""Proves that live bytes stay within a function's peak, whatever its dynamic sizes are."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import combinations, groupby, pairwise

from mlir_memopt.model.ranges import Ranges
from mlir_memopt.model.sizes import Size, estimate, symbols_of, terms_of, with_value

_MOST_CANDIDATES = 12
_MOST_CASES = 128
_VISITS_PER_RUN = 64
"""What changes may cost before only those that free bytes are let through. It keeps time linear."""


class DynamicPeak:
    """The largest of some formulas. Which one that is depends on the sizes.

    Attention may hold `4 * n * n` bytes and a feed-forward block `4096 * n`. Then `2 * n * n +
    2048 * n` fits at every `n`, as their mean, but `4 * n * n + 64` does not fit at `n = 0`.
    """

    def __init__(self, levels: Iterable[Size], ranges: Ranges, symbols: Ranges) -> None:
        """`ranges` tell how small the sizes can be, and `symbols` how large the others can."""
        self._ranges, self._symbols = ranges, symbols
        self._answers = dict.fromkeys(levels, True)
        self._cases_left = 0
        self.candidates: list[Size] = []
        self._shifted: list[Size] = []
        for level in sorted(self._answers, key=estimate, reverse=True):
            if len(self.candidates) == _MOST_CANDIDATES:
                break
            shifted = ranges.shifted(level)
            if not any(_is_below_mean(shifted, other, other) for other in self._shifted):
                self.candidates.append(level)
                self._shifted.append(shifted)

    def admits(self, level: Size) -> bool:
        """Whether `level` is at most the peak, at every size."""
        self._cases_left = _MOST_CASES
        return self._admits(level)

    def _admits(self, level: Size) -> bool:
        if level not in self._answers:
            self._answers[level] = self._admits_bound(level) or self._admits_each_case(level)
        return self._answers[level]

    def _admits_each_case(self, level: Size) -> bool:
        """`max(a, b)` fits if both `a` and `b` do, though no one formula above both may."""
        symbol = next(filter(self._symbols.cases, symbols_of(level)), None)
        if symbol is None or self._cases_left <= 0:
            return False
        self._cases_left -= len(cases := self._symbols.cases(symbol))
        return all(self._admits(with_value(level, symbol, case)) for case in cases)

    def _admits_bound(self, level: Size) -> bool:
        known = {symbol for size in self.candidates for symbol in symbols_of(size)}
        return self._symbols.highest(level, known.__contains__, self._covers) is not None

    def _covers(self, level: Size) -> bool:
        shifted = self._ranges.shifted(level)
        pairs = [*combinations(self._shifted, 2)] or [(self._shifted[0],) * 2]
        return any(_is_below_mean(shifted, *pair) for pair in pairs)


def _is_below_mean(level: Size, left: Size, right: Size) -> bool:
    """Whether, term by term, `level <= t * left + (1 - t) * right` for some `t` from 0 to 1."""
    terms, lefts, rights = terms_of(level), terms_of(left), terms_of(right)
    low: Fraction | int = 0
    high: Fraction | int = 1
    for monomial in terms.keys() | lefts.keys() | rights.keys():
        base = rights.get(monomial, 0)
        excess, slope = terms.get(monomial, 0) - base, lefts.get(monomial, 0) - base
        if excess > max(slope, 0):
            return False
        if slope > 0 < excess:
            low = max(low, Fraction(excess, slope))
        elif slope < excess:
            high = min(high, Fraction(excess, slope))
    return low <= high


class DynamicProfile:
    """Live bytes as formulas, by runs of positions."""

    def __init__(self, levels: Sequence[Size]) -> None:
        self._starts, self._levels = [0], list[Size]()
        for level, run in groupby(levels):
            self._starts.append(self._starts[-1] + len(list(run)))
            self._levels.append(level)
        self._visits_left = _VISITS_PER_RUN * (len(self._levels) + 100)

    def fits(self, spans: Sequence[tuple[int, int, Size]], peak: DynamicPeak) -> bool:
        return all(
            self._visits_left > 0
            and all(peak.admits(self._levels[run] + amount) for run in self._runs(start, stop))
            for start, stop, amount in _pieces(spans)
            if not _only_frees(amount)
        )

    def add(self, spans: Sequence[tuple[int, int, Size]]) -> None:
        for start, stop, amount in _pieces(spans):
            if self._visits_left > 0 or not _only_frees(amount):
                for run in self._runs(start, stop):
                    self._levels[run] += amount

    def _runs(self, start: int, stop: int) -> range:
        runs = range(self._split(start), self._split(stop))
        self._visits_left -= len(runs)
        return runs

    def _split(self, position: int) -> int:
        """The number of the run that starts here."""
        run = bisect_right(self._starts, position) - 1
        if self._starts[run] == position:
            return run
        self._starts.insert(run + 1, position)
        self._levels.insert(run + 1, self._levels[run])
        return run + 1


def _pieces(spans: Sequence[tuple[int, int, Size]]) -> Iterable[tuple[int, int, Size]]:
    """The ranges, without their ends, over which the spans add up to the same amount."""
    steps: dict[int, Size] = {}
    for first, last, size in spans:
        steps[first] = steps.get(first, 0) + size
        steps[last + 1] = steps.get(last + 1, 0) - size
    amount: Size = 0
    for start, stop in pairwise(sorted(steps)):
        if (amount := amount + steps[start]) != 0:
            yield start, stop, amount


def _only_frees(amount: Size) -> bool:
    return all(factor <= 0 for factor in terms_of(amount).values())
