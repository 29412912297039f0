"""Cuts a sequence into pieces so that the highest piece is as low as it can be."""

from collections.abc import Collection, Iterable
from math import inf
from typing import NamedTuple


class Piece(NamedTuple):
    """One way to get from cut `start` to the later cut `end`."""

    start: int
    end: int
    level: int
    time: int


def partition(
    pieces: Iterable[Piece], starts: Collection[int], ends: Collection[int], floor: int
) -> list[Piece]:
    """The pieces from one of `starts` to one of `ends` that are lowest, and of those fastest.

    Levels up to `floor` count as equal. It is two shortest-path problems, and there must be a path.
    """
    ordered = sorted(pieces)
    lowest: dict[int, float] = dict.fromkeys(starts, floor)
    for start, end, level, _ in ordered:
        lowest[end] = min(lowest.get(end, inf), max(lowest.get(start, inf), level))
    ceiling = min(lowest.get(end, inf) for end in ends)

    fastest: dict[int, tuple[int, Piece | None]] = dict.fromkeys(starts, (0, None))
    for piece in ordered:
        if piece.level <= ceiling and piece.start in fastest:
            time = fastest[piece.start][0] + piece.time
            if piece.end not in fastest or time < fastest[piece.end][0]:
                fastest[piece.end] = time, piece
    path = []
    _, last = min((fastest[end] for end in ends if end in fastest), key=lambda found: found[0])
    while last:
        path.append(last)
        _, last = fastest[last.start]
    return path[::-1]
