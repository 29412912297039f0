"""The room that dynamic buffers need, in values that are known where their arena starts.

    scf.for %i = 0 to %n step 8 {                %most = arith.minsi %n, 8
      %rows = arith.minsi %n - %i, 8       =>    %arena = memref.alloc(256 * %most)
      %a = memref.alloc(%rows) : memref<?x64xf32>

No such size is ever negative, even where the buffer itself would not have been allocated.
"""

from functools import reduce

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.analysis.loops import bounds_of
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.analysis.ownership import ADDRESS_SPACE
from mlir_memopt.analysis.scalars import Definition
from mlir_memopt.model.records import Op, Value
from mlir_memopt.model.semantics import Kind
from mlir_memopt.model.sizes import Size, Symbol, substitute, symbols_of, terms_of, variable
from mlir_memopt.rewriting.builder import Builder

_MAX_DEPTH = 32


class EarlySizes:
    def __init__(self, memory: Memory, start: Op) -> None:
        self._memory, self._start = memory, start
        self._is_known: dict[Symbol, bool] = {}
        self._is_reached: dict[Symbol, bool] = {}
        self._extents: dict[tuple[Size, bool], Size | None] = {}
        self._emitted: dict[Symbol, Size] = {}

    def bytes_of(self, buffer: Buffer) -> Size | None:
        """At least its bytes, or None if nothing that is known by now bounds them."""
        if isinstance(buffer.bytes, int):
            return buffer.bytes
        size: Size = buffer.type.element.bytes or 0
        for dimension in self._memory.scalars.shape(buffer.value):
            key = dimension, buffer.home is self._start.block
            if key not in self._extents:
                self._extents[key] = self._extent(*key)
            if (extent := self._extents[key]) is None:
                return None
            size *= extent
        return size if all(abs(n) < ADDRESS_SPACE for n in terms_of(size).values()) else None

    def knows(self, size: Size) -> bool:
        return all(map(self._knows, symbols_of(size)))

    def needed_bytes(self, buffer: Buffer) -> Size | None:
        """As `bytes_of`, but only if the call needs that many: 0 if a loop around it is skipped.

        None for `min(loaded, limit)`, say, where `limit` may be far beyond any real size.
        """
        lengths: list[Size] = []
        block, scalars = buffer.home, self._memory.scalars
        while block is not self._start.block:
            if block.parent.kind is Kind.LOOP:
                if (bounds := bounds_of(block.parent, scalars)) is None:
                    return None
                lengths += [upper - lower for lower, upper, _ in bounds]
            block = block.parent.block
        if not all(map(self._reaches_bound, [*scalars.shape(buffer.value), *lengths])):
            return None
        ranges, size = self._memory.ranges, self.bytes_of(buffer)
        extents = [self._extent(n, False) for n in lengths if not ranges.at_most(1, n)]
        known = [extent for extent in extents if extent is not None]
        if size is None or known != extents:
            return None
        return size * ranges.invent(Definition("min", [1, *known]), [1, 0]) if known else size

    def emit(self, builder: Builder, size: Size) -> Value:
        """Compute a size that it knows, or one from `bytes_of`. `builder` stands at the start."""
        return builder.index(substitute(size, lambda symbol: self._emit(builder, symbol)))

    def _extent(self, dimension: Size, is_always_made: bool) -> Size | None:
        ranges = self._memory.ranges
        least = ranges.least_bound(dimension, self._knows)
        if least is None or ranges.at_most(0, least):
            return least
        # If it is negative, the program is wrong, or stops at an assertion on the way.
        is_exact = is_always_made and least == dimension
        return ranges.invent(Definition("max", [least, 0]), [least] if is_exact else None)

    def _reaches_bound(self, size: Size, depth: int = 0) -> bool:
        """Whether it follows from what is known and from induction variables, with no data."""
        for symbol in symbols_of(size):
            if symbol not in self._is_reached:
                lows, highs = self._memory.ranges.of(symbol)
                is_counter = self._memory.snapshot.values[symbol.value_id].op is None and highs
                self._is_reached[symbol] = self._knows(symbol) or (
                    depth < _MAX_DEPTH
                    and bool(is_counter or self._definition(symbol))
                    and all(self._reaches_bound(end.size, depth + 1) for end in (*lows, *highs))
                )
        return all(self._is_reached[symbol] for symbol in symbols_of(size))

    def _knows(self, symbol: Symbol, depth: int = 0) -> bool:
        """Whether it is defined by the start, or can be computed there with no risk of a trap."""
        if symbol not in self._is_known:
            self._is_known[symbol] = self._is_defined(symbol) or (
                depth < _MAX_DEPTH
                and (definition := self._definition(symbol)) is not None
                and all(
                    self._knows(s, depth + 1) for n in definition.operands for s in symbols_of(n)
                )
            )
        return self._is_known[symbol]

    def _is_defined(self, symbol: Symbol) -> bool:
        if symbol.field not in ("scalar", "size"):
            return False
        value = self._memory.snapshot.values[symbol.value_id]
        if value.op and value.op.kind is Kind.VIEW:  # It may sink along with its buffer.
            return False
        return value.home.contains(self._start) and value.position < self._start.start

    def _definition(self, symbol: Symbol) -> Definition | None:
        ranges = self._memory.ranges
        definition = ranges.definition(symbol)
        if definition is None or not ranges.is_as_if_signed(definition):
            return None
        match definition.function, definition.operands:
            case "min" | "max", _:
                return definition
            case "floordiv" | "ceildiv", [_, int(divisor)] if divisor > 0:
                return definition
            # No op of `arith` is the affine `mod` of a negative number.
            case "rem", [dividend, int(divisor)] if divisor > 0 and ranges.at_most(0, dividend):
                return definition
        return None

    def _emit(self, builder: Builder, symbol: Symbol) -> Size:
        if self._is_defined(symbol):
            return variable(symbol)
        if symbol not in self._emitted:
            definition = self._definition(symbol)
            assert definition is not None
            operands = [self.emit(builder, operand) for operand in definition.operands]
            name = "remui" if definition.function == "rem" else f"{definition.function}si"
            value = reduce(lambda left, right: builder.arithmetic(name, left, right), operands)
            self._emitted[symbol] = variable(Symbol(value.id))
        return self._emitted[symbol]
