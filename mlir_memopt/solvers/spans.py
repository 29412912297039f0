"""Live bytes, summed from the ranges of positions over which they are held."""

from collections.abc import Iterable
from itertools import accumulate
from typing import Any, TypeAlias, TypeVar

Amount = TypeVar("Amount")
"""A number, or a formula that adds like one."""
Span: TypeAlias = tuple[int, int, int]
"""A first and a last position, both included, and the bytes that are held over them."""


def stack_up(spans: Iterable[tuple[int, int, Amount]], length: int, base: int = 0) -> list[Amount]:
    """The bytes at each of `length` positions, on top of `base`."""
    changes: list[Any] = [base] + [0] * length
    for first, last, size in spans:
        changes[first] += size
        changes[last + 1] -= size
    changes.pop()
    return list(accumulate(changes))


def highest(spans: Iterable[Span]) -> int:
    """The most bytes at any position. Its cost does not depend on how far the spans reach."""
    events = sorted(
        event for first, last, size in spans for event in ((first, size), (last + 1, -size))
    )
    return max(accumulate((change for _, change in events), initial=0))
