"""Lets lifetimes change only so far as the peak does not rise, at any of several scales."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.cost.levels import Scale
from mlir_memopt.cost.profile import Profile


class Change(NamedTuple):
    """From position `first` through `last`, the bytes of `buffer` are held (1) or not (-1)."""

    first: int
    last: int
    buffer: Buffer
    sign: int = 1


class Headroom:
    def __init__(
        self, levels: Mapping[Scale, list[int]], ceilings: Mapping[Scale, int] | None = None
    ) -> None:
        """The ceilings are the present peaks, unless they are given."""
        self._levels = levels
        self._ceilings = ceilings or {scale: max(each) for scale, each in levels.items()}

    def try_changes(self, changes: Sequence[Change]) -> bool:
        """Make all of the changes, or none."""
        self._add(changes, 1)
        if all(each.peak <= self._ceilings[scale] for scale, each in self._profiles.items()):
            return True
        self.undo(changes)
        return False

    def undo(self, changes: Sequence[Change]) -> None:
        self._add(changes, -1)

    def _add(self, changes: Sequence[Change], direction: int) -> None:
        for scale, profile in self._profiles.items():
            for first, last, buffer, sign in changes:
                profile.add(first, last, direction * sign * scale.weigh(buffer))

    @cached_property
    def _profiles(self) -> dict[Scale, Profile]:
        return {scale: Profile(each) for scale, each in self._levels.items()}
