"""The `budget` option: `4MiB`, `lowest`, or a size for each memory space."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, TypeAlias

from mlir_memopt.diagnostics import MemoptError
from mlir_memopt.passes.function_pass import FunctionPass
from mlir_memopt.units import parse_bytes

LOWEST = "lowest"
DEFAULT_SPACE = "default"

Budget: TypeAlias = Mapping[str | None, int]
"""Bytes by the name of a memory space. None stands for the sum over all spaces."""


class Effort(NamedTuple):
    """One way to run the pipeline."""

    steps: tuple[FunctionPass, ...]
    arena_limits: tuple[tuple[str | None, int], ...] = ()
    """An arena may not take a memory space past these bytes, nor higher if it is past them."""


def read_budget(text: int | str) -> Budget:
    """Read `4MiB` or `default:4MiB,1:64KiB`. `lowest` sets no limit."""
    budget: dict[str | None, int] = {}
    for entry in () if text == LOWEST else str(text).split(","):
        name, colon, size = entry.rpartition(":")
        space = space_name(name) if colon else None
        if space in budget:
            raise MemoptError(f"'{text}' gives two sizes for the same memory; use no ',' in a size")
        try:
            budget[space] = parse_bytes(size)
        except MemoptError as error:
            advice = f"; a budget may also be {LOWEST}, or as in {DEFAULT_SPACE}:4MiB,1:64KiB"
            raise MemoptError(error.diagnostic.message + advice) from None
    return budget


def checked_budget(text: str) -> str:
    read_budget(text)
    return text


def spell_budget(budget: int | str | Mapping[int | str, int | str]) -> str:
    """As the value of an option in pipeline text."""
    if isinstance(budget, Mapping):
        budget = ",".join(f"{space}:{size}" for space, size in budget.items())
    entries = read_budget(budget).items()
    spelled = ",".join(str(n) if space is None else f"{space}:{n}" for space, n in entries)
    return f"'{spelled or LOWEST}'"


def spaces_named(name: str | None, spaces: Iterable[str]) -> list[str | None]:
    """Those of `spaces` that a name in a budget stands for."""
    return [None] if name is None else [space for space in spaces if space_name(space) == name]


def space_name(space: str) -> str:
    """A space as MLIR prints it, without its type or quotes: `1 : i32` is `1`."""
    return space.partition(" : ")[0].strip(' "') or DEFAULT_SPACE
