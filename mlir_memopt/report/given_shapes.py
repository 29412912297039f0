"""The argument shapes that a user gives, as values for a function's symbols."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from mlir_memopt.analysis.program import Program
from mlir_memopt.diagnostics import MemoptError
from mlir_memopt.model.locations import read_location
from mlir_memopt.model.records import Function, Value
from mlir_memopt.model.sizes import Symbol

Shape = int | Sequence[int]
"""The sizes of a memref or tensor, or the value of an integer."""


@dataclass(frozen=True)
class Shapes:
    by_position: Mapping[int, Shape] = field(default_factory=dict)
    others: int | None = None
    """Every other dynamic size and integer argument, flags aside."""
    functions: Sequence[str] = ()
    """The functions that are meant. By default, the public ones and those that nothing calls."""

    def resolve(self, program: Program) -> dict[Function, dict[Symbol, int]]:
        """A shape goes to each function that it fits. One that fits none is an error."""
        entries = [function for function in program.functions if self._means(function, program)]
        given = {function: self._defaults(function) for function in entries}
        for position, shape in self.by_position.items():
            misfits = []
            for function in entries:
                try:
                    given[function] |= _bind(function, position, shape)
                except MemoptError as misfit:
                    misfits.append(misfit)
            if misfits and len(misfits) == len(entries):
                raise misfits[-1]
        return given

    def _means(self, function: Function, program: Program) -> bool:
        if self.functions:
            return function.name in self.functions
        return function.is_public or function not in program.callers

    def _defaults(self, function: Function) -> dict[Symbol, int]:
        return {} if self.others is None else dict.fromkeys(open_symbols(function), self.others)


def open_symbols(function: Function) -> list[Symbol]:
    """The dynamic sizes of the arguments, and the integer arguments other than `i1`."""
    symbols = []
    for argument in function.arguments:
        if argument.memref:
            sizes = enumerate(argument.type.shape or ())
            symbols += [Symbol(argument.id, "size", d) for d, size in sizes if size is None]
        elif _is_integer(argument) and str(argument.handle.type) != "i1":
            symbols.append(Symbol(argument.id))
    return symbols


def _bind(function: Function, position: int, shape: Shape) -> dict[Symbol, int]:
    def misfit(problem: str) -> MemoptError:
        return MemoptError(problem, read_location(function.op.handle.location))

    if position not in range(len(function.arguments)):
        raise misfit(f"@{function.name} has no argument {position!r}; they are numbered from 0")
    argument = function.arguments[position]
    sizes = [int(size) for size in shape] if isinstance(shape, Sequence) else [int(shape)]
    if _is_integer(argument) and len(sizes) == 1:
        return {Symbol(argument.id): sizes[0]}
    declared = argument.memref.shape if argument.memref else None
    if declared is not None and len(declared) == len(sizes):
        pairs = list(zip(declared, sizes, strict=True))
        if all(size >= 0 and fixed in (None, size) for fixed, size in pairs):
            return {Symbol(argument.id, "size", d): size for d, size in enumerate(sizes)}
    spelled = "x".join(map(str, sizes))
    kind = argument.handle.type
    raise misfit(f"argument {position} of @{function.name} is {kind}, which {spelled} does not fit")


def _is_integer(value: Value) -> bool:
    kind = str(value.handle.type)
    return kind == "index" or (kind.startswith("i") and kind[1:].isdecimal())
