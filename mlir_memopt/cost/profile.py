"""Live bytes by position, under changes to ranges."""

from collections.abc import Iterable, Sequence
from operator import add, sub

from mlir_memopt.solvers.spans import Span


class Profile:
    """A segment tree over the differences of the levels: a change or a query costs O(log n)."""

    def __init__(self, levels: Sequence[int]) -> None:
        self._leaves = width = 1 << len(levels).bit_length()
        steps = [*map(sub, [*levels, 0], [0, *levels]), *[0] * (width - len(levels) - 1)]
        self._sums = sums = [0] * width + steps
        self._tops = tops = list(sums)
        """For each node, the highest sum of a prefix of its leaves."""
        while width := width // 2:
            left, right = slice(2 * width, 4 * width, 2), slice(2 * width + 1, 4 * width, 2)
            sums[width : 2 * width] = map(add, sums[left], sums[right])
            tops[width : 2 * width] = map(max, tops[left], map(add, sums[left], tops[right]))

    def add(self, spans: Iterable[Span]) -> None:
        sums, tops, changed = self._sums, self._tops, set()
        for first, last, amount in spans:
            for leaf, step in ((self._leaves + first, amount), (self._leaves + last + 1, -amount)):
                tops[leaf] = sums[leaf] = sums[leaf] + step
                changed.add(leaf // 2)
        while changed:
            for node in changed:
                left = 2 * node
                sums[node] = sums[left] + sums[left + 1]
                tops[node] = max(tops[left], sums[left] + tops[left + 1])
            changed = {node // 2 for node in changed if node > 1}

    def peak(self, first: int, last: int) -> tuple[int, int]:
        """The highest level from `first` through `last`, and the first position that has it."""
        sums, tops = self._sums, self._tops
        level, candidates = sum(sums[node] for node in self._cover(0, first)), []
        for node in self._cover(first, last + 1):
            candidates.append((level + tops[node], node))
            level += sums[node]
        peak, node = max(candidates, key=lambda candidate: candidate[0])
        while node < self._leaves:
            node = 2 * node + (tops[2 * node] < tops[node])
        return peak, node - self._leaves

    def _cover(self, start: int, stop: int) -> list[int]:
        """The nodes that make up a range of leaves, from left to right."""
        low, high = start + self._leaves, stop + self._leaves
        left, right = [], []
        while low < high:
            if low % 2:
                left.append(low)
            if high % 2:
                right.append(high - 1)
            low, high = (low + 1) // 2, high // 2
        return left + right[::-1]
