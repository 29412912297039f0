"""Why a rewrite was not made."""

from dataclasses import dataclass
from enum import IntEnum

from mlir_memopt.model.records import Op


class Grounds(IntEnum):
    """Of several refusals for one buffer, the one with the highest grounds is its obstacle."""

    INAPPLICABLE = 0
    """The transform is for another pattern of ops."""
    UNPROFITABLE = 1
    """It is legal, but would not lower the peak, or would run slowly."""
    ILLEGAL = 2
    """There is no proof that the results would stay the same."""
    LIMITED = 3
    """It is legal and would help, but an option forbids it."""


@dataclass(eq=False)
class Refusal(Exception):
    """Return it, or raise it from deep inside a proof. Never compare its text."""

    reason: str
    """Completes "kept memref<...>: "."""
    op: Op | None = None
    """The op that is in the way."""
    grounds: Grounds = Grounds.ILLEGAL

    def __str__(self) -> str:
        return self.reason


def inapplicable(reason: str, op: Op | None = None) -> Refusal:
    return Refusal(reason, op, Grounds.INAPPLICABLE)


def unprofitable(reason: str, op: Op | None = None) -> Refusal:
    return Refusal(reason, op, Grounds.UNPROFITABLE)


def limited(reason: str, op: Op | None = None) -> Refusal:
    return Refusal(reason, op, Grounds.LIMITED)
