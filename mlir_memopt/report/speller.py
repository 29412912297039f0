"""Formulas as tables show them: `96 B·n² + 57.27 KiB·n`, with a legend for the short names."""

from collections import Counter
from functools import reduce
from itertools import chain, count
from operator import or_

from mlir_memopt.report.amounts import Amount, Terms, candidates_of, rank_of_term
from mlir_memopt.units import format_bytes

_LETTERS = "nmkpqrst"
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_MOST_TERMS = 4
_MOST_CANDIDATES = 2
_NEGLIGIBLE = 200
"""A term is rounded away if another is this many times as large at every size."""


class Speller:
    """Spells the amounts of one function. A size gets its name when it is first spelled."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        self._unused = chain(_LETTERS, (f"n{number}" for number in count(1)))

    def __call__(self, amount: Amount) -> str:
        return str(amount) if amount.formula is None else self._formula(amount.formula, True)

    def count(self, amount: Amount) -> str:
        """An amount that is not one of bytes."""
        if amount.formula is None:
            return str(amount if amount.value is None else amount.value)
        return self._formula(amount.formula, is_bytes=False)

    def legend(self) -> list[str]:
        """A line that explains the names so far, if there are any."""
        pairs = ", ".join(f"{short} = {name}" for name, short in self._names.items())
        return [f"where {pairs}; --json has the exact formulas"] if pairs else []

    def _formula(self, formula: str, is_bytes: bool) -> str:
        candidates = candidates_of(formula)
        if len(candidates) > _MOST_CANDIDATES:
            largest_factors = reduce(or_, candidates)
            return f"≤ {self._sum(largest_factors, is_bytes)}"
        sums = [*dict.fromkeys(self._sum(terms, is_bytes) for terms in candidates)]
        return sums[0] if len(sums) == 1 else f"max({', '.join(sums)})"

    def _sum(self, terms: Terms, is_bytes: bool) -> str:
        largest = sorted(terms.items(), key=lambda term: -abs(rank_of_term(*term)))
        shown = [term for term in largest if not _is_negligible(*term, largest[:_MOST_TERMS])]
        parts = []
        for names, factor in sorted(shown[:_MOST_TERMS], key=lambda term: -len(term[0])):
            powers = [self._power(name, times) for name, times in Counter(names).items()]
            number = format_bytes(factor) if is_bytes else str(factor)
            parts.append("·".join([number] * (number != "1" or not names) + powers))
        return " + ".join(parts + ["…"] * (len(shown) > _MOST_TERMS)).replace("+ -", "- ")

    def _power(self, name: str, times: int) -> str:
        if name not in self._names:
            self._names[name] = next(self._unused)
        return self._names[name] + str(times).translate(_SUPERSCRIPTS) * (times > 1)


def _is_negligible(
    names: tuple[str, ...], factor: int, others: list[tuple[tuple[str, ...], int]]
) -> bool:
    return any(
        Counter(names) <= Counter(more) and _NEGLIGIBLE * abs(factor) <= larger
        for more, larger in others
    )
