"""MLIR's pipeline syntax: `builtin.module(a, func.func(b{option=1}))`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NoReturn, TypeAlias

from mlir_memopt.diagnostics import MemoptError

_NAME = re.compile(r"\s*([^\s,(){}]*)\s*")
_SPACE = re.compile(r"\s*")
_PIECE = re.compile(r""""[^"]*"|'[^']*'|.""", re.DOTALL)
_MAX_DEPTH = 100


@dataclass(frozen=True)
class Invocation:
    """A pass by name, with its options still as text."""

    name: str
    options: str = ""

    def __str__(self) -> str:
        return f"{self.name}{{{self.options}}}" if self.options else self.name


@dataclass(frozen=True)
class Nest:
    """Elements that run on each op called `anchor`."""

    anchor: str
    elements: tuple["Element", ...]


Element: TypeAlias = Invocation | Nest


def parse_pipeline(text: str) -> tuple[Element, ...]:
    parser = _Parser(text)
    elements = parser.elements(depth=0)
    if parser.position < len(text):
        parser.fail("expected ','")
    return elements


def parse_flag(flag: str) -> Invocation:
    """Read `name` or `name=options`, a pass as a command line gives it."""
    name, _, options = flag.partition("=")
    return Invocation(name, options)


def split_options(text: str) -> Iterator[tuple[str, str | None]]:
    """Read `a=1 b c="x y"` as keys and values. Quotes and braces keep a value together."""
    words = [""]
    for _, piece, depth in _pieces(text, 0):
        if piece.isspace() and depth == 0:
            words.append("")
        else:
            words[-1] += piece
    for word in filter(None, words):
        key, equals, value = word.partition("=")
        is_wrapped = len(value) > 1 and value[0] + value[-1] in ('""', "''", "{}")
        yield key, (value[1:-1] if is_wrapped else value) if equals else None


def _pieces(text: str, start: int) -> Iterator[tuple[int, str, int]]:
    """Each character or quoted string, with its offset and the number of braces open after it."""
    depth = 0
    for match in _PIECE.finditer(text, start):
        depth += (match[0] == "{") - (match[0] == "}")
        yield match.start(), match[0], depth


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0

    def elements(self, depth: int) -> tuple[Element, ...]:
        if depth > _MAX_DEPTH:
            self.fail(f"more than {_MAX_DEPTH} levels of nesting")
        self._read(_SPACE)
        if self.position == len(self.text) or self._at(")"):
            return ()
        elements = [self._element(depth)]
        while self._accept(","):
            elements.append(self._element(depth))
        return tuple(elements)

    def fail(self, problem: str) -> NoReturn:
        read = self.text[: self.position].strip()[-40:]
        place = f"after '{read}'" if read else "at its start"
        raise MemoptError(f"invalid pass pipeline: {problem} {place}")

    def _element(self, depth: int) -> Element:
        name = self._read(_NAME)
        if not name:
            self.fail("expected the name of a pass")
        if not self._accept("("):
            return Invocation(name, self._options() if self._at("{") else "")
        group = Nest(name, self.elements(depth + 1))
        if not self._accept(")"):
            self.fail("expected ',' or ')'")
        return group

    def _options(self) -> str:
        start = self.position
        ends = (offset for offset, _, depth in _pieces(self.text, start) if depth == 0)
        end = self.position = next(ends, len(self.text))
        if not self._accept("}"):
            self.fail("expected '}'")
        return self.text[start + 1 : end]

    def _at(self, token: str) -> bool:
        return self.text.startswith(token, self.position)

    def _accept(self, token: str) -> bool:
        if not self._at(token):
            return False
        self.position += len(token)
        self._read(_SPACE)
        return True

    def _read(self, pattern: re.Pattern[str]) -> str:
        match = pattern.match(self.text, self.position)
        assert match, "the patterns match the empty string"
        self.position = match.end()
        return match[0].strip()
