"""Writes straight-line code on scalars and vectors: addresses, loads, stores and a body's steps."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from mlir import ir

from mlir_memopt.bindings import Handle
from mlir_memopt.deploy.processors import Processor
from mlir_memopt.deploy.tiling.loop_nest import GATHER, INDEX, LOAD, SCALAR, Cursor, LoopNest
from mlir_memopt.deploy.tiling.schedules import WIDEST_SHUFFLED_STRIDE
from mlir_memopt.model.sizes import Size, Symbol, constant_part, divide, terms_of, total

Point: TypeAlias = Mapping[int, int]
"""An iteration of a nest, by loop. The loops that are not named are at 0."""
_GIVEN_AS_OPERAND = -(2**31)


def pointer_attributes() -> dict[str, Handle]:
    """Those of an `llvm.getelementptr` that adds its second operand, in bytes."""
    return {
        "rawConstantIndices": ir.DenseI32ArrayAttr.get([_GIVEN_AS_OPERAND]),
        "elem_type": ir.TypeAttr.get(ir.IntegerType.get_signless(8)),
    }


class Straight:
    """Code without loops or stores in between, so that an op that is asked for twice is made once.

    A value that is the same in all lanes stays a scalar until it meets a vector.
    """

    def __init__(
        self, processor: Processor, bases: Sequence[Handle], symbols: Mapping[Symbol, Handle]
    ) -> None:
        self._processor, self._bases, self._symbols = processor, bases, symbols
        self._word = ir.IntegerType.get_signless(processor.pointer_bits)
        self._made: dict[tuple[Handle, ...], Handle] = {}
        self._loaded: dict[tuple[object, ...], Handle] = {}

    def evaluate(
        self, nest: LoopNest, point: Point, along: int | None, lanes: int, held: Sequence[Handle]
    ) -> list[Handle]:
        """What the body stores, for `lanes` iterations from `point`. The outputs may be `held`."""
        values: list[Handle] = []
        for step in nest.steps:
            cursor, inputs = step.cursor, [values[each] for each in step.inputs]
            if step.name == "math.fpowi":  # LLVM takes one exponent for all lanes.
                value = self._op("llvm.intr.powi", inputs[0].type, *inputs)
            elif cursor is None:
                count = max(map(_lanes_of, inputs), default=1)
                operands = [self.spread(value, count) for value in inputs]
                value = self._op(
                    step.name, _typed(step.type, count), *operands, **dict(step.attributes)
                )
            elif step.name == LOAD and held and cursor in nest.outputs:
                value = held[nest.outputs.index(cursor)]
            elif step.name == LOAD:
                value = self.load(cursor, step.type, point, along, lanes)
            elif step.name == GATHER:
                value = self._gather(cursor, step.type, inputs[0])
            elif step.name == INDEX:
                value = self.number(_offset(cursor, point))
                if lanes > 1 and (stride := _stride(cursor, along)) != 0:
                    ramp = self._ramp(stride, lanes)
                    value = self._op("arith.addi", ramp.type, self.spread(value, lanes), ramp)
                value = self._op("arith.index_cast", _typed(step.type, _lanes_of(value)), value)
            else:
                assert step.name == SCALAR
                value = self._base(cursor)
            values.append(value)
        return [self.spread(values[step], lanes) for _, step in nest.stores]

    def load(
        self, cursor: Cursor, type: Handle, at: Point, along: int | None, lanes: int
    ) -> Handle:
        offset, stride = _offset(cursor, at), _stride(cursor, along)
        key = cursor.base, offset, stride, lanes if stride != 0 else 1, type
        if key not in self._loaded:
            pointer = self._address(cursor, offset)
            value = self._load(
                cursor, _in_memory(type), pointer, stride, lanes if stride != 0 else 1
            )
            self._loaded[key] = self._from_memory(value, type)
        return self._loaded[key]

    def _load(
        self, cursor: Cursor, type: Handle, pointer: Handle, stride: Size, lanes: int
    ) -> Handle:
        step, aligned = divide(stride, cursor.element_bytes), _alignment(cursor)
        if lanes > 1 and not (isinstance(step, int) and 0 < step <= self._widest_step):
            pointers = self._advance(pointer, self._ramp(stride, lanes))
            return self._masked_load("gather", cursor, type, pointers, [True] * lanes)
        if lanes > 1 and isinstance(step, int) and self._needs_mask(lanes, step):
            picked = range(0, lanes * step, step)
            mask = [lane in picked for lane in range(_power_of_two(picked[-1] + 1))]
            return self._shuffle(self._masked_load("load", cursor, type, pointer, mask), picked)
        if lanes > 1 and not self._processor.vector_bytes:
            word = self._op("llvm.load", _as_word(cursor, lanes), pointer, alignment=aligned)
            return self._op("llvm.bitcast", _typed(type, lanes), word)
        return self._op("llvm.load", _typed(type, lanes), pointer, alignment=aligned)

    def store(self, cursor: Cursor, value: Handle, at: Point, along: int | None) -> None:
        lanes, stride = _lanes_of(value), _stride(cursor, along)
        pointer = self._address(cursor, _offset(cursor, at))
        type = value.type if lanes == 1 else value.type.element_type
        if _in_memory(type) != type:
            value = self._op("arith.extui", _typed(_in_memory(type), lanes), value)
        if lanes > 1 and stride != cursor.element_bytes:
            pointers = self._advance(pointer, self._ramp(stride, lanes))
            name, operands = "intr.masked.scatter", [value, pointers, self._mask([True] * lanes)]
        elif lanes > 1 and self._needs_mask(lanes, 1):
            picks = [lane if lane < lanes else -1 for lane in range(_power_of_two(lanes))]
            mask = self._mask([pick >= 0 for pick in picks])
            name, operands = "intr.masked.store", [self._shuffle(value, picks), pointer, mask]
        else:
            if lanes > 1 and not self._processor.vector_bytes:
                value = self._op("llvm.bitcast", _as_word(cursor, lanes), value)
            name, operands = "store", [value, pointer]
        alignment = _alignment(cursor, 64 if name == "store" else 32)
        ir.Operation.create(f"llvm.{name}", [], operands, {"alignment": alignment})

    def transposed(self, rows: Sequence[Handle]) -> Sequence[Handle]:
        """The columns of a square. Each round zips its upper half with its lower half."""
        count, half = len(rows), len(rows) // 2
        zipped = [lane // 2 + lane % 2 * count for lane in range(2 * count)]
        for _ in range(count.bit_length() - 1):
            rows = [
                self._shuffle(upper, picks, lower)
                for upper, lower in zip(rows[:half], rows[half:], strict=True)
                for picks in (zipped[:count], zipped[count:])
            ]
        return rows

    def spread(self, value: Handle, lanes: int) -> Handle:
        if _lanes_of(value) == lanes:
            return value
        return self._op("vector.broadcast", _typed(value.type, lanes), value)

    def number(self, size: Size) -> Handle:
        """An integer as wide as a pointer."""
        word, result = self._word, None
        for monomial, factor in (terms_of(size) or {(): 0}).items():
            term = self._op("arith.constant", word, value=ir.IntegerAttr.get(word, factor))
            for symbol in monomial:
                term = self._op("arith.muli", word, self._symbols[symbol], term)
            result = term if result is None else self._op("arith.addi", word, result, term)
        return result

    @property
    def _widest_step(self) -> int:
        return WIDEST_SHUFFLED_STRIDE if self._processor.has_masks else 1

    def _needs_mask(self, lanes: int, step: int) -> bool:
        return self._processor.has_masks and (step > 1 or lanes != _power_of_two(lanes))

    def _gather(self, cursor: Cursor, type: Handle, index: Handle) -> Handle:
        lanes = _lanes_of(index)
        offsets = self._op("arith.index_cast", _typed(self._word, lanes), index)
        pointers = self._advance(self._address(cursor, cursor.offset), offsets)
        if lanes == 1:
            value = self._load(cursor, _in_memory(type), pointers, 0, 1)
        else:
            value = self._masked_load("gather", cursor, _in_memory(type), pointers, [True] * lanes)
        return self._from_memory(value, type)

    def _from_memory(self, value: Handle, type: Handle) -> Handle:
        wanted = _typed(type, _lanes_of(value))
        return value if value.type == wanted else self._op("arith.trunci", wanted, value)

    def _masked_load(
        self, kind: str, cursor: Cursor, type: Handle, where: Handle, mask: Sequence[bool]
    ) -> Handle:
        name, vector = f"llvm.intr.masked.{kind}", _typed(type, len(mask))
        return self._op(name, vector, where, self._mask(mask), alignment=_alignment(cursor, 32))

    def _base(self, cursor: Cursor) -> Handle:
        assert isinstance(cursor.base, int)
        return self._bases[cursor.base]

    def _address(self, cursor: Cursor, offset: Size) -> Handle:
        """The constant is added last, so that it becomes the displacement of an instruction."""
        pointer = self._base(cursor)
        for part in (offset - constant_part(offset), constant_part(offset)):
            if part != 0:
                pointer = self._advance(pointer, self.number(part))
        return pointer

    def _advance(self, pointer: Handle, by: Handle) -> Handle:
        type = _typed(pointer.type, _lanes_of(by))
        return self._op("llvm.getelementptr", type, pointer, by, **pointer_attributes())

    def _ramp(self, stride: Size, lanes: int) -> Handle:
        ramp = self._vector(self._word, range(lanes))
        return self._op("arith.muli", ramp.type, ramp, self.spread(self.number(stride), lanes))

    def _mask(self, lanes: Sequence[bool]) -> Handle:
        return self._vector(ir.IntegerType.get_signless(1), lanes)

    def _vector(self, element: Handle, numbers: Sequence[int]) -> Handle:
        type = _typed(element, len(numbers))
        elements: list[Handle] = [ir.IntegerAttr.get(element, int(number)) for number in numbers]
        return self._op("arith.constant", type, value=ir.DenseElementsAttr.get(elements, type))

    def _shuffle(self, vector: Handle, picks: Sequence[int], second: Handle = None) -> Handle:
        type, mask = (
            _typed(vector.type.element_type, len(picks)),
            ir.DenseI32ArrayAttr.get([*picks]),
        )
        return self._op("llvm.shufflevector", type, vector, second or vector, mask=mask)

    def _op(self, name: str, type: Handle, /, *operands: Handle, **attributes: Handle) -> Handle:
        key = name, type, *operands, *attributes.values()
        if key not in self._made:
            self._made[key] = ir.Operation.create(name, [type], operands, attributes).result
        return self._made[key]


def _offset(cursor: Cursor, point: Point) -> Size:
    return cursor.offset + total(cursor.strides[loop] * at for loop, at in point.items())


def _stride(cursor: Cursor, along: int | None) -> Size:
    return 0 if along is None else cursor.strides[along]


def _lanes_of(value: Handle) -> int:
    type = value.type
    return int(type.shape[0]) if isinstance(type, ir.VectorType) else 1


def _typed(element: Handle, lanes: int) -> Handle:
    return element if lanes == 1 else ir.VectorType.get([lanes], element)


def _in_memory(type: Handle) -> Handle:
    is_bit = isinstance(type, ir.IntegerType) and type.width == 1
    return ir.IntegerType.get_signless(8) if is_bit else type


def _as_word(cursor: Cursor, lanes: int) -> Handle:
    """Without vector registers, LLVM would move a vector an element at a time."""
    return ir.IntegerType.get_signless(8 * cursor.element_bytes * lanes)


def _alignment(cursor: Cursor, bits: int = 64) -> Handle:
    return ir.IntegerAttr.get(ir.IntegerType.get_signless(bits), min(cursor.element_bytes, 4))


def _power_of_two(at_least: int) -> int:
    return 1 << (at_least - 1).bit_length()
