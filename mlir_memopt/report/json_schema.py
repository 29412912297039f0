"""The type of each key of a JSON report, so that a damaged file is refused as it is read.

A schema is a Python type, a literal string, a set of alternatives, `[schema]` for a list, a tuple
for a list of fixed length, `{key: schema}` for an object, or `{str: schema}` for any keys.
"""

from types import NoneType
from typing import Any, get_args

from mlir_memopt.report.figures import BufferKind

_LARGEST_NUMBER = 2**1000
"""Anything larger would overflow a `float` when it is printed."""
_NUMBER_OR_NULL = {int, NoneType}
_TEXT_OR_NULL = {str, NoneType}


def _amounts(*keys: str, unit: str = "Bytes") -> dict[str, Any]:
    parts = {unit: _NUMBER_OR_NULL, "Formula": _TEXT_OR_NULL, "Reason": _TEXT_OR_NULL}
    return {key + suffix: schema for key in keys for suffix, schema in parts.items()}


_BUFFER = {
    "kind": set(get_args(BufferKind)),
    **dict.fromkeys(("type", "space", "location"), str),
    **_amounts("size", "total", "atPeak"),
    **_amounts("count", unit=""),
    **dict.fromkeys(("first", "last", "arena", "alignment"), int),
    **dict.fromkeys(("lowerBoundBytes", "offset"), _NUMBER_OR_NULL),
    "reasons": [str],
    "isArena": bool,
}
_FUNCTION = {
    **dict.fromkeys(("name", "location"), str),
    **dict.fromkeys(("isPublic", "peakIsExact", "peakNeedsShapes"), bool),
    **_amounts("peak", "peakRequested", "allocated", "stack", "workgroup"),
    **_amounts("lastUsePeak", "argument", "constant", "global"),
    **_amounts("allocations", unit=""),
    **dict.fromkeys(("peakPosition", "peakBoundBytes", "registers"), _NUMBER_OR_NULL),
    **dict.fromkeys(("peakLocation", "registersLocation"), _TEXT_OR_NULL),
    "peakCaveats": [str],
    "spaces": [{"space": str, **_amounts("peak", "allocated", "stack")}],
    "memoryUsagePerLoc": {str: _NUMBER_OR_NULL},
    "buffersPerLoc": {str: [int]},
    "positionsPerLoc": {str: [int]},
    "formulaPerLoc": {str: str},
    "reasonPerLoc": {str: _TEXT_OR_NULL},
    "registersPerLoc": {str: int},
    "buffers": [_BUFFER],
    "unknownOps": [{"op": str, "location": str, **_amounts("blocked"), "buffers": int}],
    "opCount": int,
    "timeline": [(int, int)],
}
REPORT = {
    "functions": [_FUNCTION],
    "functionsBefore": [_FUNCTION],
    "frames": {str: [(str, int, int, _TEXT_OR_NULL)]},
}


def check_types(value: Any, schema: Any, key: str = "the file") -> Any:
    """Return `value`, or raise `TypeError`. Unknown keys pass, since later releases add some."""
    match schema, value:
        case dict(), dict():
            for name, item in value.items():
                if inner := schema.get(name) or schema.get(str):
                    check_types(item, inner, f"'{name}'" if name in schema else key)
        case list([inner]), list():
            for item in value:
                check_types(item, inner, key)
        case tuple(), list() if len(value) >= len(schema):
            for item, inner in zip(value, schema, strict=False):
                check_types(item, inner, key)
        case _ if not _is_one_of(value, schema if isinstance(schema, set) else [schema]):
            raise TypeError(f"{key} has a value of the wrong type")
    return value


def _is_one_of(value: Any, choices: Any) -> bool:
    if isinstance(value, int) and abs(value) > _LARGEST_NUMBER:
        return False
    return type(value) in choices or (isinstance(value, str) and value in choices)
