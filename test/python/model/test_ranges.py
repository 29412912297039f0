"""Proofs from ranges, against every small value of the symbols."""

from hypothesis import given, settings
from hypothesis import strategies as st

from mlir_memopt.cost.dynamic_peak import DynamicPeak, DynamicProfile
from mlir_memopt.model.ranges import Bound, Range, Ranges
from mlir_memopt.model.sizes import Symbol, product, substitute, total, variable

SYMBOLS = [Symbol(0, "size"), Symbol(1), Symbol(2), Symbol(3), Symbol(4)]
N, AT, LENGTH, BLOCKS, SIGNED = map(variable, SYMBOLS)
RANGES = [
    Range((Bound(0),), (Bound(11),)),
    Range((Bound(0),), (Bound(N - 1),)),
    Range((Bound(1),), (Bound(4), Bound(N - AT))),
    Range((Bound(N, 4),), (Bound(N + 3, 4),)),
    Range((Bound(-3),), (Bound(2),)),
]
POINTS = [
    (n, at, min(4, n - at), -(-n // 4), signed)
    for n in (1, 2, 4, 5, 11)
    for at in {0, n // 2, n - 1}
    for signed in (-3, 0, 2)
]

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


def sizes(*symbols, factors=st.integers(-4, 6)):  # noqa: B008
    products = st.lists(st.sampled_from(symbols), max_size=2).map(product)
    return st.lists(st.builds(lambda a, b: a * b, factors, products), max_size=3).map(total)


def at(size, point):
    return substitute(size, lambda symbol: point[symbol.value_id])


def ranges():
    return Ranges(lambda symbol: RANGES[symbol.value_id])


def is_size(symbol):
    return symbol.field == "size"


@seeded
@given(sizes(N, AT, LENGTH, BLOCKS, SIGNED), st.integers(-2, 8))
def test_a_proof_or_a_bound_is_never_wrong(size, number):
    known = ranges()
    lows = [known.lowest(size), known.lowest(size, is_size), known.at_most(number, size) and number]
    highs = [known.highest(size), known.highest(size, is_size)]
    for point in POINTS:
        assert all(low is None or low is False or at(low, point) <= at(size, point) for low in lows)
        assert all(high is None or at(high, point) >= at(size, point) for high in highs)


def test_what_loops_and_divisions_prove():
    known = ranges()
    assert known.at_most(AT + LENGTH, N)
    assert known.at_most(N, 4 * BLOCKS) and not known.at_most(N + 1, 4 * BLOCKS)
    assert known.highest(BLOCKS) == 3 and known.highest(8 * N * N) == 968
    assert known.highest(64 * BLOCKS, is_size) == 16 * N + 48
    assert known.highest(LENGTH * N, is_size) == 4 * N
    assert known.lowest(SIGNED * SIGNED) is None


def test_what_follows_from_sizes_being_positive():
    known = Ranges.given(1, [AT + 2, 2 * LENGTH - 3, BLOCKS * N, 3 - SIGNED])
    assert [known.lowest(each) for each in (AT, LENGTH, BLOCKS, SIGNED)] == [-1, 2, 1, None]
    assert Ranges.given(1, [N + 2]).lowest(N) == 0
    assert Ranges.given(1, [AT * LENGTH + 1, -BLOCKS * N]).lowest(AT + N) is None


naturals = sizes(N, AT, factors=st.integers(0, 6))


@seeded
@given(st.lists(naturals, min_size=1, max_size=4), naturals, st.integers(0, 3), st.integers(0, 3))
def test_a_change_that_fits_never_raises_the_peak(levels, added, first, last):
    first, last = sorted((first % len(levels), last % len(levels)))
    peak, profile = DynamicPeak(levels, *[Ranges.given(0, [])] * 2), DynamicProfile(levels)
    spans = [(first, last, added)]
    for times in (1, 2):
        if profile.fits(spans, peak):
            profile.add(spans)
            for point in ((n, m) for n in (0, 1, 3, 99) for m in (0, 1, 3, 99)):
                reached = max(at(size + times * added, point) for size in levels[first : last + 1])
                assert reached <= max(at(level, point) for level in levels)


def test_a_level_may_lie_between_two_peaks():
    peak = DynamicPeak([4 * N * N, 4096 * N, N], Ranges.given(0, []), ranges())
    assert peak.candidates == [4096 * N, 4 * N * N]
    assert peak.admits(2 * N * N + 2048 * N) and not peak.admits(2 * N * N + 2049 * N)
    assert not peak.admits(4 * N * N + 64)
    assert DynamicPeak([4 * N], Ranges.given(0, [N - 2]), ranges()).admits(2 * N + 4)
    assert peak.admits(4096 * LENGTH) and not peak.admits(4097 * LENGTH)
