"""Writes a planned loop: an `scf.for` over subviews, with the irregular slices peeled off."""

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.analysis.indexed import Indexing
from mlir_memopt.analysis.layouts import StridedLayout
from mlir_memopt.analysis.structured import StructuredOp
from mlir_memopt.model.records import Op, Value
from mlir_memopt.model.sizes import Size, Symbol, divide, estimate, variable
from mlir_memopt.rewriting.rewriter import Rewriter
from mlir_memopt.transforms.slice.bands import band_of
from mlir_memopt.transforms.slice.groups import Range
from mlir_memopt.transforms.slice.loop_plan import Loop, Shrunk


def write_loop(rewriter: Rewriter, loop: Loop, before: Op) -> None:
    """Put the slices before `before`. The caller erases the original ops."""
    units, length = loop.proof.units, loop.length
    origin = max(loop.proof.ranges, key=lambda span: span.structured.work).step.op
    builder = rewriter.builder(before, origin)
    if not isinstance(units, int):
        body = builder.loop(0, units, length).body
        inside = rewriter.builder(body.terminator, origin)
        left = inside.arithmetic("subi", inside.index(units), body.arguments[0])
        shortened = inside.arithmetic("minsi", left, inside.index(length))
        _Slice(rewriter, loop, body.terminator, *map(_size, (body.arguments[0], shortened))).write()
        return
    regular = loop.regular(length)
    for start in sorted({*loop.peeled(length), *regular[:1]}):
        if start in regular and len(regular) > 1:
            body = builder.loop(regular.start, regular.stop, length).body
            _Slice(rewriter, loop, body.terminator, _size(body.arguments[0]), length).write()
        else:
            _Slice(rewriter, loop, before, start, min(length, units - start)).write()


def _size(value: Value) -> Size:
    return variable(Symbol(value.id))


class _Slice:
    """The ops for `length` units from `start`."""

    def __init__(
        self, rewriter: Rewriter, loop: Loop, before: Op, start: Size, length: Size
    ) -> None:
        self._rewriter = rewriter
        self._loop = loop
        self._builder = rewriter.builder(before)
        self._start, self._length = start, length
        self._shrunk = {shrunk.buffer: shrunk for shrunk in loop.inner}
        self._allocated: dict[Buffer, Value] = {}
        self._subviews: dict[tuple[object, ...], Value] = {}

    def write(self) -> None:
        for span in self._loop.proof.ranges:
            begin = self._start * span.rate + span.low
            end = (self._start + self._length) * span.rate + span.high
            if isinstance(begin, int) and isinstance(end, int):
                begin, end = max(begin, 0), min(end, estimate(span.structured.extents[span.loop]))
            if estimate(end - begin) > 0:
                self._write_structured(span, begin, end - begin)

    def _write_structured(self, span: Range, begin: Size, count: Size) -> None:
        rewriter, original = self._rewriter, span.structured.structured
        self._builder.origin = original.core
        views = {}
        for buffer, number, _, indexing in span.structured.operands:
            value = original.operands[number]
            if buffer in self._shrunk:
                views[number] = self._inner(self._shrunk[buffer], span, indexing, begin, count)
            elif any(form.factor(span.loop) for form in indexing.map):
                views[number] = self._subview(value, span, indexing, begin, count)
        shift = self._builder.index(begin) if original.body.reads_indices and begin != 0 else None

        structured = rewriter.clone_structured(original, self._builder.before)
        for number, view in views.items():
            rewriter.set_structured_operand(structured, number, view)
        if shift:
            self._shift_indices(structured.op, span.loop, shift)
        if structured.tiles and span.loop in structured.tiles:
            self._shorten_tile_loop(structured, span.loop, estimate(count))

    def _subview(
        self, value: Value, span: Range, indexing: Indexing, begin: Size, count: Size
    ) -> Value:
        offsets, sizes = indexing.sliced(span.loop, begin, count)
        key = (value, *offsets, *sizes)
        if key not in self._subviews:
            self._subviews[key] = self._builder.subview(value, offsets, sizes)
        return self._subviews[key]

    def _inner(
        self, shrunk: Shrunk, span: Range, indexing: Indexing, begin: Size, count: Size
    ) -> Value:
        """The same rows, now `width` apart, and columns counted from those of this slice."""
        buffer, period, layout = shrunk.buffer, shrunk.columns.period, indexing.layout
        if buffer not in self._allocated:
            builder = self._rewriter.builder(self._builder.before, buffer.op)
            shape = shrunk.shape(self._length)
            self._allocated[buffer] = builder.alloc(buffer.type, shape, buffer.stated_alignment)
        band, width = band_of(indexing, span.loop, period), shrunk.width(self._length)
        assert band is not None
        row = estimate(layout.offset) // estimate(period)
        column = band.start + band.stride * (begin - self._start * span.rate) - shrunk.low
        rows = (divide(stride, period) for stride in layout.strides)
        strides = [s if n is None else n * width for n, s in zip(rows, layout.strides, strict=True)]
        _, sizes = indexing.sliced(span.loop, begin, count)
        sliced = StridedLayout(row * width + column, tuple(sizes), tuple(strides))
        return self._rewriter.view(
            self._allocated[buffer], sliced, self._builder.before, origin=self._builder.origin
        )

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
            tile.loop.handle.attributes["staticUpperBound"] = self._builder.static(uppers)
