"""Locations, remarks and errors as plain data, which outlive the IR they describe."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Frame:
    """One source position of a location. `name` is that of the enclosing named location."""

    file: str
    line: int
    column: int
    name: str | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


@dataclass(frozen=True)
class Location:
    """An MLIR location: as MLIR prints it, and its source positions, innermost first."""

    text: str
    frames: tuple[Frame, ...] = ()

    def __str__(self) -> str:
        return str(self.frames[0]) if self.frames else self.text


@dataclass(frozen=True)
class Diagnostic:
    """A message about a place in the program."""

    severity: Literal["error", "warning", "remark", "note"]
    message: str
    location: Location | None = None
    notes: tuple["Diagnostic", ...] = ()

    def __str__(self) -> str:
        place = f"{self.location}: " if self.location else ""
        return "\n".join([f"{place}{self.severity}: {self.message}", *map(str, self.notes)])


class MemoptError(Exception):
    """The input or the request is at fault. `diagnostic` says where and why."""

    def __init__(
        self, message: str, location: Location | None = None, notes: tuple[Diagnostic, ...] = ()
    ) -> None:
        self.diagnostic = Diagnostic("error", message, location, notes)
        super().__init__(str(self.diagnostic))
