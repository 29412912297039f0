"""Lets users say what the ops of their own dialects do to memory."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path

from mlir_memopt.diagnostics import MemoptError
from mlir_memopt.model import semantics
from mlir_memopt.model.semantics import Kind, Semantics

_OPERAND_LISTS = {
    "reads": semantics.READ,
    "writes": semantics.WRITE,
    "overwrites": semantics.OVERWRITE,
    "frees": semantics.FREE,
    "inspects": semantics.SHAPE,
}


def declare_op(
    name: str,
    *,
    reads: Sequence[int] = (),
    writes: Sequence[int] = (),
    overwrites: Sequence[int] = (),
    frees: Sequence[int] = (),
    inspects: Sequence[int] = (),
    aliases: Mapping[int, Sequence[int]] | None = None,
    side_effects: bool = False,
) -> None:
    """Declare, for this process, how an op uses its memref operands, by operand number.

    `writes` may change any element and `overwrites` sets every one. `inspects` only looks at
    sizes. `aliases` maps a result to the operands that it may be a view of. `side_effects` means
    input, output or use of memory that is no operand. A memref operand that is listed nowhere
    is still taken to escape.
    """
    aliased = {result: tuple(operands) for result, operands in (aliases or {}).items()}
    uses = {operand: semantics.SHAPE for operands in aliased.values() for operand in operands}
    lists = (reads, writes, overwrites, frees, inspects)
    for operands, use in zip(lists, _OPERAND_LISTS.values(), strict=True):
        for operand in operands:
            uses[operand] = uses.get(operand, 0) | use
    if not all(type(number) is int and number >= 0 for number in [*uses, *aliased]):
        raise MemoptError(f"'{name}': operands and results are numbered 0, 1, 2 and so on")
    semantics.TABLE[name] = Semantics(Kind.ACCESS, semantics.ANYTHING, uses, aliased, side_effects)


def load_declarations(path: Path) -> None:
    """Declare the ops in a TOML file: a table per op, with the keywords of `declare_op`."""
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise MemoptError(f"cannot read op semantics from '{path}': {error}") from None
    kinds = dict.fromkeys(_OPERAND_LISTS, list) | {"aliases": dict, "side_effects": bool}
    for name, table in tables.items():
        if "." not in name or not isinstance(table, dict):
            raise MemoptError(f'{path}: name each op in full and in quotes, as ["dialect.op"]')
        for key, value in table.items():
            if key not in kinds:
                raise MemoptError(f"{path}: '{name}' has '{key}'; the keys are {', '.join(kinds)}")
            if not isinstance(value, kinds[key]):
                raise MemoptError(f"{path}: '{key}' of '{name}' must be a {kinds[key].__name__}")
        try:
            aliases = {int(result): list(of) for result, of in table.pop("aliases", {}).items()}
            declare_op(name, aliases=aliases, **table)
        except (TypeError, ValueError, MemoptError):
            raise MemoptError(
                f"{path}: '{name}' must give operands and results by number, "
                "as in reads = [0, 1] or aliases = { 0 = [1] }"
            ) from None
