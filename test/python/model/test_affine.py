"""Affine maps evaluated as sizes, against MLIR's own folding."""

from itertools import product

import pytest
from mlir import ir

from mlir_memopt.model.affine import evaluate_map
from mlir_memopt.model.sizes import Symbol, substitute, variable

N, M = variable(Symbol(0)), variable(Symbol(1))
EXPRESSIONS = [
    "s0 * s1 + 3",
    "(s0 + 1) * (s1 - 2)",
    "(s0 * s1 * 6) floordiv 3",
    "(s0 * s1 * 6) ceildiv 3 + (s0 * s1 * 4) mod 2",
    "s0 floordiv 3",
    "(s0 - s1) ceildiv 4",
    "(s0 * s1) mod 5",
]


def evaluate(expression, *inputs):
    affine_map = ir.Attribute.parse(f"affine_map<()[s0, s1] -> ({expression})>").value
    results = evaluate_map(ir, affine_map, inputs)
    return results and results[0]


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_numbers_and_formulas_agree_with_mlir(expression):
    with ir.Context():
        formula = evaluate(expression, N, M)
        assert (formula is not None) == (expression in EXPRESSIONS[:4])
        for point in product((-7, 0, 1, 8), repeat=2):
            folded = expression.replace("s0", f"({point[0]})").replace("s1", f"({point[1]})")
            expected = ir.Attribute.parse(f"affine_map<() -> ({folded})>").value.results[0].value
            assert evaluate(expression, *point) == expected
            if formula is not None:
                assert substitute(formula, lambda s, at=point: at[s.value_id]) == expected


@pytest.mark.parametrize("divisor", [0, -2, M])
def test_only_positive_numbers_divide(divisor):
    with ir.Context():
        assert evaluate("s0 floordiv s1", 8, divisor) is None
