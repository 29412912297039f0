"""Names read from their printed form, since the bindings abort on one that is not UTF-8."""

import re

from mlir_memopt.bindings import Handle

_ESCAPE = re.compile(rb"\\([0-9A-F]{2}|\\)")


def leaf_name(reference: Handle) -> str:
    """The symbol that `@f` or `@module::@f` ends in."""
    printed = str(reference)
    return unescape(printed.split('"')[-2]) if printed[-1] == '"' else printed.rpartition("@")[2]


def unescape(printed: str) -> str:
    """The text of a string literal, given without its quotes."""
    raw = _ESCAPE.sub(
        lambda escape: escape[1] if escape[1] == b"\\" else bytes.fromhex(escape[1].decode()),
        printed.encode(),
    )
    return raw.decode(errors="backslashreplace")
