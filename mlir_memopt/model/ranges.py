"""Proves inequalities between sizes from the ranges of their symbols."""

from collections.abc import Callable, Iterable
from functools import cache
from operator import attrgetter
from typing import NamedTuple

from mlir_memopt.model.sizes import (
    Size,
    Symbol,
    constant_part,
    product,
    substitute,
    symbols_of,
    terms_of,
    total,
    variable,
)

_MOST_STEPS = 200
"""The symbols that one question may eliminate. It keeps the time of a proof constant."""


class Bound(NamedTuple):
    """`size / divisor`, as a fraction: `ceildiv(n, 16)` is at most `Bound(n + 15, 16)`."""

    size: Size
    divisor: int = 1


class Range(NamedTuple):
    """A symbol is at least each of `lows`, and at most each of `highs`."""

    lows: tuple[Bound, ...] = ()
    highs: tuple[Bound, ...] = ()


class Ranges:
    """Replaces symbols by their bounds, the latest first, until the answer is evident.

    With `i` in `[0, n - 1]` and `m = min(n - i, 8)`, `n - (i + m)` is at least `n - i - (n - i)`.
    """

    def __init__(
        self,
        range_of: Callable[[Symbol], Range],
        order: Callable[[Symbol], int] = attrgetter("value_id"),
    ) -> None:
        """The range of a symbol names only symbols that come earlier in `order`."""
        self._order = order
        self.of = cache(range_of)
        self._floors: dict[Symbol, int | None] = {}
        self._steps = self._depth = 0

    @staticmethod
    def given(least: int, sizes: Iterable[Size]) -> "Ranges":
        """What follows if each of `sizes` is at least `least`."""
        floors: dict[Symbol, int] = {}
        for size in sizes:
            constant = constant_part(size)
            match list(terms_of(size - constant).items()):
                case [((symbol,), factor)] if factor > 0:
                    found = {symbol: -((constant - least) // factor)}
                case [(symbols, factor)] if factor > 0 and not constant:
                    found = dict.fromkeys(symbols, min(least, 1))  # A product of sizes.
                case _:
                    found = {}
            floors |= {s: max(floor, floors.get(s, floor)) for s, floor in found.items()}

        def range_of(symbol: Symbol) -> Range:
            known = [floors[symbol]] if symbol in floors else []
            known += [0] if symbol.field == "size" else []
            return Range((Bound(max(known)),) if known else ())

        return Ranges(range_of)

    def cases(self, symbol: Symbol) -> list[Size]:
        """Sizes of which the symbol is always one, if they are known."""
        return []

    def at_most(self, size: Size, bound: Size) -> bool:
        """Whether `size <= bound` is certain."""
        slack = bound - size
        if isinstance(slack, int):
            return slack >= 0
        return self._lower(Bound(slack), self._is_evident) is not None

    def highest(
        self,
        size: Size,
        keeps: Callable[[Symbol], bool] | None = None,
        suits: Callable[[Size], bool] | None = None,
    ) -> Size | None:
        """A size that is at least `size`, in the symbols to keep. By default it is a number.

        A minimum has several upper bounds. They are tried in turn until one `suits`.
        """

        def is_done(negated: Bound) -> bool:
            return all(
                keeps and keeps(symbol) and (negated.divisor == 1 or self._is_natural(symbol))
                for symbol in symbols_of(negated.size)
            ) and (suits is None or suits(-_rounded(negated)))

        found = self._lower(Bound(-size), is_done, keeps)
        return found and -_rounded(found)

    def lowest(self, size: Size, keeps: Callable[[Symbol], bool] | None = None) -> Size | None:
        found = self.highest(-size, keeps)
        return None if found is None else -found

    def shifted(self, size: Size) -> Size:
        """The size in symbols that count from their lowest values, where those are known."""
        return substitute(size, lambda symbol: variable(symbol) + (self._floor(symbol) or 0))

    def _is_evident(self, bound: Bound) -> bool:
        """Whether it is a sum of products of numbers that are not negative."""
        if any(self._floor(symbol) is None for symbol in symbols_of(bound.size)):
            return False
        shifted = self.shifted(bound.size)
        # An integer that is above -1 is at least 0.
        factors = terms_of(shifted + bound.divisor - 1).values()
        return all(factor >= 0 for factor in factors)

    def _is_natural(self, symbol: Symbol) -> bool:
        floor = self._floor(symbol)
        return floor is not None and floor >= 0

    def _floor(self, symbol: Symbol) -> int | None:
        if symbol not in self._floors:
            self._floors[symbol] = None  # Values can form a cycle in dead code.
            floor = self.lowest(variable(symbol))
            self._floors[symbol] = floor if isinstance(floor, int) else None
        return self._floors[symbol]

    def _lower(
        self,
        bound: Bound,
        is_done: Callable[[Bound], bool],
        keeps: Callable[[Symbol], bool] | None = None,
    ) -> Bound | None:
        """Something that is done and at most `bound`."""
        self._steps = self._steps + 1 if self._depth else 0
        self._depth += 1
        try:
            if is_done(bound):
                return bound
            symbols = [s for s in symbols_of(bound.size) if not (keeps and keeps(s))]
            if not symbols or self._steps > _MOST_STEPS:
                return None
            lower = self._without(bound, max(symbols, key=self._order))
            return next(filter(None, (self._lower(b, is_done, keeps) for b in lower)), None)
        finally:
            self._depth -= 1

    def _without(self, bound: Bound, symbol: Symbol) -> list[Bound]:
        """Lower bounds without `symbol`. Each power takes the end that its sign asks for."""
        factors: dict[int, Size] = {}
        for monomial, factor in terms_of(bound.size).items():
            rest = product(variable(other) for other in monomial if other != symbol) * factor
            factors[monomial.count(symbol)] = factors.get(monomial.count(symbol), 0) + rest
        results = [Bound(factors.pop(0, 0))]
        if max(factors) > 1 and not self._is_natural(symbol):
            return []
        lows, highs = self.of(symbol)
        for power, scale in factors.items():
            ends = lows if self.at_most(0, scale) else highs if self.at_most(scale, 0) else ()
            if power > 1:  # A negative bound may have a larger square than the symbol.
                ends = tuple(end for end in ends if self.at_most(0, end.size))
            results = [
                Bound(
                    size * end.divisor**power + scale * product([end.size] * power) * divisor,
                    divisor * end.divisor**power,
                )
                for size, divisor in results
                for end in ends
            ]
        return [Bound(size, divisor * bound.divisor) for size, divisor in results]


def _rounded(bound: Bound) -> Size:
    """A lower bound on the integers that are at least `bound`, if no symbol is negative."""
    size, divisor = bound
    if isinstance(size, int):
        return -(-size // divisor)
    return total(product(map(variable, m)) * (n // divisor) for m, n in size.terms.items())
