"""Lets users say what their own ops and external functions do to memory."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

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
_KEYS = (*_OPERAND_LISTS, "aliases", "allocates", "side_effects")


class DeclaredFunction(NamedTuple):
    semantics: Semantics
    allocates: tuple[int, ...]


_declared: set[str] = set()
_functions: dict[str, DeclaredFunction] = {}


def declare_op(
    name: str,
    *,
    reads: Sequence[int] = (),
    writes: Sequence[int] = (),
    overwrites: Sequence[int] = (),
    frees: Sequence[int] = (),
    inspects: Sequence[int] = (),
    aliases: Mapping[int, Sequence[int]] | None = None,
    allocates: Sequence[int] = (),
    side_effects: bool = False,
) -> None:
    """Declare, for this process, how an op uses its memref operands, by operand number.

    A name such as `@blur` stands for the calls to an external function. Only that can list the
    results that it `allocates`, which its caller then frees.

    `writes` may change any element and `overwrites` sets every one. `inspects` only looks at
    sizes. `aliases` maps a result to the operands that it may be a view of. `side_effects` means
    input, output or use of memory that is no operand. A memref operand that is listed nowhere
    is still taken to escape. Raises `MemoptError`.
    """
    is_function = name.startswith("@")
    if "." not in name and not is_function:
        raise MemoptError(
            f"'{name}' is not the full name of an op, such as 'dialect.op', or a '@function'"
        )
    if (made := _numbers(name, "allocates", allocates)) and not is_function:
        raise MemoptError(f"'{name}' is no '@function', so it cannot have 'allocates'")
    if name not in _declared and semantics.semantics_of(name) is not semantics.UNKNOWN:
        raise MemoptError(f"the meaning of '{name}' is built in, and cannot be declared")
    aliased = {
        result: _numbers(name, "aliases", operands) for result, operands in (aliases or {}).items()
    }
    _numbers(name, "aliases", list(aliased))
    uses = {operand: semantics.SHAPE for operands in aliased.values() for operand in operands}
    lists = (reads, writes, overwrites, frees, inspects)
    for operands, (key, use) in zip(lists, _OPERAND_LISTS.items(), strict=True):
        for operand in _numbers(name, key, operands):
            uses[operand] = uses.get(operand, 0) | use
    if both := aliased.keys() & made:
        raise MemoptError(f"result {min(both)} of '{name}' is in both 'aliases' and 'allocates'")
    meaning = Semantics(Kind.ACCESS, semantics.ANYTHING, uses, aliased, side_effects)
    if is_function:
        _functions[name[1:]] = DeclaredFunction(meaning, made)
    else:
        _declared.add(name)
        semantics.TABLE[name] = meaning


def declared_function(symbol: str) -> DeclaredFunction | None:
    return _functions.get(symbol)


def is_declared(name: str) -> bool:
    return name in _declared


def _numbers(name: str, key: str, given: object) -> tuple[int, ...]:
    if not isinstance(given, Sequence) or not all(type(n) is int and n >= 0 for n in given):
        raise MemoptError(f"'{key}' of '{name}' must list numbers from 0 up, not {given!r}")
    return tuple(given)


def load_declarations(path: Path) -> None:
    """Declare the ops in a TOML file: a table per op, with the keywords of `declare_op`."""
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise MemoptError(f"cannot read op semantics from '{path}': {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise MemoptError(f"{path}: not valid TOML: {error}") from None
    try:
        for name, table in tables.items():
            _declare_table(name, table)
    except MemoptError as error:
        raise MemoptError(f"{path}: {error.diagnostic.message}") from None


def _declare_table(name: str, table: Any) -> None:
    if not ("." in name or name.startswith("@")) or not isinstance(table, dict):
        raise MemoptError('name each op in full and in quotes, as ["dialect.op"] or ["@function"]')
    for key in table:
        if key not in _KEYS:
            raise MemoptError(f"'{name}' has '{key}'; the keys are {', '.join(_KEYS)}")
    if not isinstance(table.get("side_effects", False), bool):
        raise MemoptError(f"'side_effects' of '{name}' must be true or false")
    aliases = table.pop("aliases", {})
    if not isinstance(aliases, dict) or not all(map(str.isdecimal, aliases)):
        raise MemoptError(f"'aliases' of '{name}' must map results to operands, as {{ 0 = [1] }}")
    declare_op(name, aliases={int(result): of for result, of in aliases.items()}, **table)
