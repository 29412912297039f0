"""Index values in the forms that the affine dialect accepts."""

from mlir_memopt.analysis.scalars import Scalars
from mlir_memopt.bindings import Handle
from mlir_memopt.model.records import Op, Value
from mlir_memopt.model.sizes import Polynomial, Size, Symbol, symbols_of, terms_of, variable
from mlir_memopt.rewriting.builder import Builder
from mlir_memopt.rewriting.editor import Editor

_DIVISIONS = {"arith.divui": "floordiv", "arith.remui": "mod"}


def symbol_builder(editor: Editor, size: Size, user: Op) -> Builder:
    """A builder as far out as `size` is known. What a loop computes is no valid affine symbol."""
    values = editor.snapshot.values
    owners = {editor.function.op, *(values[s.value_id].home.parent for s in symbols_of(size))}
    before = user
    while before.block.parent not in owners:
        before = before.block.parent
    return Builder(editor, before, user)


class NotAffine(Exception):
    """A size depends on a value that is neither an affine dimension nor a symbol."""


class AffineInputs:
    """Spells sizes as affine expressions for an op at `user`, and gathers their operands."""

    def __init__(self, editor: Editor, scalars: Scalars, user: Op) -> None:
        self._editor, self._scalars, self._user = editor, scalars, user
        self._dimensions: dict[Value, str] = {}
        self._symbols: dict[Size, str] = {}

    @property
    def signature(self) -> str:
        return f"({', '.join(self._dimensions.values())})[{', '.join(self._symbols.values())}]"

    def operands(self) -> list[Value]:
        editor, user = self._editor, self._user
        symbols = [symbol_builder(editor, size, user).index(size) for size in self._symbols]
        return [*self._dimensions, *symbols]

    def map(self, results: list[str]) -> Handle:
        text = f"affine_map<{self.signature} -> ({', '.join(results)})>"
        return self._editor.ir.Attribute.parse(text)

    def set(self, not_negative: list[str]) -> Handle:
        constraints = ", ".join(f"{each} >= 0" for each in not_negative)
        return self._editor.ir.Attribute.parse(f"affine_set<{self.signature} : ({constraints})>")

    def spell(self, size: Size) -> str:
        terms = []
        for monomial, factor in terms_of(size).items():
            if not monomial:
                terms.append(str(factor))
            elif all(map(self._is_top_level, monomial)):
                name = self._symbols.setdefault(Polynomial({monomial: 1}), f"s{len(self._symbols)}")
                terms.append(f"{name} * {factor}")
            elif len(monomial) == 1:
                terms.append(f"{self._spell_inner(self._value(monomial[0]))} * {factor}")
            else:
                raise NotAffine
        return " + ".join(terms) or "0"

    def spell_minimum(self, size: Size) -> list[str]:
        """Expressions of which `size` is the least, as the length of a last slice is."""
        for monomial, factor in terms_of(size).items():
            if len(monomial) != 1 or self._is_top_level(monomial[0]):
                continue
            op = self._value(monomial[0]).op
            if op and op.name == ("arith.minsi" if factor > 0 else "arith.maxsi"):
                rest = size - variable(monomial[0]) * factor
                choices = (rest + self._scalars.value(each) * factor for each in op.operands)
                return [each for choice in choices for each in self.spell_minimum(choice)]
        return [self.spell(size)]

    def _value(self, symbol: Symbol) -> Value:
        return self._editor.snapshot.values[symbol.value_id]

    def _is_top_level(self, symbol: Symbol) -> bool:
        return self._value(symbol).home.parent is self._editor.function.op

    def _spell_inner(self, value: Value) -> str:
        """An unsigned division agrees with the affine one, since no index is 2^63 or more."""
        op, loop = value.op, value.home.parent
        if op and op.name in _DIVISIONS:
            left, right = map(self._scalars.value, op.operands)
            if isinstance(right, int) and right > 0:
                return f"(({self.spell(left)}) {_DIVISIONS[op.name]} {right})"
        is_variable = loop.name == "affine.parallel" or (loop.name, value.index) == (
            "affine.for",
            0,
        )
        if op or not is_variable:
            raise NotAffine
        return self._dimensions.setdefault(value, f"d{len(self._dimensions)}")
