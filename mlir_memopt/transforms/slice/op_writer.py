"""Writes one op for a range of the iterations of its cut loop."""

from typing import NamedTuple

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.analysis.indexed import Operand
from mlir_memopt.analysis.layouts import StridedLayout
from mlir_memopt.analysis.structured import StructuredOp
from mlir_memopt.model.records import Op, Value
from mlir_memopt.model.sizes import Size, Symbol, as_int, divide, variable
from mlir_memopt.rewriting.builder import Builder
from mlir_memopt.rewriting.rewriter import Rewriter
from mlir_memopt.transforms.slice.bands import band_of
from mlir_memopt.transforms.slice.groups import Cut
from mlir_memopt.transforms.slice.loads import Load
from mlir_memopt.transforms.slice.shrunk import Shrunk


class Holding(NamedTuple):
    """Where the columns of an inner buffer are at some point of a loop."""

    shrunk: Shrunk
    storage: Value
    width: Size
    origin: Size
    """The column that comes first in the storage."""
    ring: int | None = None
    """If given, columns wrap around at this width."""

    def place(self, builder: Builder, column: Size) -> Size:
        if self.ring is None:
            return column - self.origin
        if isinstance(column, int):
            return column % self.ring
        return size_of(builder.arithmetic("remui", builder.index(column), builder.index(self.ring)))

    def layout(self, view: StridedLayout, column: Size, sizes: list[Size]) -> StridedLayout:
        """`view`, starting at another column and with its rows `width` apart."""
        axis = self.shrunk.columns.axis
        _, row, _, rest = axis.locate(view.offset)
        period = self.width * axis.unit
        rows = (divide(stride, axis.period) for stride in view.strides)
        strides = (s if n is None else n * period for n, s in zip(rows, view.strides, strict=True))
        return StridedLayout(period * row + column * axis.unit + rest, tuple(sizes), tuple(strides))


def size_of(value: Value) -> Size:
    return variable(Symbol(value.id))


def allocate(rewriter: Rewriter, shrunk: Shrunk, lines: Size, before: Op) -> Value:
    buffer = shrunk.buffer
    builder = rewriter.builder(before, buffer.op)
    return builder.alloc(buffer.type, shrunk.shape(lines), buffer.stated_alignment)


class OpWriter:
    """Puts ops before `before`. `holdings` must have their inner buffers by then."""

    def __init__(self, rewriter: Rewriter, before: Op) -> None:
        self.holdings: dict[Buffer, Holding] = {}
        self.builder = rewriter.builder(before)
        self._rewriter = rewriter
        self._subviews: dict[tuple[object, ...], Value] = {}

    def write(self, cut: Cut, begin: Size, count: Size) -> None:
        rewriter, original, builder = self._rewriter, cut.op.structured, self.builder
        builder.origin = original.core
        views = {}
        for operand in cut.op.operands:
            if operand.buffer in self.holdings:
                views[operand.number] = self._inner(operand, cut.loop, begin, count)
            elif any(form.factor(cut.loop) for form in operand.indexing.map):
                value = original.operands[operand.number]
                views[operand.number] = self._outer(value, operand, cut.loop, begin, count)
        shift = builder.index(begin) if original.body.reads_indices and begin != 0 else None
        loads = [(x, self._loaded(x)) for x in cut.op.loads if x.buffer in self.holdings]

        clone = rewriter.clone_structured(original, builder.before)
        twins = dict(zip(original.op.walk(), clone.op.walk(), strict=True)) if loads else {}
        for load, view in loads:
            self._redirect(load, twins[load.op], view)
        for number, view in views.items():
            rewriter.set_structured_operand(clone, number, view)
        if shift:
            self._shift_indices(clone.op, cut.loop, shift)
        if clone.tiles and cut.loop in clone.tiles:
            self._shorten_tile_loop(clone, cut.loop, as_int(count))

    def _outer(self, value: Value, operand: Operand, loop: int, begin: Size, count: Size) -> Value:
        offsets, sizes = operand.indexing.sliced(loop, begin, count)
        key = (value, *offsets, *sizes)
        if key not in self._subviews:
            self._subviews[key] = self.builder.subview(value, offsets, sizes)
        return self._subviews[key]

    def _inner(self, operand: Operand, loop: int, begin: Size, count: Size) -> Value:
        holding, indexing = self.holdings[operand.buffer], operand.indexing
        band = band_of(indexing, loop, holding.shrunk.columns.axis)
        assert band is not None
        column = holding.place(self.builder, begin * int(band.stride) + int(band.start))
        _, sizes = indexing.sliced(loop, begin, count)
        return self._view(holding, holding.layout(indexing.layout, column, sizes))

    def _loaded(self, load: Load) -> Value:
        """The view that the load had, with all the columns that are held now."""
        holding = self.holdings[load.buffer]
        dimension = load.dimension(holding.shrunk.columns.axis)
        assert load.layout is not None
        sizes = [holding.width if d == dimension else n for d, n in enumerate(load.layout.sizes)]
        return self._view(holding, holding.layout(load.layout, 0, sizes))

    def _view(self, holding: Holding, layout: StridedLayout) -> Value:
        builder = self.builder
        return self._rewriter.view(holding.storage, layout, builder.before, origin=builder.origin)

    def _redirect(self, load: Load, twin: Op, view: Value) -> None:
        holding, builder = self.holdings[load.buffer], self._rewriter.builder(twin)
        axis = holding.shrunk.columns.axis
        dimension = load.dimension(axis)
        assert load.layout is not None and dimension is not None
        column = size_of(twin.operands[1 + dimension]) + axis.locate(load.layout.offset).column
        builder.editor.set_operand(
            twin, 1 + dimension, builder.index(holding.place(builder, column))
        )
        builder.editor.set_operand(twin, 0, view)

    def _shift_indices(self, op: Op, loop: int, shift: Value) -> None:
        """`linalg.index` counts from the start of the slice."""
        editor = self._rewriter.editor
        for index in [inner for inner in op.walk() if inner.name == "linalg.index"]:
            if index.attribute("dim").value == loop and index.next:
                shifted = self._rewriter.builder(index.next, index).arithmetic("addi", shift, shift)
                assert shifted.op is not None
                editor.replace_uses(index.result, shifted)
                editor.set_operand(shifted.op, 0, index.result)

    def _shorten_tile_loop(self, structured: StructuredOp, loop: int, count: int) -> None:
        assert structured.tiles is not None
        tile = structured.tiles[loop]
        upper = count // tile.size * tile.step
        if tile.loop.name == "scf.for":
            builder, type = self._rewriter.builder(tile.loop), tile.loop.operands[1].handle.type
            bound = builder.index(upper)
            if bound.handle.type != type:
                bound = builder.op("arith.index_cast", [bound], type).result
            self._rewriter.editor.set_operand(tile.loop, 1, bound)
        else:
            uppers = list(tile.loop.attribute("staticUpperBound"))
            uppers[tile.position] = upper
            tile.loop.handle.attributes["staticUpperBound"] = self.builder.static(uppers)
