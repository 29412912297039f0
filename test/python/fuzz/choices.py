"""Random decisions through Hypothesis. Each shrinks towards its first or plainest outcome."""

from functools import cache

from hypothesis import strategies as st

_integers = cache(st.integers)


@st.composite
def _perhaps(draw, action):
    """A strategy of its own, so that shrinking sees the draws of `action` as one unit."""
    proceed = Choices(draw).chance(94)
    if proceed:
        action()
    return proceed


class Choices:
    def __init__(self, draw):
        self._draw = draw

    def integer(self, low, high):
        return low if low == high else self._draw(_integers(low, high))

    def chance(self, percent):
        return self.integer(0, 99) >= 100 - percent

    def one_of(self, options):
        return options[self.integer(0, len(options) - 1)]

    def weighted(self, weights):
        return self.one_of([option for option, weight in weights.items() for _ in range(weight)])

    def recent(self, options):
        """Mostly the last, so that ops form chains."""
        return self.one_of(options[::-1]) if self.chance(35) else options[-1]

    def permutation(self, count):
        left = list(range(count))
        return [left.pop(self.integer(0, len(left) - 1)) for _ in range(count)]

    def repeat(self, action, most):
        """Call `action` up to `most` times, in such a way that shrinking can drop any one call."""
        for _ in range(most):
            if not self._draw(_perhaps(action)):
                return
