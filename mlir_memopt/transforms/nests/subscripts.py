"""Index values as linear functions of the loops of a nest, which all count from 0 by 1."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mlir_memopt.model.affine import Linear
from mlir_memopt.model.sizes import Size, at_most


class Subscript(NamedTuple):
    """`offset + sum(factor * loop)`. The offset is fixed while the nest runs."""

    offset: Size
    terms: tuple[tuple[int, int], ...] = ()

    @property
    def sole_loop(self) -> int | None:
        """The loop, if the subscript is one loop plus an offset."""
        return self.terms[0][0] if len(self.terms) == 1 and self.terms[0][1] == 1 else None

    def plus(self, other: "Subscript", factor: int = 1) -> "Subscript":
        return linear_sum(0, [(self, 1), (other, factor)])

    def shifted(self, amount: Size) -> "Subscript":
        return Subscript(self.offset + amount, self.terms)

    def is_injective(self, extents: Sequence[Size]) -> bool:
        """Whether its value tells the value of each of its loops, as the digits of a number."""
        reach: Size = 1
        for loop, factor in sorted(self.terms, key=lambda term: term[1]):
            if not at_most(reach, factor):
                return False
            reach = reach + (extents[loop] - 1) * factor
        return True


def of_loop(loop: int) -> Subscript:
    return Subscript(0, ((loop, 1),))


def linear_sum(constant: Size, parts: Iterable[tuple[Subscript, int]]) -> Subscript:
    factors: dict[int, int] = {}
    for part, scale in parts:
        constant = constant + part.offset * scale
        for loop, factor in part.terms:
            factors[loop] = factors.get(loop, 0) + factor * scale
    return Subscript(constant, tuple(sorted(term for term in factors.items() if term[1])))


def applied(form: Linear, inputs: Sequence[Subscript | None]) -> Subscript | None:
    """A result of an affine map. None if it uses an input that is no subscript."""
    if form.sole_input is not None:
        return inputs[form.sole_input]
    parts = [(part, factor) for input, factor in form.terms if (part := inputs[input])]
    return linear_sum(form.constant, parts) if len(parts) == len(form.terms) else None
