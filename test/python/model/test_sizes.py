"""Symbolic sizes against plain integers, at every small value of the symbols."""

from itertools import product as combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from mlir_memopt.model.sizes import (
    Symbol,
    at_most,
    divide,
    product,
    ratio,
    spell,
    substitute,
    total,
    variable,
)

N, M = variable(Symbol(0)), variable(Symbol(1))
POINTS = list(combinations((1, 2, 3, 7, 1000), repeat=2))

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
terms = st.builds(
    lambda factor, symbols: factor * product(symbols),
    st.integers(-4, 6),
    st.lists(st.sampled_from([N, M]), max_size=2),
)
sizes = st.lists(terms, max_size=3).map(total)


def at(size, point):
    return substitute(size, lambda symbol: point[symbol.value_id])


@seeded
@given(sizes, sizes)
def test_arithmetic_agrees_with_integers(left, right):
    for point in POINTS:
        a, b = at(left, point), at(right, point)
        assert [at(size, point) for size in (left + right, left - right, left * right)] == [
            a + b,
            a - b,
            a * b,
        ]


@seeded
@given(sizes, sizes)
def test_sizes_are_equal_just_when_their_values_always_are(left, right):
    assert (left == right) == all(at(left, point) == at(right, point) for point in POINTS)
    assert hash(left + right - right) == hash(left)


@seeded
@given(sizes, sizes)
def test_a_quotient_a_ratio_or_a_bound_is_never_wrong(left, right):
    quotient, fraction, bounded = divide(left, right), ratio(left, right), at_most(left, right)
    for a, b, point in ((at(left, point), at(right, point), point) for point in POINTS):
        assert quotient is None or at(quotient, point) * b == a
        assert fraction is None or fraction * b == a
        assert not bounded or a <= b


@seeded
@given(sizes, sizes.filter(lambda term: term != 0))
def test_a_product_divides_by_a_factor(size, factor):
    assert divide(size * factor, factor) == size


def test_examples():
    assert divide(N + 1, N + 1) == 1 and divide(7, 2) is None and divide(0, 0) is None
    assert at_most(N + M, 2 * N * M)
    assert ratio(6 * N, 4 * N) == 1.5
    assert spell(N * M * 4 - N + 3, lambda symbol: "nm"[symbol.value_id]) == "4 * n * m - 1 * n + 3"
