"""The one account of live bytes, which tells every transform whether it would raise the peak."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.analysis.lifetimes import written_lifetime
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.analysis.program import Program
from mlir_memopt.cost.dynamic_peak import DynamicPeak, DynamicProfile
from mlir_memopt.cost.levels import (
    NOMINAL,
    Scale,
    Storage,
    all_scales,
    exact_levels,
    is_dynamic,
    levels,
)
from mlir_memopt.cost.profile import Profile
from mlir_memopt.model.ranges import Ranges
from mlir_memopt.model.sizes import Size, terms_of

_Bytes = TypeVar("_Bytes", int, Size)
_MOST_TERMS = 256
"""With more distinct products of sizes, formulas grow too long, and estimates alone decide."""


class Change(NamedTuple):
    """From position `first` through `last`, these bytes become live (1) or cease to be (-1)."""

    first: int
    last: int
    held: Buffer | Storage
    sign: int = 1


class Peaks(NamedTuple):
    """A function's peak at each scale, and as formulas if it has dynamic sizes."""

    estimates: dict[Scale, int]
    formulas: dict[Scale, DynamicPeak]
    allocations: int
    """How many ops allocate."""


class LiveBytes:
    """A function's heap bytes by position, in total and in each memory space.

    Each such way to count is a `Scale` and has a ceiling: the present peak, unless one is given.
    With dynamic sizes, a change must also be proved to stay within that peak at every size.
    The IR is never looked at again, so a transform commits each change that it goes on to make.
    """

    def __init__(self, program: Program, memory: Memory, limits: Peaks | None = None) -> None:
        self._program, self._memory, self._given = program, memory, limits
        self.scales = list(limits.estimates if limits else all_scales(program))
        self._levels: dict[Scale, list[int]] = {}
        self._exact_levels: dict[Scale, list[Size]] = {}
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

    def exact_levels(self, scale: Scale) -> list[Size]:
        if scale not in self._exact_levels:
            self._exact_levels[scale] = exact_levels(self._program, self._memory, scale)
        return self._exact_levels[scale]

    @cached_property
    def ceilings(self) -> dict[Scale, int]:
        if self._given:
            return dict(self._given.estimates)
        return {scale: self.initial_peak(scale) for scale in self.scales}

    @cached_property
    def dynamic_ceilings(self) -> dict[Scale, DynamicPeak]:
        """Empty if all sizes are static. They reach up to the peak that the function came with."""
        program, memory = self._program, self._memory
        earlier = (self._given or peaks_on_entry(program, memory)).formulas

        def levels_at(scale: Scale) -> list[Size]:
            return [
                *(earlier[scale].candidates if scale in earlier else ()),
                *self.exact_levels(scale),
            ]

        return _formulas(program, memory, levels_at)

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
        for scale, peak in self.dynamic_ceilings.items():
            if not self._dynamic_profiles[scale].fits(_spans(changes, scale.size), peak):
                return False
        self.commit(changes)
        first, last = min(c.first for c in changes), max(c.last for c in changes)
        if all(self.peak(s, first, last)[0] <= limit for s, limit in self.ceilings.items()):
            return True
        self.undo(changes)
        return False

    def commit(self, changes: Sequence[Change]) -> None:
        for scale, profile in self._profiles.items():
            profile.add(_spans(changes, scale.weigh))
        for scale, dynamic in self._dynamic_profiles.items():
            dynamic.add(_spans(changes, scale.size))

    def undo(self, changes: Sequence[Change]) -> None:
        self.commit([Change(first, last, held, -sign) for first, last, held, sign in changes])

    @cached_property
    def _profiles(self) -> dict[Scale, Profile]:
        return {scale: Profile(self.levels(scale)) for scale in self.scales}

    @cached_property
    def _dynamic_profiles(self) -> dict[Scale, DynamicProfile]:
        return {scale: DynamicProfile(self.exact_levels(scale)) for scale in self.dynamic_ceilings}


def peaks_on_entry(program: Program, memory: Memory) -> Peaks:
    """The peaks that the function had when the running pass began."""
    peaks: Peaks | None = program.peaks_on_entry.get(memory.function)
    return peaks or note_entry(program, memory)


def note_entry(program: Program, memory: Memory) -> Peaks:
    peaks = program.peaks_on_entry[memory.function] = peaks_as_written(program, memory)
    return peaks


def peaks_as_written(program: Program, memory: Memory) -> Peaks:
    """The peaks if each allocation and free stays where it is."""
    scales = all_scales(program)
    return Peaks(
        {s: max(levels(program, memory, s, written_lifetime), default=0) for s in scales},
        _formulas(program, memory, lambda s: exact_levels(program, memory, s, written_lifetime)),
        len(memory.heap),
    )


def _formulas(
    program: Program, memory: Memory, levels_at: Callable[[Scale], list[Size]]
) -> dict[Scale, DynamicPeak]:
    if not is_dynamic(program, memory):
        return {}
    if len({term for buffer in memory.heap for term in terms_of(buffer.bytes or 0)}) > _MOST_TERMS:
        return {}
    shapes = (memory.scalars.shape(b.value) for b in memory.heap if b.home is memory.function.entry)
    ranges = Ranges.given(0, (size for shape in shapes for size in shape))
    return {
        scale: DynamicPeak(levels_at(scale), ranges, memory.ranges) for scale in all_scales(program)
    }


def _spans(
    changes: Sequence[Change], weigh: Callable[[Buffer | Storage], _Bytes]
) -> list[tuple[int, int, _Bytes]]:
    return [
        (first, last, sign * weigh(held)) for first, last, held, sign in changes if first <= last
    ]
