"""Locations as people think of them: their own line, file, function or call stack."""

import ast
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal, NamedTuple
from warnings import catch_warnings

from mlir_memopt.diagnostics import Frame, Location
from mlir_memopt.model.locations import distance_from_user

Grouping = Literal["line", "file", "function", "stack"]

_LARGEST_SOURCE = 16 * 2**20


class Place(NamedTuple):
    label: str
    frame: Frame | None = None
    """The line that it stands for, if it is one."""


class Sources:
    """The files that locations name, where they are at hand."""

    def __init__(self) -> None:
        self._lines: dict[str, list[str]] = {}
        self._definitions: dict[str, dict[int, str]] = {}

    def line(self, frame: Frame) -> str | None:
        lines = self._lines_of(frame.file)
        return lines[frame.line - 1].strip() if 0 < frame.line <= len(lines) else None

    def definition_around(self, frame: Frame) -> str | None:
        """The Python function that holds a line, as in `Block.forward`."""
        if frame.file not in self._definitions:
            names = self._definitions[frame.file] = {}
            if frame.file.endswith(".py"):
                with suppress(SyntaxError, ValueError), catch_warnings(action="ignore"):
                    _name_lines(ast.parse("\n".join(self._lines_of(frame.file))), "", names)
        return self._definitions[frame.file].get(frame.line)

    def _lines_of(self, name: str) -> list[str]:
        if name not in self._lines:
            self._lines[name] = []
            with suppress(OSError, ValueError):  # Locations name files of other machines too.
                path = Path(name)
                if path.is_file() and path.stat().st_size <= _LARGEST_SOURCE:
                    self._lines[name] = path.read_text("utf-8-sig", "replace").split("\n")
        return self._lines[name]


class Places:
    """`libraries` are glob patterns for further files that are not the user's own."""

    def __init__(self, grouping: Grouping = "line", libraries: Sequence[str] = ()) -> None:
        self.grouping = grouping
        self.sources = Sources()
        self._libraries = libraries
        self._distances: dict[str, int] = {}

    def own_frame(self, location: Location) -> Frame | None:
        """The innermost of the frames that are nearest to being the user's own."""
        return min(location.frames, key=lambda frame: self._distance(frame.file), default=None)

    def line_of(self, location: Location) -> Place:
        frame = self.own_frame(location)
        return Place(_line(frame), frame) if frame else Place(_without_frames(location))

    def of(self, location: Location, function: str) -> Place:
        frame = self.own_frame(location)
        if frame is None or self.grouping == "line":
            return self.line_of(location)
        if self.grouping == "file":
            return Place(frame.file)
        if self.grouping == "stack":
            return Place(" < ".join(map(_line, location.frames)), frame)
        name = self.sources.definition_around(frame) or frame.name or f"@{function}"
        return Place(f"{frame.file}: {name}")

    def _distance(self, file: str) -> int:
        if file not in self._distances:
            is_library = any(fnmatchcase(file, pattern) for pattern in self._libraries)
            self._distances[file] = max(distance_from_user(file), int(is_library))
        return self._distances[file]


def _line(frame: Frame) -> str:
    return f"{frame.file}:{frame.line}"


def _without_frames(location: Location) -> str:
    if location.text == "loc(unknown)":
        return "(no location)"
    return location.text.removeprefix("loc(").removesuffix(")").strip('"')


def _name_lines(node: ast.AST, prefix: str, names: dict[int, str]) -> None:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            lines = range(child.lineno, (child.end_lineno or child.lineno) + 1)
            names.update(dict.fromkeys(lines, prefix + child.name))
            _name_lines(child, f"{prefix}{child.name}.", names)
        elif isinstance(child, ast.stmt):
            _name_lines(child, prefix, names)
