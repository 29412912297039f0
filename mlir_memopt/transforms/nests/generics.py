"""Builds a `linalg.generic` for each statement of a nest, with the loops in their own order.

affine.for %i = 1 to 9 {                    %view = memref.subview %a[2] [8] [1]
  %x = affine.load %a[%i + 1]       =>      %rest = memref.subview %b[1] [8] [1]
  affine.store %x, %b[%i]                   linalg.generic ins(%view) outs(%rest)
}
"""

from collections.abc import Sequence

from mlir_memopt.analysis.layouts import StridedLayout, dense
from mlir_memopt.analysis.scalars import Scalars
from mlir_memopt.bindings import Handle
from mlir_memopt.model.affine import Linear, LinearMap
from mlir_memopt.model.records import Op, Value
from mlir_memopt.model.sizes import Size, estimate, total
from mlir_memopt.model.types import MemRef
from mlir_memopt.rewriting.builder import Builder
from mlir_memopt.rewriting.control_flow import add_block, region_op
from mlir_memopt.rewriting.views import build_view
from mlir_memopt.transforms.nests.attributes import Attributes
from mlir_memopt.transforms.nests.statements import (
    Compute,
    Expression,
    Index,
    Load,
    NotNegative,
    Place,
    Select,
    Statement,
    Temporary,
    Zero,
)
from mlir_memopt.transforms.nests.subscripts import Subscript

_SIGNED_AT_LEAST = 5
"""The predicate of `arith.cmpi`."""


def empty_generic(
    builder: Builder, operands: Sequence[Value], inputs: int, attributes: dict[str, Handle]
) -> tuple[Op, Builder]:
    """A generic that yields what its outputs hold, and a builder in its body."""
    op = region_op(builder, "linalg.generic", operands, [], regions=1)
    builder.editor.set_attributes(op, attributes)
    types = [v.memref.element.handle if v.memref else v.handle.type for v in operands]
    return op, add_block(builder.editor, op, types, "linalg.yield", range(inputs, len(operands)))


