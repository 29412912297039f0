"""`--verify-diagnostics`: diagnostics against the `expected-*` comments of the source."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass
from mmap import mmap
from warnings import catch_warnings

from mlir_memopt.cli.source import Source
from mlir_memopt.diagnostics import Diagnostic, Frame, Location, MemoptError

_EXPECTATION = re.compile(
    r"expected-(?P<severity>error|note|remark|warning)(?P<is_regex>-re)? *"
    r"(?:@(?P<place>[+-]\d+|above|below|unknown))? *\{\{(?P<text>.*)\}\}\s*$"
)
# mlir-opt turns this note off when it verifies; the bindings have no such switch.
_OP_NOTE = "see current operation: "
_POSIX_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r"\s",
    "upper": "A-Z",
    "xdigit": "0-9a-fA-F",
}


@dataclass
class _Expectation:
    severity: str
    text: str
    pattern: re.Pattern[str]
    written_at: Location
    is_met: bool = False


class Expectations:
    """Give each diagnostic to `match`, then ask for the `failures`."""

    def __init__(self, source: Source, only_expected: bool) -> None:
        self._file = source.name
        self._only_expected = only_expected
        self._unexpected: list[Diagnostic] = []
        self._by_line: dict[int | None, list[_Expectation]] = defaultdict(list)
        if not source.is_bytecode:
            self._read(source)

    def match(self, diagnostic: Diagnostic) -> None:
        self._match_one(diagnostic)
        for note in diagnostic.notes:
            # A note without a place is advice of ours, which mlir-opt would not give.
            if note.location and not note.message.startswith(_OP_NOTE):
                self._match_one(note)

    def failures(self) -> Iterator[Diagnostic]:
        yield from self._unexpected
        for expectations in self._by_line.values():
            for each in expectations:
                if not each.is_met:
                    message = f'expected {each.severity} "{each.text}" was not produced'
                    yield Diagnostic("error", message, each.written_at)

    def _match_one(self, diagnostic: Diagnostic) -> None:
        frames = diagnostic.location.frames if diagnostic.location else ()
        candidates = []
        if not frames or frames[0].file == self._file:
            candidates = self._by_line.get(frames[0].line if frames else None, [])
        worded = [each for each in candidates if each.pattern.search(diagnostic.message)]
        fitting = [each for each in worded if each.severity == diagnostic.severity]
        if fitting:
            next((each for each in fitting if not each.is_met), fitting[0]).is_met = True
        elif not self._only_expected:
            message = f"unexpected {diagnostic.severity}: {diagnostic.message}"
            if worded:
                message += f" (expected as {worded[0].severity})"
            self._unexpected.append(Diagnostic("error", message, diagnostic.location))

    def _read(self, source: Source) -> None:
        with source.mapped() as text:
            found = dict(_lines_with(b"expected-", text))
        matches = {line: m for line, text in found.items() if (m := _EXPECTATION.search(text))}
        for line, match in matches.items():
            frame = Frame(self._file, line, len(match.string[: match.start()].encode()) + 1)
            place = Location(str(frame), (frame,))
            pattern = _pattern(match["text"], bool(match["is_regex"]), place)
            expectation = _Expectation(match["severity"], match["text"], pattern, place)
            self._by_line[_target(line, match["place"], matches)].append(expectation)


def _lines_with(word: bytes, text: mmap | bytes) -> Iterator[tuple[int, str]]:
    """Numbered lines that hold `word`. The others, which may hold weights, are not copied."""
    start, number = 0, 1
    while start < len(text):
        end = text.find(b"\n", start)
        end = len(text) if end < 0 else end
        if text.find(word, start, end) >= 0:
            yield number, text[start:end].decode(errors="replace")
        start, number = end + 1, number + 1


def _target(line: int, place: str | None, expectation_lines: Container[int]) -> int | None:
    if place == "unknown":
        return None
    if place not in ("above", "below"):
        return line + int(place or 0)
    while line in expectation_lines:
        line += 1 if place == "below" else -1
    return line


def _pattern(text: str, is_regex: bool, place: Location) -> re.Pattern[str]:
    """With `-re`, what stands in double braces is a regular expression, and the rest is literal."""
    parts = re.split(r"\{\{(.*?)\}\}", text) if is_regex else [text]
    pieces = (
        f"(?:{_without_posix_classes(part)})" if index % 2 else re.escape(part)
        for index, part in enumerate(parts)
    )
    try:
        with catch_warnings(action="ignore"):  # Python warns of `[[a]`, which is valid in POSIX.
            return re.compile("".join(pieces))
    except re.error as error:
        raise MemoptError(f"invalid regular expression: {error.msg}", place) from None


def _without_posix_classes(expression: str) -> str:
    """mlir-opt knows `[[:digit:]]`; Python does not."""
    return re.sub(r"\[:(\w+):\]", lambda name: _POSIX_CLASSES.get(name[1], name[0]), expression)
