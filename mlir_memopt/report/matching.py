"""Matches the ops of a function before and after optimizing, so that two charts can zoom alike."""

from bisect import bisect_left

from mlir_memopt.report.figures import FunctionFigures


def matching_positions(before: FunctionFigures, after: FunctionFigures) -> list[tuple[int, int]]:
    """Pairs of a position before and one after that rise on both sides, from start to end.

    Rewritten ops keep their locations. Where twelve layers share one, the ops in the third twelfth
    of its uses before are matched with those in the third twelfth after. Pairs that contradict
    most others, because an op was moved or recomputed, are dropped.
    """
    earlier = {each.location.text: each.positions for each in before.locations}
    pairs = [
        (old[(2 * index + 1) * len(old) // (2 * len(each.positions))], position)
        for each in after.locations
        if (old := earlier.get(each.location.text))
        for index, position in enumerate(each.positions)
    ]
    inner = sorted((pair for pair in pairs if min(pair) > 0), key=lambda pair: pair[1])
    return [(0, 0), *_longest_rising(inner), (before.op_count, after.op_count)]


def _longest_rising(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The longest subsequence whose first members rise strictly, by patience sorting."""
    ends: list[int] = []
    previous: list[int | None] = []
    for index, (value, _) in enumerate(pairs):
        length = bisect_left(ends, value, key=lambda end: pairs[end][0])
        previous.append(ends[length - 1] if length else None)
        ends[length : length + 1] = [index]
    found, last = [], ends[-1] if ends else None
    while last is not None:
        found.append(pairs[last])
        last = previous[last]
    return found[::-1]
