"""The text of the source files that locations name."""

import ast
from contextlib import suppress
from pathlib import Path
from warnings import catch_warnings

from mlir_memopt.diagnostics import Frame

_LARGEST_SOURCE = 16 * 2**20


class Sources:
    """Reads each file once. One that is missing or huge has no lines."""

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


def _name_lines(node: ast.AST, prefix: str, names: dict[int, str]) -> None:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            lines = range(child.lineno, (child.end_lineno or child.lineno) + 1)
            names.update(dict.fromkeys(lines, prefix + child.name))
            _name_lines(child, f"{prefix}{child.name}.", names)
        elif isinstance(child, ast.stmt):
            _name_lines(child, prefix, names)