class Generic:
    """The op for one statement."""

    def __init__(
        self,
        builder: Builder,
        scalars: Scalars,
        attributes: Attributes,
        statement: Statement,
        temporaries: dict[Temporary, Value],
    ) -> None:
        self._builder, self._scalars, self._attributes = builder, scalars, attributes
        self._statement, self._temporaries = statement, temporaries
        inputs = dict.fromkeys(load.place for load in statement.loads())
        outputs = list(statement.stores)
        self.places: list[Place] = [place for place in inputs if place not in statement.stores]
        self.places += outputs
        self.gathers: list[tuple[Value, Op]] = []
        """The memrefs that the body loads from, each with the load."""

        # Linalg has a loop for each dimension of an output, even one of size 1.
        units = sum(not subscript.terms for subscript in outputs[0].subscripts)
        self.loops = {loop: units + number for number, loop in enumerate(statement.box)}
        """The op's number for each of the statement's loops."""
        self.extents: list[Size] = [*[1] * units, *(each.extent for each in statement.box.values())]
        self._units = units

        operands, maps = self._operands(outputs)
        self._first = len(operands) - len(self.places)
        count = len(operands) - len(outputs)
        given = attributes.of_generic(len(self.extents), tuple(maps), count)
        self.op, self._inside = empty_generic(builder, operands, count, given)
        self._outside = Builder(builder.editor, self.op, builder.origin)
        self._arguments = dict(zip(self.places, self.op.body.arguments[self._first :], strict=True))
        self._built: dict[object, Value] = {}
        for assertion in statement.assertions:
            self._clone(assertion)
        for number, value in enumerate(statement.stores.values()):
            builder.editor.set_operand(self.op.body.terminator, number, self._value(value))

    @property
    def views(self) -> list[Value]:
        """The present operands, for `places`."""
        return self.op.operands[self._first :]

    def _operands(self, outputs: list[Place]) -> tuple[list[Value], list[LinearMap]]:
        """Linalg takes each loop's extent from a dimension that only this loop indexes."""
        subscripts = [each for place in self.places for each in place.subscripts]
        unbounded = set(self.loops) - {each.sole_loop for each in subscripts}
        to_expand = unbounded & {loop for place in outputs for loop in _loops_of(place)}
        views = [
            (self._expanded(place) if to_expand & _loops_of(place) else None) or self._cut(place)
            for place in self.places
        ]
        bounded = {form.sole_input for _, forms in views for form in forms} if unbounded else None
        if bounded is not None and (rest := [n for n in self.loops.values() if n not in bounded]):
            views.insert(0, (self._shape_only(rest), tuple(_just(loop) for loop in rest)))
        return [view for view, _ in views], [forms for _, forms in views]

    def _source(self, place: Place) -> tuple[Value, tuple[Size, ...]]:
        if isinstance(place.buffer, Temporary):
            return self._temporaries[place.buffer], place.buffer.shape
        return place.buffer, self._scalars.shape(place.buffer)

    def _cut(self, place: Place) -> tuple[Value, LinearMap]:
        """The part of a buffer that the statement visits."""
        source, shape = self._source(place)
        offsets, sizes, forms, units = [], [], [], iter(range(self._units))
        for subscript, size in zip(place.subscripts, shape, strict=True):
            low, high = self._statement.bounds(subscript)
            is_window = subscript.terms and subscript.sole_loop is None
            offsets.append(low)
            sizes.append(size if is_window and low == 0 else high - low + 1)
            terms = tuple((self.loops[loop], factor) for loop, factor in subscript.terms)
            unit = None if terms else next(units, None)
            forms.append(Linear(0, terms) if unit is None else _just(unit))
        if tuple(sizes) != shape or any(offset != 0 for offset in offsets):
            source = self._builder.subview(source, offsets, sizes)
        return source, tuple(forms)

    def _expanded(self, place: Place) -> tuple[Value, LinearMap] | None:
        """A view with one dimension for each loop, as of `a[i * 64 + j]`."""
        source, shape = self._source(place)
        if not source.type.has_identity_layout:
            return None
        whole, strides = dense(shape), dict.fromkeys(_loops_of(place), 0 * shape[0])
        pairs = list(zip(place.subscripts, whole.strides, strict=True))
        for subscript, stride in pairs:
            for loop, factor in subscript.terms:
                strides[loop] += stride * factor
        loops = sorted(strides, key=lambda loop: (-estimate(strides[loop]), loop))
        units = [1] * self._units
        layout = StridedLayout(
            total(self._statement.bounds(subscript)[0] * stride for subscript, stride in pairs),
            (*units, *(self._statement.box[loop].extent for loop in loops)),
            (*[whole.count for _ in units], *(strides[loop] for loop in loops)),
        )
        if not layout.is_injective:
            return None
        numbers = [*range(self._units), *(self.loops[loop] for loop in loops)]
        return build_view(self._builder, source, whole, layout), tuple(map(_just, numbers))

    def _shape_only(self, loops: list[int]) -> Value:
        """An operand that is never read, like the window of `linalg.pooling_nhwc_max`."""
        builder, sizes = self._builder, [self.extents[loop] for loop in loops]
        like: MemRef = self._source(self.places[-1])[0].type
        dynamic = builder.dynamic(sizes)
        segments = builder.segments(len(dynamic), 0)
        type = builder.memref_type(like, sizes)
        return builder.op("memref.alloca", dynamic, type, operandSegmentSizes=segments).result

    def _value(self, expression: Expression) -> Value:
        if isinstance(expression, Value):
            return expression
        if isinstance(expression, Load):
            return self._arguments[expression.place]
        if expression not in self._built:
            self._built[expression] = self._build(expression)
        return self._built[expression]

    def _build(self, expression: Expression) -> Value:
        inside = self._inside
        match expression:
            case Compute(op) if op.name == "affine.load":
                return self._gather(op, [self._value(each) for each in expression.operands])
            case Compute():
                return self._clone(expression).result
            case Index(subscript):
                return self._index(subscript)
            case Select(condition, if_true, if_false):
                operands = [self._value(each) for each in (condition, if_true, if_false)]
                return inside.op("arith.select", operands, operands[1].handle.type).result
            case NotNegative(subscripts):
                return self._all_not_negative(subscripts)
        assert isinstance(expression, Zero)
        ir, type = inside.ir, expression.type
        is_integer = isinstance(type, ir.IntegerType | ir.IndexType)
        zero = self._attributes.parse(f"{'0' if is_integer else '0.0'} : {type}")
        return self._outside.op("arith.constant", [], type, value=zero).result

    def _clone(self, computed: Compute) -> Op:
        """Constants go before the op, so that a fill is seen to be one."""
        editor, operands = self._inside.editor, [self._value(each) for each in computed.operands]
        op = editor.clone(computed.op, before=self._inside.before if operands else self.op)
        for number, operand in enumerate(operands):
            editor.set_operand(op, number, operand)
        if op.name == "memref.load":
            self.gathers.append((operands[0], op))
        return op

    def _gather(self, load: Op, operands: list[Value]) -> Value:
        """An `affine.load` may not take its indices from `linalg.index`."""
        inside, (buffer, *inputs) = self._inside, operands
        ir, whole = inside.ir, load.attribute("map").value
        inside = Builder(inside.editor, inside.before, load)
        maps = (ir.AffineMapAttr.get(whole.get_submap([n])) for n in range(len(whole.results)))
        indices = [
            inside.op("affine.apply", inputs, ir.IndexType.get(), map=m).result for m in maps
        ]
        op = inside.op("memref.load", [buffer, *indices], buffer.type.element.handle)
        self.gathers.append((buffer, op))
        return op.result

    def _index(self, subscript: Subscript) -> Value:
        inside, box = self._inside, self._statement.box
        offset = subscript.offset + sum(box[loop].start * n for loop, n in subscript.terms)
        value = self._outside.index(offset) if offset != 0 or not subscript.terms else None
        for loop, factor in subscript.terms:
            if loop not in self._built:
                index, number = inside.ir.IndexType.get(), inside.integer(self.loops[loop])
                self._built[loop] = inside.op("linalg.index", [], index, dim=number).result
            term = self._built[loop]
            if factor != 1:
                term = inside.arithmetic("muli", term, inside.index(factor))
            value = inside.arithmetic("addi", term, value) if value else term
        assert value is not None
        return value

    def _all_not_negative(self, subscripts: list[Subscript]) -> Value:
        inside, result = self._inside, None
        flag, predicate = inside.ir.IntegerType.get_signless(1), inside.integer(_SIGNED_AT_LEAST)
        for subscript in subscripts or [Subscript(0)]:
            operands = [self._index(subscript), inside.index(0)]
            holds = inside.op("arith.cmpi", operands, flag, predicate=predicate).result
            result = inside.arithmetic("andi", result, holds) if result else holds
        assert result is not None
        return result


def _just(loop: int) -> Linear:
    return Linear(0, ((loop, 1),))


def _loops_of(place: Place) -> set[int]:
    return {loop for subscript in place.subscripts for loop, _ in subscript.terms}
