"""Chooses the register tile of a loop nest, by counting the instructions that each would take.

Every schedule gives the same bits, so nothing here needs a proof.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import prod
from typing import NamedTuple

from mlir import ir

from mlir_memopt.cost import tuning
from mlir_memopt.deploy.processors import Processor
from mlir_memopt.deploy.tiling.loop_nest import GATHER, LOAD, SCALAR, BodyStep, Cursor, LoopNest
from mlir_memopt.model.sizes import estimate

WIDEST_SHUFFLED_STRIDE = 4
"""Up to this stride, in elements, a vector is picked out of a longer one and not gathered."""
_FREE = ("arith.constant", SCALAR)
_FREE_ON_SCALARS = ("arith.extsi", "arith.extui", "arith.trunci")


@dataclass(frozen=True)
class Tiling:
    """A tile has `width` iterations of the loop `along`, in vectors of `lanes`, by `height`."""

    along: int | None = None
    lanes: int = 1
    width: int = 1
    across: int | None = None
    height: int = 1
    packed: int | None = None
    """A load whose elements are first copied to the stack, in the order that the tiles read."""
    panel_depth: int = 1
    """The iterations of the outermost reduction loop that such a copy serves."""
    cost: float = 0


def choose_tiling(nest: LoopNest, processor: Processor) -> Tiling:
    return min(_Choice(nest, processor).candidates(), key=lambda t: t.cost, default=Tiling())


def body_size(nest: LoopNest) -> int:
    return max(sum(step.name not in _FREE + _FREE_ON_SCALARS for step in nest.steps), 1)


def vector_lanes(nest: LoopNest, processor: Processor) -> int:
    widest = max(cursor.element_bytes for cursor in nest.cursors())
    if all(step.name in (LOAD, "arith.constant") for step in nest.steps) and not nest.reductions:
        # Without vectors, a copy or a fill still moves a word at a time.
        return max((processor.vector_bytes or processor.pointer_bits // 8) // widest, 1)
    if processor.flushes_vectors and any(isinstance(s.type, ir.FloatType) for s in nest.steps):
        return 1
    return max(processor.vector_bytes // max(widest, 4), 1)


def is_transposed(cursor: Cursor, along: int, innermost: int) -> bool:
    """Whether a panel is better copied in squares than in gathered rows."""
    return cursor.strides[innermost] == cursor.element_bytes != cursor.strides[along]


class _Counts(NamedTuple):
    """Instructions, by how often a tile needs them."""

    once: float
    per_vector: float
    per_row: float
    per_both: float

    def of_tile(self, vectors: int, rows: int) -> float:
        return (
            self.once + self.per_vector * vectors + (self.per_row + self.per_both * vectors) * rows
        )


class _Choice:
    def __init__(self, nest: LoopNest, processor: Processor) -> None:
        self.nest, self.processor = nest, processor
        self.extents = [max(estimate(extent), 1) for extent in nest.extents]
        self.depth = prod(self.extents[loop] for loop in nest.reductions)
        self.varies: list[set[int]] = []
        """By step, the loops along which its value changes."""
        for step in nest.steps:
            strides = enumerate(step.cursor.strides if step.cursor else ())
            own = {loop for loop, stride in strides if stride != 0}
            self.varies.append(own.union(*(self.varies[each] for each in step.inputs)))

    def candidates(self) -> Iterator[Tiling]:
        nest = self.nest
        for along in reversed(nest.parallel):
            for lanes in dict.fromkeys([vector_lanes(nest, self.processor), 1]):
                if not nest.reductions:
                    yield self._elementwise(along, lanes)
                    continue
                others: list[int | None] = [at for at in reversed(nest.parallel) if at != along]
                for across in others or [None]:
                    base = Tiling(along, lanes, across=across)
                    for packed in (None, *self._packable(base)):
                        yield from self._reducing(replace(base, packed=packed))

    def _elementwise(self, along: int, lanes: int) -> Tiling:
        """What does not change along the innermost loop is hoisted out of it."""
        tiling, extent = Tiling(along, lanes), self.extents[along]
        counts = self._count(tiling)
        stores = sum(self._access(cursor, tiling, is_store=True) for cursor in self.nest.outputs)
        vectors = -(-extent // lanes)
        most = min(max(tuning.UNROLLED_ELEMENTWISE // (body_size(self.nest) + 1), 1), 8)
        unrolled = vectors if vectors <= most else 1 << most.bit_length() - 1
        each = counts.per_vector + stores + tuning.LOOP_STEP / unrolled
        cost = (vectors * each + counts.once + tuning.LOOP_ENTRY) * prod(self.extents) / extent
        return replace(tiling, width=min(unrolled * lanes, self._most(along)), cost=cost)

    def _reducing(self, tiling: Tiling) -> Iterator[Tiling]:
        along, across, lanes = tiling.along, tiling.across, tiling.lanes
        assert along is not None
        counts, outputs = self._count(tiling), self.nest.outputs
        moves = sum(self._access(c, tiling) + self._access(c, tiling, True) for c in outputs)
        columns, rows = self.extents[along], 1 if across is None else self.extents[across]
        repeats = prod(self.extents) // (columns * rows * self.depth)
        spare = self.processor.registers - (2 if self.processor.vector_bytes else 4)
        latency = tuning.REDUCTION_LATENCY if self.processor.vector_bytes else 0
        for vectors in range(1, min(-(-columns // lanes), 4 if lanes > 1 else 8) + 1):
            width = min(vectors * lanes, self._most(along))
            panel_depth, panels, packing = self._panels(tiling, width)
            for height in range(1, min(rows, tuning.TALLEST_TILE) + 1) if panel_depth else ():
                held = min(vectors * bool(counts.per_vector), height * bool(counts.per_row))
                if vectors * height * len(outputs) + held > spare and vectors * height > 1:
                    break
                cost, shapes = 0.0, 0
                for tile_columns, n in _tiles(columns, width):
                    for tile_rows, m in _tiles(rows, height):
                        tile_vectors = -(-tile_columns // lanes)
                        turn = max(counts.of_tile(tile_vectors, tile_rows), latency)
                        ends = moves * tile_vectors * tile_rows + tuning.LOOP_ENTRY
                        cost += n * m * (self.depth * (turn + 0.5) + panels * ends)
                        shapes += 1
                cost = (cost * repeats + packing) * (1 + tuning.TILE_SHAPE_PENALTY * shapes)
                yield replace(
                    tiling, width=width, height=height, panel_depth=panel_depth, cost=cost
                )

    def _most(self, loop: int) -> int:
        extent = self.nest.extents[loop]
        return extent if isinstance(extent, int) else 1 << 30

    def _packable(self, tiling: Tiling) -> Iterator[int]:
        """The loads that all rows of a tile share."""
        inner = [self.nest.extents[loop] for loop in self.nest.reductions[1:]]
        if (
            tiling.lanes > 1
            and tiling.across is not None
            and all(isinstance(n, int) for n in inner)
        ):
            for position, step in enumerate(self.nest.steps):
                varies = self.varies[position]
                is_shared = tiling.along in varies and tiling.across not in varies
                if step.name == LOAD and is_shared and varies >= {*self.nest.reductions}:
                    yield position

    def _panels(self, tiling: Tiling, width: int) -> tuple[int, int, float]:
        """The depth of a panel, how many cover the reduction, and the cost of copying them all."""
        if tiling.packed is None:
            return 1, 1, 0
        cursor, outer = self.nest.steps[tiling.packed].cursor, self.extents[self.nest.reductions[0]]
        assert cursor
        most = tuning.PANEL_BYTES // (width * cursor.element_bytes * (self.depth // outer))
        if not most:
            return 0, 0, 0
        panels = -(-outer // most)
        others = self.varies[tiling.packed] - {tiling.along}
        vectors = -(-self.extents[tiling.along or 0] // tiling.lanes)
        copies = vectors * prod(self.extents[loop] for loop in others)
        depth, each = -(-outer // panels), self._access(cursor, tiling)
        innermost, lanes = self.nest.reductions[-1], tiling.lanes
        if is_transposed(cursor, tiling.along or 0, innermost):
            if len(self.nest.reductions) == 1 and most >= lanes:
                depth = min(-(-depth // lanes), most // lanes) * lanes
            in_squares = prod(n // lanes * lanes / n for n in (self.extents[innermost], width))
            each += in_squares * (2 * lanes.bit_length() - each)
        return min(depth, outer), -(-outer // depth), copies * (each + 2)

    def _count(self, tiling: Tiling) -> _Counts:
        counts, reductions = [0.0] * 4, {*self.nest.reductions}
        for position, step in enumerate(self.nest.steps):
            varies = self.varies[position]
            if not reductions or varies & reductions:
                kind = (tiling.along in varies) + 2 * (tiling.across in varies)
                is_packed = position == tiling.packed
                counts[kind] += 1 if is_packed else self._weight(step, tiling, kind % 2 == 1)
        return _Counts(*counts)

    def _weight(self, step: BodyStep, tiling: Tiling, is_vector: bool) -> float:
        if step.name == LOAD and step.cursor:
            return self._access(step.cursor, tiling)
        if step.name in _FREE or (tiling.lanes == 1 and step.name in _FREE_ON_SCALARS):
            return 0
        return tiling.lanes if step.name == GATHER and is_vector else 1

    def _access(self, cursor: Cursor, tiling: Tiling, is_store: bool = False) -> float:
        assert tiling.along is not None
        size, stride = cursor.element_bytes, estimate(cursor.strides[tiling.along])
        if stride == 0:
            return 1
        if tiling.lanes == 1:
            return 1 if stride == size else tuning.STRIDED_SCALAR
        if stride == size:
            jumps = (estimate(cursor.strides[loop]) for loop in self.nest.reductions)
            is_deep = self.depth > tuning.FEW_ROWS and min(jumps, default=0) >= tuning.FAR_ROW_BYTES
            return 2 if is_deep else 1
        if stride <= WIDEST_SHUFFLED_STRIDE * size and self.processor.has_masks and not is_store:
            return 2 * stride // size
        return tuning.GATHERED_LANE * min(tiling.lanes, self.extents[tiling.along]) + 2


def _tiles(extent: int, size: int) -> list[tuple[int, int]]:
    """The size of the full tiles and of the last, each with how many there are."""
    full, rest = divmod(extent, size)
    return [(size, full)] * bool(full) + [(rest, 1)] * bool(rest)
