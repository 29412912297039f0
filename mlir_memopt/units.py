"""Byte counts as people write them."""

import re
from contextlib import suppress
from fractions import Fraction

from mlir_memopt.diagnostics import MemoptError

_BINARY = {"KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "TiB": 2**40}
_UNITS = {"": 1, "B": 1, "kB": 10**3, "MB": 10**6, "GB": 10**9, "TB": 10**12, **_BINARY}
_FACTORS = {unit.lower(): factor for unit, factor in _UNITS.items()}


def parse_bytes(text: str) -> int:
    """Read `4096`, `4MiB` or `1.5 GB`."""
    match = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*([a-z]*)\s*", text.lower())
    if not match or match[2] not in _FACTORS:
        raise MemoptError(f"'{text}' is not a size; write for example 4096, 512KiB, 4MiB or 2GB")
    return int(Fraction(match[1]) * _FACTORS[match[2]])


def parse_percent(text: str) -> float:
    """Read `10`, `2.5` or `inf`."""
    with suppress(ValueError):
        if float(text) >= 0:  # False for NaN too.
            return float(text)
    raise MemoptError(f"'{text}' is not a number in the range from 0 to inf")


def format_bytes(count: int) -> str:
    """Write `512 B` or `4.00 MiB`."""
    for unit, factor in reversed(_BINARY.items()):
        if abs(count) >= factor:
            return f"{count / factor:.2f} {unit}"
    return f"{count} B"
