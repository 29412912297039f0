"""The globals that a call of each function may use, its callees included."""

from collections.abc import Iterable
from typing import NamedTuple

from mlir_memopt.model.records import Op
from mlir_memopt.model.sizes import Size


class GlobalsUsed(NamedTuple):
    members: int = 0
    """A bit for each global. With sets, a long chain of calls would take quadratic memory."""
    constant_bytes: Size = 0
    mutable_bytes: Size = 0


class Globals:
    """Numbers the globals of a program, so that each counts once however many functions use it."""

    def __init__(self) -> None:
        self._numbers: dict[Op, int] = {}
        self._singles: list[GlobalsUsed] = []

    def single(self, declaration: Op, size: Size) -> GlobalsUsed:
        number = self._numbers.setdefault(declaration, len(self._numbers))
        if number == len(self._singles):
            sizes = (size, 0) if declaration.has("constant") else (0, size)
            self._singles.append(GlobalsUsed(0, *sizes))
        return self._singles[number]._replace(members=1 << number)

    def union(self, parts: Iterable[GlobalsUsed]) -> GlobalsUsed:
        """Starts from the largest part, so that only the globals that it lacks are visited."""
        largest, *others = sorted([*parts, GlobalsUsed()], key=lambda p: -p.members.bit_count())
        members, constant, mutable = largest
        for part in others:
            while missing := part.members & ~members:
                number = missing.bit_length() - 1
                members |= 1 << number
                constant += self._singles[number].constant_bytes
                mutable += self._singles[number].mutable_bytes
        return GlobalsUsed(members, constant, mutable)
