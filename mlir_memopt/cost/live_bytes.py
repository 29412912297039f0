"""The one account of live bytes, which tells every transform whether it would raise the peak."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.analysis.lifetimes import written_lifetime
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.analysis.program import Program
from mlir_memopt.cost.levels import NOMINAL, Scale, Storage, levels, other_scales
from mlir_memopt.cost.profile import Profile


class Change(NamedTuple):
    """From position `first` through `last`, these bytes become live (1) or cease to be (-1)."""

    first: int
    last: int
    held: Buffer | Storage
    sign: int = 1


class LiveBytes:
    """A function's heap bytes by position, in total, in each memory space and at each size.

    Each such way to count is a `Scale` and has a ceiling: the present peak, unless one is given.
    The IR is never looked at again, so a transform commits each change that it goes on to make.
    """

    def __init__(
        self, program: Program, memory: Memory, ceilings: Mapping[Scale, int] | None = None
    ) -> None:
        self._program, self._memory = program, memory
        self.scales = list(ceilings or [NOMINAL, *other_scales(program, memory)])
        self._given = ceilings
        self._levels: dict[Scale, list[int]] = {}
        self._peaks: dict[Scale, int] = {}

    def levels(self, scale: Scale = NOMINAL) -> list[int]:
        """By position, before any change."""
        if scale not in self._levels:
            self._levels[scale] = levels(self._program, self._memory, scale)
        return self._levels[scale]

    def initial_peak(self, scale: Scale = NOMINAL) -> int:
        if scale not in self._peaks:
            self._peaks[scale] = max(self.levels(scale))
        return self._peaks[scale]

    @cached_property
    def ceilings(self) -> dict[Scale, int]:
        return dict(self._given or {scale: self.initial_peak(scale) for scale in self.scales})

    def peaks_as_written(self) -> dict[Scale, int]:
        """The peaks if each allocation and free stays where it is."""
        program, memory = self._program, self._memory
        return {s: max(levels(program, memory, s, written_lifetime)) for s in self.scales}

    def peak(
        self, scale: Scale = NOMINAL, first: int = 0, last: int | None = None
    ) -> tuple[int, int]:
        """The most bytes from `first` through `last`, and the first position that holds them."""
        end = len(self.levels(scale)) - 1
        return self._profiles[scale].peak(first, end if last is None else last)

    def try_commit(self, changes: Sequence[Change]) -> bool:
        """Commit all the changes, or none if a position among them would pass a ceiling."""
        changes = [change for change in changes if change.first <= change.last]
        if not changes:
            return True
        self.commit(changes)
        first, last = min(c.first for c in changes), max(c.last for c in changes)
        if all(self.peak(s, first, last)[0] <= limit for s, limit in self.ceilings.items()):
            return True
        self.undo(changes)
        return False

    def commit(self, changes: Sequence[Change]) -> None:
        for scale, profile in self._profiles.items():
            profile.add(
                (first, last, sign * scale.weigh(held))
                for first, last, held, sign in changes
                if first <= last
            )

    def undo(self, changes: Sequence[Change]) -> None:
        self.commit([Change(first, last, held, -sign) for first, last, held, sign in changes])

    @cached_property
    def _profiles(self) -> dict[Scale, Profile]:
        return {scale: Profile(self.levels(scale)) for scale in self.scales}
