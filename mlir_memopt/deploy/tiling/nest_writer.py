"""Writes the loops of a nest as its tiling says: over panels, over tiles, and within a tile."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import product
from math import prod

from mlir import ir

from mlir_memopt.bindings import Handle
from mlir_memopt.cost import tuning
from mlir_memopt.deploy.processors import Processor
from mlir_memopt.deploy.tiling.loop_nest import LOAD, Cursor, LoopNest
from mlir_memopt.deploy.tiling.schedules import Tiling, body_size, is_transposed
from mlir_memopt.deploy.tiling.vectors import Point, Straight
from mlir_memopt.model.sizes import Size, Symbol, as_int, variable

_PANEL_ALIGNMENT = 64


class NestWriter:
    """Writes at the ambient insertion point. A cursor's base is a position in `bases`."""

    def __init__(
        self, processor: Processor, bases: Sequence[Handle], symbols: dict[Symbol, Handle]
    ) -> None:
        self._processor, self._bases, self._symbols = processor, list(bases), symbols

    def write(self, nest: LoopNest, tiling: Tiling) -> None:
        sizes = {tiling.along: tiling.width, tiling.across: tiling.height}
        loops = [(loop, sizes.get(loop, 1)) for loop in self._order(nest, tiling)]
        if tiling.packed is None:
            for tile in self._tiles(nest, loops, tiling):
                self._write_tile(tile, tiling)
            return
        source = nest.steps[tiling.packed].cursor
        assert source
        outer = [(loop, size) for loop, size in loops if source.strides[loop] != 0]
        inner = [entry for entry in loops if entry not in outer]
        panel = self._allocate_panel(nest, tiling, source)
        for block in self._tiles(nest, [*outer, (nest.reductions[0], tiling.panel_depth)], tiling):
            for tile in self._tiles(self._pack(block, tiling, panel), inner, tiling):
                self._write_tile(tile, tiling)

    def _order(self, nest: LoopNest, tiling: Tiling) -> list[int]:
        """The loops that read the same vectors again go innermost, while those are in the cache."""
        along = tiling.along
        if along is None or not nest.reductions:
            return sorted(nest.parallel, key=lambda loop: loop == along)
        inputs = (s.cursor for s in nest.steps if s.cursor and s.cursor not in nest.outputs)
        vectors = [cursor for cursor in inputs if cursor.strides[along] != 0]
        return sorted(nest.parallel, key=lambda loop: all(c.strides[loop] == 0 for c in vectors))

    def _allocate_panel(self, nest: LoopNest, tiling: Tiling, source: Cursor) -> Cursor:
        assert tiling.along is not None
        strides: list[Size] = [0] * len(nest.extents)
        size = strides[tiling.along] = source.element_bytes
        size *= -(-tiling.width // tiling.lanes) * tiling.lanes
        for loop in reversed(nest.reductions):
            strides[loop] = size
            size *= tiling.panel_depth if loop == nest.reductions[0] else as_int(nest.extents[loop])
        attributes = {
            "elem_type": ir.TypeAttr.get(ir.IntegerType.get_signless(8)),
            "alignment": ir.IntegerAttr.get(ir.IntegerType.get_signless(64), _PANEL_ALIGNMENT),
        }
        pointer, count = ir.Type.parse("!llvm.ptr"), self._straight().number(size)
        self._bases.append(
            ir.Operation.create("llvm.alloca", [pointer], [count], attributes).result
        )
        return Cursor(len(self._bases) - 1, 0, tuple(strides), source.element_bytes)

    def _pack(self, nest: LoopNest, tiling: Tiling, panel: Cursor) -> LoopNest:
        """Copy what a load reads into the panel. Returns the nest that reads it there."""
        load = nest.steps[tiling.packed or 0]
        extents = [
            n if stride != 0 else 1 for n, stride in zip(nest.extents, panel.strides, strict=True)
        ]
        copy = LoopNest(tuple(extents), (load,), ((panel, 0),))
        assert load.cursor
        assert tiling.along is not None
        along, lanes, rows = tiling.along, tiling.lanes, dict.fromkeys(nest.reductions, 1)
        innermost = nest.reductions[-1]
        if is_transposed(load.cursor, along, innermost):
            rows = {along: lanes, **rows, innermost: lanes}
        for part in self._tiles(copy, [*rows.items()], tiling):
            if part.extents[along] == part.extents[innermost] == lanes:
                self._transpose(part, along, innermost)
                continue
            for row in self._tiles(part, [(innermost, 1)], tiling):
                self._write_tile(row, Tiling(along, lanes))
        steps = tuple(replace(step, cursor=panel) if step is load else step for step in nest.steps)
        return replace(nest, steps=steps)

    def _transpose(self, square: LoopNest, along: int, across: int) -> None:
        code, lanes = self._straight(), as_int(square.extents[along])
        rows = [code.evaluate(square, {along: at}, across, lanes, ())[0] for at in range(lanes)]
        for at, column in enumerate(code.transposed(rows)):
            code.store(square.outputs[0], column, {across: at}, along)

    def _tiles(
        self, nest: LoopNest, loops: Sequence[tuple[int, int]], tiling: Tiling
    ) -> Iterator[LoopNest]:
        """Each shape of tile, with the insertion point inside the loops that run it."""
        if not loops:
            yield nest
            return
        (loop, size), *inner = loops
        extent = nest.extents[loop]
        done: Size = 0
        if isinstance(extent, int):
            sizes = [size, extent % size]
        else:
            sizes = [size, min(tiling.lanes, size) if loop == tiling.along else 1, 1]
        for step in dict.fromkeys(filter(None, sizes)):
            end = extent - self._remainder(extent - done, step)
            if end - done == step:
                yield from self._tiles(nest.part(loop, done, step), inner, tiling)
            elif end != done:
                with self._loop(done, end, step, []) as (counter, _, _):
                    yield from self._tiles(nest.part(loop, counter, step), inner, tiling)
            done = end

    def _remainder(self, size: Size, step: int) -> Size:
        if isinstance(size, int) or step == 1:
            return size % step if isinstance(size, int) else 0
        code = self._straight()
        left, right = code.number(size), code.number(step)
        # Signed, so that a size such as `n - 2` that has come out negative runs no iteration.
        return self._named(ir.Operation.create("arith.remsi", [left.type], [left, right]).result)

    def _write_tile(self, nest: LoopNest, tiling: Tiling) -> None:
        """The outputs stay in registers through all the reduction loops."""
        along, code = tiling.along, self._straight()
        places = list(_places(nest, tiling))
        if not any(nest.extents[loop] != 1 for loop in nest.reductions):
            held = [code.evaluate(nest, at, along, lanes, ()) for at, lanes in places]
        else:
            held = [
                [code.load(c, nest.steps[s].type, at, along, lanes) for c, s in nest.stores]
                for at, lanes in places
            ]
            unrolled = _unrolled(nest, len(places), self._processor)

            def accumulate(part: LoopNest, held: list[list[Handle]]) -> list[list[Handle]]:
                code = self._straight()
                for turn in product(*(range(unrolled[loop]) for loop in nest.reductions)):
                    point = dict(zip(nest.reductions, turn, strict=True))
                    held = [
                        code.evaluate(part, {**at, **point}, along, lanes, values)
                        for (at, lanes), values in zip(places, held, strict=True)
                    ]
                return held

            held = self._reduce(nest, [*unrolled.items()], held, accumulate)
        for (at, _), values in zip(places, held, strict=True):
            for cursor, value in zip(nest.outputs, values, strict=True):
                code.store(cursor, value, at, along)

    def _reduce(
        self,
        nest: LoopNest,
        loops: Sequence[tuple[int, int]],
        held: list[list[Handle]],
        body: Callable[[LoopNest, list[list[Handle]]], list[list[Handle]]],
    ) -> list[list[Handle]]:
        if not loops:
            return body(nest, held)
        (loop, step), *inner = loops
        if nest.extents[loop] == step:
            return self._reduce(nest, inner, held, body)

        def grouped(values: Sequence[Handle]) -> list[list[Handle]]:
            count = len(nest.stores)
            return [list(values[at : at + count]) for at in range(0, len(values), count)]

        initial = [value for values in held for value in values]
        with self._loop(0, nest.extents[loop], step, initial) as (counter, carried, results):
            latest = self._reduce(nest.part(loop, counter, step), inner, grouped(carried), body)
            carried[:] = [value for values in latest for value in values]
        return grouped(results)

    @contextmanager
    def _loop(
        self, start: Size, end: Size, step: int, initial: Sequence[Handle]
    ) -> Iterator[tuple[Size, list[Handle], list[Handle]]]:
        """Gives the counter, the carried values and the results. It yields the carried values."""
        code, types = self._straight(), [value.type for value in initial]
        bounds = [code.number(start), code.number(end), code.number(step)]
        loop = ir.Operation.create("scf.for", types, [*bounds, *initial], regions=1)
        block = loop.regions[0].blocks.append(bounds[0].type, *types)
        counter, *carried = block.arguments
        with ir.InsertionPoint(block):
            yield self._named(counter), carried, list(loop.results)
            ir.Operation.create("scf.yield", [], carried)

    def _named(self, value: Handle) -> Size:
        symbol = Symbol(len(self._symbols))
        self._symbols[symbol] = value
        return variable(symbol)

    def _straight(self) -> Straight:
        return Straight(self._processor, self._bases, self._symbols)


def _places(nest: LoopNest, tiling: Tiling) -> Iterator[tuple[Point, int]]:
    """Where each vector of a tile starts, and its lanes. The shorter side is held in registers."""
    along, across, lanes = tiling.along, tiling.across, tiling.lanes
    columns: list[tuple[Point, int]] = [({}, 1)]
    if along is not None:
        width = as_int(nest.extents[along])
        columns = [({along: at}, min(lanes, width - at)) for at in range(0, width, lanes)]
    rows = [{}] if across is None else [{across: at} for at in range(as_int(nest.extents[across]))]
    if len(columns) <= len(rows):
        return (({**row, **at}, count) for row in rows for at, count in columns)
    return (({**row, **at}, count) for at, count in columns for row in rows)


def _unrolled(nest: LoopNest, vectors: int, processor: Processor) -> dict[int, int]:
    """By reduction loop, a divisor of its extent. Only innermost iterations keep their order so."""
    limit = tuning.UNROLLED_VECTOR_STEPS if processor.vector_bytes else tuning.UNROLLED_SCALAR_STEPS
    each = vectors * max(body_size(nest) - sum(step.name == LOAD for step in nest.steps), 1)
    factors = dict.fromkeys(nest.reductions, 1)
    for loop in reversed(nest.reductions):
        extent, most = nest.extents[loop], min(limit // (each * prod(factors.values())), 16)
        if isinstance(extent, int):
            factors[loop] = next((n for n in range(most, 0, -1) if extent % n == 0), 1)
        if factors[loop] != extent:
            break
    return factors
