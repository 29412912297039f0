"""Live bytes by position, under changes to ranges."""

from collections.abc import Sequence

from mlir_memopt.solvers.spans import Span


class Profile:
    """A segment tree: a change costs O(log n), and the peak is at the root."""

    def __init__(self, levels: Sequence[int]) -> None:
        self._leaves = 1 << max(len(levels) - 1, 1).bit_length()
        self._highest = [0] * self._leaves + [*levels] + [0] * (self._leaves - len(levels))
        self._added = [0] * (2 * self._leaves)
        for node in range(self._leaves - 1, 0, -1):
            self._highest[node] = max(self._highest[2 * node], self._highest[2 * node + 1])

    @property
    def peak(self) -> int:
        return self._highest[1]

    @property
    def peak_position(self) -> int:
        """The first position at the peak."""
        node = 1
        while node < self._leaves:
            node = 2 * node + (self._highest[2 * node + 1] > self._highest[2 * node])
        return node - self._leaves

    def add(self, first: int, last: int, amount: int) -> None:
        if first > last:
            return
        highest, added = self._highest, self._added
        low, high = first + self._leaves, last + self._leaves + 1
        edges = low // 2, (high - 1) // 2
        while low < high:
            for node in (low,) * (low % 2) + (high - 1,) * (high % 2):
                highest[node] += amount
                added[node] += amount
            low, high = (low + 1) // 2, high // 2
        for node in edges:
            while node:
                highest[node] = max(highest[2 * node], highest[2 * node + 1]) + added[node]
                node //= 2

    def try_changes(self, changes: Sequence[Span], ceiling: int) -> bool:
        """Make the changes, unless they would take the peak above `ceiling`."""
        for change in changes:
            self.add(*change)
        if self.peak <= ceiling:
            return True
        for first, last, amount in changes:
            self.add(first, last, -amount)
        return False
