"""The range of each symbol, from the op that defines it or from `memopt.max_shape`."""

from collections.abc import Callable, Iterable
from functools import cache
from sys import maxsize

from mlir_memopt.analysis.loops import bounds_of
from mlir_memopt.analysis.scalars import Definition, Scalars
from mlir_memopt.model.ranges import Bound, Range, Ranges
from mlir_memopt.model.records import Value
from mlir_memopt.model.semantics import Kind
from mlir_memopt.model.sizes import Hinted, Size, Symbol, envelope, estimate, symbols_of, variable
from mlir_memopt.model.snapshot import Snapshot

_MOST_BOUNDS = 4
_MOST_NESTING = 4
"""Deeper invented maxima have no upper bound, which would name every size in the function."""


class SymbolRanges(Ranges):
    """What holds wherever a symbol is defined. Branch conditions and assertions are not used."""

    def __init__(self, snapshot: Snapshot, scalars: Scalars) -> None:
        super().__init__(self._range_of, self._position)
        self._values, self._scalars = snapshot.values, scalars
        self._invented: dict[tuple[str, frozenset[Size], bool], Size] = {}
        self._definitions: dict[Symbol, Definition] = {}
        self._nesting: dict[Symbol, int] = {}
        self._cases: dict[Symbol, list[Size]] = {}
        self._is_at_most = cache(self.at_most)

    def definition(self, symbol: Symbol) -> Definition | None:
        if symbol.field == "invented":
            return self._definitions[symbol]
        op = self._values[symbol.value_id].op if symbol.field == "scalar" else None
        return self._scalars.definition(op) if op else None

    def is_as_if_signed(self, definition: Definition) -> bool:
        return definition.is_signed or all(self.at_most(0, size) for size in definition.operands)

    def invent(self, definition: Definition, cases: list[Size] | None = None) -> Size:
        """A symbol for a minimum or a maximum. It is always one of `cases`, if given."""
        key = definition.function, frozenset(definition.operands), cases is None
        if key not in self._invented:
            symbol = Hinted.of(Symbol(-len(self._invented) - 1, "invented"), definition.typical)
            self._invented[key], self._definitions[symbol] = variable(symbol), definition
            inner = (self._nesting.get(s, 0) for n in definition.operands for s in symbols_of(n))
            self._nesting[symbol] = 1 + max(inner, default=0)
            if cases or definition.function == "max":
                self._cases[symbol] = cases or definition.operands
        return self._invented[key]

    def cases(self, symbol: Symbol) -> list[Size]:
        return self._cases.get(symbol, [])

    def least_bound(self, size: Size, keeps: Callable[[Symbol], bool] | None = None) -> Size | None:
        """As `highest`, but the minimum of several bounds, not just the first."""
        bounds: dict[Size, None] = {}

        def is_enough(bound: Size) -> bool:
            bounds[bound] = None
            return len(bounds) == _MOST_BOUNDS

        self.highest(size, keeps, is_enough)
        return self.least_of([*bounds]) if bounds else None

    def least_of(self, sizes: list[Size]) -> Size:
        lowest = [-size for size in self.highest_of([-size for size in sizes])]
        return self.invent(Definition("min", lowest)) if lowest[1:] else lowest[0]

    def highest_of(self, sizes: Iterable[Size]) -> list[Size]:
        """Without those that are proved never to be the only highest."""
        kept: list[Size] = []
        for size in sorted(dict.fromkeys(sizes), key=estimate, reverse=True):
            if not any(self._is_at_most(size, other) for other in kept):
                kept.append(size)
        return kept

    def _position(self, symbol: Symbol) -> int:
        if symbol.field == "invented":
            return maxsize // 2 - symbol.value_id
        return self._values[symbol.value_id].position if symbol.value_id >= 0 else -1

    def _range_of(self, symbol: Symbol) -> Range:
        if symbol.field == "invented":
            invented = self._definitions[symbol]
            if self._nesting[symbol] > _MOST_NESTING and invented.function == "max":
                return Range((Bound(invented.operands[0]),))
            return self._of_result(invented)
        if symbol.value_id < 0:
            return Range()
        value = self._values[symbol.value_id]
        if (bound := self._scalars.stated_bound(symbol)) is not None:
            return Range((Bound(0),), (Bound(bound),))
        if symbol.field != "scalar":
            return Range((Bound(0),)) if symbol.field == "size" else Range()
        if value.op is None:
            return self._of_induction_variable(value)
        definition = self._scalars.definition(value.op)
        return self._of_result(definition) if definition else Range()

    def _of_induction_variable(self, value: Value) -> Range:
        loop = value.home.parent
        is_body = loop.kind in (Kind.LOOP, Kind.PARALLEL) and value.home is loop.body
        ranges = bounds_of(loop, self._scalars) if is_body else None
        if ranges is None or value.index >= len(ranges):
            return Range()
        lower, upper, step = bounds = ranges[value.index]
        last = upper - 1 if bounds.trips is None else lower + (bounds.trips - 1) * step
        return Range((Bound(lower),), (Bound(last),))

    def _of_result(self, definition: Definition) -> Range:
        function, operands, _ = definition
        if not self.is_as_if_signed(definition):
            return Range()
        each = tuple(Bound(size) for size in sorted(operands, key=lambda s: len(symbols_of(s))))
        match function, operands:
            case "min", _:
                return Range(self._below_all(operands), each)
            case "max", _:
                return Range(each, self._above_all(operands))
            case "select", _:
                return Range(self._below_all(operands), self._above_all(operands))
            case "floordiv", [size, int(divisor)] if divisor > 0:
                return Range((Bound(size - divisor + 1, divisor),), (Bound(size, divisor),))
            case "ceildiv", [size, int(divisor)] if divisor > 0:
                return Range((Bound(size, divisor),), (Bound(size + divisor - 1, divisor),))
            case "rem", [_, divisor]:
                return Range((Bound(0),), (Bound(divisor - 1),))
        return Range()

    def _above_all(self, sizes: list[Size]) -> tuple[Bound, ...]:
        highs = [self.highest(size) for size in sizes]
        numbers = [high for high in highs if isinstance(high, int)]
        bounds = [Bound(max(numbers))] if numbers == highs else []
        if all(self.at_most(0, variable(s)) for size in sizes for s in symbols_of(size)):
            bounds.append(Bound(envelope(sizes)))
        return tuple(bounds)

    def _below_all(self, sizes: list[Size]) -> tuple[Bound, ...]:
        return tuple(Bound(-bound.size) for bound in self._above_all([-size for size in sizes]))
