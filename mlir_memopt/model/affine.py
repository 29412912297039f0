"""Affine maps as plain linear forms, and their results as sizes."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from mlir_memopt.bindings import Handle
from mlir_memopt.model.sizes import Size, divide, terms_of, total

_MOST_TERMS = 64
"""A product of sums would otherwise grow exponentially with the expression."""


class Linear(NamedTuple):
    """`constant + sum(factor * input)`. Inputs are a map's dimensions, then its symbols."""

    constant: int
    terms: tuple[tuple[int, int], ...]

    @property
    def sole_input(self) -> int | None:
        """The input, if the form is exactly one input."""
        if self.constant == 0 and len(self.terms) == 1 and self.terms[0][1] == 1:
            return self.terms[0][0]
        return None

    def factor(self, input: int) -> int:
        for candidate, factor in self.terms:
            if candidate == input:
                return factor
        return 0

    def at(self, inputs: Sequence[Size]) -> Size:
        return self.constant + total(inputs[input] * factor for input, factor in self.terms)


LinearMap: TypeAlias = tuple[Linear, ...]


def identity_map(rank: int) -> LinearMap:
    return tuple(Linear(0, ((dimension, 1),)) for dimension in range(rank))


def read_map(ir: Any, affine_map: Handle) -> LinearMap | None:
    """None if a result has a division, a remainder or a product of inputs."""
    results = [_read(ir, result, affine_map.n_dims) for result in affine_map.results]
    return None if None in results else tuple(result for result in results if result is not None)


def evaluate_map(ir: Any, affine_map: Handle, inputs: Sequence[Size]) -> list[Size] | None:
    """None if a result has a division or a remainder that cannot be worked out."""
    results = [_evaluate(ir, result, inputs, affine_map.n_dims) for result in affine_map.results]
    return None if None in results else [result for result in results if result is not None]


def as_division(
    ir: Any, affine_map: Handle, inputs: Sequence[Size]
) -> tuple[str, list[Size]] | None:
    """The one result of a map as `floordiv`, `ceildiv` or `rem`, and its two operands.

    `n floordiv 2 + 1`, the size after a strided convolution, is `(n + 2) floordiv 2`.
    """
    functions = {
        ir.AffineFloorDivExpr: "floordiv",
        ir.AffineCeilDivExpr: "ceildiv",
        ir.AffineModExpr: "rem",
    }
    [expression], dimensions = affine_map.results, affine_map.n_dims
    added: Size | None = 0
    if isinstance(expression, ir.AffineAddExpr):
        expression, added = expression.lhs, _evaluate(ir, expression.rhs, inputs, dimensions)
    function = functions.get(type(expression))
    if function is None or added is None or (function == "rem" and added != 0):
        return None
    size, divisor = (
        _evaluate(ir, side, inputs, dimensions) for side in (expression.lhs, expression.rhs)
    )
    if size is None or not isinstance(divisor, int):
        return None
    return function, [size + added * divisor, divisor]


def _evaluate(ir: Any, expression: Handle, inputs: Sequence[Size], dimensions: int) -> Size | None:
    if (linear := _read(ir, expression, dimensions)) is not None:
        return linear.at(inputs)
    left = _evaluate(ir, expression.lhs, inputs, dimensions)
    right = _evaluate(ir, expression.rhs, inputs, dimensions)
    if left is None or right is None:
        return None
    if isinstance(expression, ir.AffineAddExpr):
        return left + right
    if isinstance(expression, ir.AffineMulExpr):
        product = left * right
        return product if len(terms_of(product)) <= _MOST_TERMS else None
    if not isinstance(right, int) or right <= 0:
        return None
    remainder = left % right if isinstance(left, int) else 0
    quotient = divide(left - remainder, right)
    if quotient is None or isinstance(expression, ir.AffineFloorDivExpr):
        return quotient
    return remainder if isinstance(expression, ir.AffineModExpr) else quotient + (remainder > 0)


def _read(ir: Any, expression: Handle, dimensions: int) -> Linear | None:
    if isinstance(expression, ir.AffineConstantExpr):
        return Linear(expression.value, ())
    if isinstance(expression, ir.AffineDimExpr):
        return Linear(0, ((expression.position, 1),))
    if isinstance(expression, ir.AffineSymbolExpr):
        return Linear(0, ((dimensions + expression.position, 1),))
    if not isinstance(expression, ir.AffineAddExpr | ir.AffineMulExpr):
        return None
    left, right = _read(ir, expression.lhs, dimensions), _read(ir, expression.rhs, dimensions)
    if left is None or right is None:
        return None
    if isinstance(expression, ir.AffineAddExpr):
        inputs = sorted({input for input, _ in left.terms + right.terms})
        terms = [(input, left.factor(input) + right.factor(input)) for input in inputs]
        return Linear(left.constant + right.constant, tuple(term for term in terms if term[1]))
    if right.terms:
        return None
    scale = right.constant
    return Linear(left.constant * scale, tuple((i, f * scale) for i, f in left.terms if scale))
