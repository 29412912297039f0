"""Scalar ops on intervals: exact, to the bit, on single numbers, and safe on wider ranges."""

import math
import operator
import struct
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import product
from typing import Any, NamedTuple, TypeAlias

from mlir_memopt.bindings import Handle

Interval: TypeAlias = tuple[Any, Any]
"""The lowest and the highest value, both included. Integers are signed, but an `i1` is 0 or 1."""

_Function: TypeAlias = Callable[..., Any]


class ScalarType(NamedTuple):
    everything: Interval
    representable: Callable[[Any], Any]
    """The value that a computed number becomes. Raises `ArithmeticError` if that is in doubt."""


def _integers(bits: int, certain_bits: int) -> ScalarType:
    low, high = (0, 1) if bits == 1 else (-(1 << certain_bits - 1), (1 << certain_bits - 1) - 1)

    def representable(number: Any) -> int:
        if not low <= number <= high:  # It wraps around, or is poison.
            raise OverflowError
        return int(number)

    return ScalarType(
        (0, 1) if bits == 1 else (-(1 << bits - 1), (1 << bits - 1) - 1), representable
    )


def _floats(code: str) -> ScalarType:
    def representable(number: Any) -> float:
        # Rounding twice, to f64 and then to f32, is exact for +, -, * and /. Tiny numbers may be
        # flushed to zero by the target, and huge integers would be rounded twice.
        if number and not 2.0**-126 <= abs(number) <= 2.0**53:
            raise OverflowError
        return float(struct.unpack(code, struct.pack(code, number))[0])

    return ScalarType((-math.inf, math.inf), representable)


INDEX = _integers(64, 32)
"""Its width depends on the target, so only what fits in 32 bits is certain not to wrap."""
BOOLEAN = _integers(1, 1)
_FLOATS = {"f32": _floats("f"), "f64": _floats("d")}


def scalar_type(ir: Any, handle: Handle) -> ScalarType | None:
    if isinstance(handle, ir.IndexType):
        return INDEX
    if isinstance(handle, ir.IntegerType):
        if not (handle.is_signless and 0 < handle.width <= 64):
            return None
        return BOOLEAN if handle.width == 1 else _integers(handle.width, handle.width)
    return _FLOATS.get(str(handle))


def _toward_zero(left: int, right: int) -> int:
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


def _same(number: Any) -> Any:
    return number


_MONOTONE: dict[str, _Function] = {
    "addi": operator.add,
    "subi": operator.sub,
    "muli": operator.mul,
    "divsi": _toward_zero,
    "floordivsi": operator.floordiv,
    "ceildivsi": lambda left, right: -(-left // right),
    "shli": lambda left, right: left << min(right, 64),
    "shrsi": operator.rshift,
    "minsi": min,
    "maxsi": max,
    "index_cast": _same,
    "extsi": _same,
    "trunci": _same,
}
"""Each only rises or only falls along each operand, so its extremes are at the corners."""
_POINTWISE: dict[str, _Function] = {
    "remsi": lambda left, right: left - right * _toward_zero(left, right),
    "mod": operator.mod,
    "absi": abs,
    "andi": operator.and_,
    "ori": operator.or_,
    "xori": operator.xor,
    "addf": operator.add,
    "subf": operator.sub,
    "mulf": operator.mul,
    "divf": operator.truediv,
    "negf": operator.neg,
    "absf": abs,
    "floor": math.floor,
    "ceil": math.ceil,
    "trunc": math.trunc,
    "roundeven": round,
    "minimumf": min,
    "maximumf": max,
    "minnumf": min,
    "maxnumf": max,
    "sitofp": _same,
    "fptosi": math.trunc,
    "extf": _same,
    "truncf": _same,
}
_AS_SIGNED = {
    "divui": "divsi",
    "ceildivui": "ceildivsi",
    "remui": "remsi",
    "shrui": "shrsi",
    "minui": "minsi",
    "maxui": "maxsi",
    "index_castui": "index_cast",
    "extui": "extsi",
    "uitofp": "sitofp",
    "fptoui": "fptosi",
    "ult": "slt",
    "ule": "sle",
    "ugt": "sgt",
    "uge": "sge",
}
"""Unsigned ops, and the signed ones that they agree with where no operand is negative."""
_ORDERINGS: dict[str, _Function] = {
    "slt": operator.lt,
    "sle": operator.le,
    "sgt": operator.gt,
    "sge": operator.ge,
}
_POINTWISE |= {"eq": operator.eq, "ne": operator.ne}
_MONOTONE |= _ORDERINGS

CMPI = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
"""By predicate, the name to give `apply`."""
CMPF = ("", *("eq", "sgt", "sge", "slt", "sle", "ne", "") * 2, "")
"""Ordered and unordered predicates differ only on NaNs, which no single number is."""
ON_BOOLEANS = ("select", "andi", "ori", "xori", "eq", "ne", "extui", "index_castui", "uitofp")
"""The ops that may take an `i1`. Signed ones would read its 1 as -1."""


def apply(name: str, operands: Sequence[Interval], result: ScalarType) -> Interval:
    """Bounds on an `arith` or `math` op, named without its dialect, or on affine `mod`."""
    with suppress(ArithmeticError, ValueError):
        if name == "select":
            (may_fail, may_hold), then, otherwise = operands
            return hull([then] * may_hold + [otherwise] * (not may_fail))
        if name in ("minsi", "maxsi"):  # They cannot wrap, so they may hand on any bound.
            lows, highs = zip(*operands, strict=True)
            return _MONOTONE[name](lows), _MONOTONE[name](highs)
        if name in _AS_SIGNED and all(low >= 0 for low, _ in operands):
            return apply(_AS_SIGNED[name], operands, result)
        if found := _bound(name, operands):
            return result.representable(found[0]), result.representable(found[1])
    return result.everything


def hull(intervals: Sequence[Interval]) -> Interval:
    return min(low for low, _ in intervals), max(high for _, high in intervals)


def _bound(name: str, operands: Sequence[Interval]) -> Interval | None:
    function = _MONOTONE.get(name) or _POINTWISE.get(name)
    if function and all(low == high for low, high in operands):
        number = function(*(low for low, _ in operands))
        return number, number
    if not all(isinstance(low, int) for low, _ in operands):  # Such a float may be a NaN.
        return None
    (low, high), (least, most) = operands[0], operands[-1]
    if name in _MONOTONE and not ("div" in name and least <= 0 <= most):
        corners = [_MONOTONE[name](*corner) for corner in product(*operands)]
        return min(corners), max(corners)
    if name == "absi":
        return max(low, -high, 0), max(-low, high)
    if name in ("remsi", "remui", "mod") and least > 0:
        if least == most and (low >= 0 or name == "mod") and low // most == high // most:
            return low % most, high % most
        return (1 - most if name == "remsi" and low < 0 else 0), most - 1
    if name in ("andi", "minui") and (low >= 0 or least >= 0):
        return 0, min(top for bottom, top in operands if bottom >= 0)
    return None
