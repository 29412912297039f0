"""How large and how deeply nested an input may be."""

import re
from mmap import mmap

from mlir_memopt.diagnostics import Frame, Location, MemoptError
from mlir_memopt.units import format_bytes

MAX_INPUT_BYTES = 4 * 2**30
MAX_NESTING = 16_384

# One match runs to the next bracket that changes the depth. Passing over the two innermost levels
# inside the regex engine leaves few matches, and nothing is copied out of the file.
_OPEN, _CLOSE = r"[(\[{<]", r"[)\]}>]"
_STRING = r'"[^"]*+(?:(?<=[^\\]\\)"[^"]*+)*+"?'
_NO_BRACKET = rf'[^][(){{}}<>"/]++|{_STRING}|//[^\n]*+|/|(?<=-)>|(?<= )>=|<='
_ONE_LEVEL = rf"{_NO_BRACKET}|{_OPEN}(?:{_NO_BRACKET})*+{_CLOSE}"
_TWO_LEVELS = rf"{_NO_BRACKET}|{_OPEN}(?:{_ONE_LEVEL})*+{_CLOSE}"
_NEXT_BRACKET = rf"(?:{_TWO_LEVELS})*+(?:({_OPEN})|({_CLOSE})|\Z)".encode()
_OPENING, _CLOSING = 1, 2


def check_size(name: str, size: int) -> None:
    if size > MAX_INPUT_BYTES:
        raise MemoptError(
            f"'{name}' is over the limit of {format_bytes(MAX_INPUT_BYTES)}; "
            "pass the weights as arguments, or elide them"
        )


def check_nesting(name: str, text: mmap | bytes) -> None:
    """Refuse text on which the recursive parser would take too long or run out of stack."""
    if len(text) <= MAX_NESTING:
        return
    depth = 0
    for match in re.finditer(_NEXT_BRACKET, text):
        if match.lastindex == _CLOSING:
            depth = max(depth - 1, 0)
        elif match.lastindex == _OPENING:
            depth += 1
            if depth > MAX_NESTING:
                frame = _frame_at(name, text, match.start(_OPENING))
                message = f"brackets are nested more than {MAX_NESTING} deep"
                raise MemoptError(message, Location(str(frame), (frame,)))


def _frame_at(name: str, text: mmap | bytes, offset: int) -> Frame:
    line = 1 + sum(1 for _ in re.compile(b"\n").finditer(text, 0, offset))
    return Frame(name, line, offset - text.rfind(b"\n", 0, offset))
