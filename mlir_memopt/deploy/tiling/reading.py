"""Reads a structured op as a loop nest: its operands as cursors, and its body as steps."""

from dataclasses import replace

import numpy as np
from mlir import ir

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.analysis.layouts import StridedLayout, StridedLayouts, dense
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.analysis.structured import StructuredOp
from mlir_memopt.bindings import Handle
from mlir_memopt.deploy.tiling.legality import has_independent_iterations
from mlir_memopt.deploy.tiling.loop_nest import (
    GATHER,
    INDEX,
    LOAD,
    SCALAR,
    BodyStep,
    Cursor,
    LoopNest,
    Steps,
)
from mlir_memopt.execution.upstream import symbol_name
from mlir_memopt.model.records import Value
from mlir_memopt.model.refusal import Refusal, inapplicable
from mlir_memopt.model.sizes import Size

_SHIFTS = ("arith.shli", "arith.shrsi", "arith.shrui")


class NestReader:
    """Reads the structured ops of one function."""

    def __init__(self, memory: Memory, all_globals: list[Handle]) -> None:
        self.memory = memory
        self._globals = {symbol_name(op): op for op in all_globals}
        views = (op.result for op in memory.function.ops if op.name == "memref.view")
        shapes = {view: dense(memory.scalars.shape(view)) for view in views}
        self.layouts = StridedLayouts(memory.scalars, shapes)

    def read(self, structured: StructuredOp) -> LoopNest | Refusal:
        try:
            nest = _BodyReader(self, structured).read()
        except Refusal as refusal:
            return refusal
        return nest if has_independent_iterations(nest) else Refusal("its operands may overlap")

    def constant_behind(self, buffer: Buffer | None) -> Handle:
        """The `memref.global` with the buffer's values, or None."""
        if buffer is None or buffer.op.name != "memref.get_global":
            return None
        op = self._globals[buffer.op.attribute("name").value]
        return op if "constant" in op.attributes and "initial_value" in op.attributes else None

    def cursor(self, view: Value, visited: StridedLayout) -> Cursor:
        """`visited` is in elements of `view`'s base, which may be a `memref.view` of an arena."""
        memory, element = self.memory, view.type.element
        buffer, size = memory.root(view), element.bytes
        is_plain = element.is_scalar and (element.fills_its_bytes or element.text == "i1")
        if buffer is None or size is None or not is_plain or element.text == "index":
            raise inapplicable("an operand is a choice of buffers, or has an unusual element")
        base, start = memory.base(view), 0 * visited.offset
        bounds = [self.layout(view), self.layout(base)]
        while base.op and base.op.name == "memref.view":
            start = start + memory.scalars.value(base.op.operands[1])
            if self.layout(base.op.operands[0]).offset != 0:
                raise inapplicable("an operand is a view of a view with an offset")
            base = memory.base(base.op.operands[0])
        reaches = [
            self._reach(each, start, size) for each in bounds[: 1 + (base is not memory.base(view))]
        ]
        known = [each for each in reaches if each is not None]
        reach = range(max(r.start for r in known), min(r.stop for r in known)) if known else None
        strides = tuple(stride * size for stride in visited.strides)
        return Cursor(base, start + visited.offset * size, strides, size, buffer, reach)

    def _reach(self, layout: StridedLayout, start: Size, size: int) -> range | None:
        """The bytes that a layout stays within, at every size up to the bounds."""
        ranges = self.memory.ranges
        first = ranges.lowest(start + layout.offset * size)
        last = ranges.highest(start + layout.last * size)
        runs_forward = all(ranges.at_most(0, stride) for stride in layout.strides)
        if runs_forward and isinstance(first, int) and isinstance(last, int):
            return range(first, last + size)
        return None

    def layout(self, view: Value) -> StridedLayout:
        layout = self.layouts.of(view)
        if layout is None:
            raise inapplicable("an operand has no known strides")
        return layout


class _BodyReader:
    def __init__(self, reader: NestReader, structured: StructuredOp) -> None:
        self._reader, self._structured = reader, structured
        self._extents = structured.extents(reader.memory.scalars)
        self._still = (0,) * len(self._extents)
        self._steps = Steps()
        self._known: dict[Handle, int] = {}
        self._records = {v.handle: v for op in structured.op.walk() for v in op.operands}

    def read(self) -> LoopNest:
        structured, op = self._structured, self._structured.op
        if structured.maps is None or 0 in self._extents:
            raise inapplicable("it has no iterations, or its indexing is not linear")
        if not structured.sizes_agree(self._reader.memory.scalars):
            raise inapplicable("it cannot run")
        if op.name == "memref.copy":
            results = [self._operand(0)]
        else:
            block = op.handle.regions[0].blocks[0]
            *body, terminator = (each.operation for each in block.operations)
            has_shifts = any(each.name in _SHIFTS for each in body)
            for number, argument in enumerate(block.arguments):
                self._known[argument] = self._operand(number, has_shifts)
            for each in body:
                step = self._step(each)
                self._known[each.result] = step
            results = [self._value(value) for value in terminator.operands]
        outputs = [self._cursor(number) for number in structured.outputs]
        if not outputs:
            raise inapplicable("it has no output")
        return self._steps.nest(self._extents, dict(zip(outputs, results, strict=True))).sorted()

    def _cursor(self, number: int) -> Cursor:
        view, maps = self._structured.operands[number], self._structured.maps or ()
        visited = self._reader.layout(view).through(maps[number], self._extents)
        return self._reader.cursor(view, visited)

    def _operand(self, number: int, may_be_shift: bool = False) -> int:
        operand = self._structured.operands[number]
        if operand.memref is None:
            return self._value(operand.handle)
        cursor, type = self._cursor(number), operand.type.element.handle
        constant = self._reader.constant_behind(cursor.buffer)
        values = constant and constant.attributes["initial_value"]
        if (
            isinstance(values, ir.DenseElementsAttr)
            and ir.ShapedType(values.type).element_type == type
        ):
            if values.is_splat:
                return self._constant(values.get_splat_value())
            if may_be_shift and operand.type.element.text == "i8":
                return self._load_with_known_bits(cursor, values)
        return self._steps.add(BodyStep(LOAD, type, cursor=cursor))

    def _load_with_known_bits(self, cursor: Cursor, values: Handle) -> int:
        """State the bits that all values share. A 64-bit shift by 32 or more is a 32-bit one."""
        type, numbers = values.type.element_type, np.asarray(memoryview(values)).reshape(-1)
        step = self._steps.add(BodyStep(LOAD, type, cursor=cursor))
        anywhere, everywhere = np.bitwise_or.reduce(numbers), np.bitwise_and.reduce(numbers)
        # Leaving the low five open lets layers with other values share a function.
        for name, bits in (("arith.andi", anywhere | 31), ("arith.ori", everywhere & -32)):
            mask = self._constant(ir.IntegerAttr.get(type, int(bits)))
            step = self._steps.add(BodyStep(name, type, (step, mask)))
        return step

    def _constant(self, value: Handle) -> int:
        return self._steps.add(BodyStep("arith.constant", value.type, (), (("value", value),)))

    def _number(self, offset: Size, strides: tuple[Size, ...]) -> int:
        cursor = Cursor(None, offset, strides)
        return self._steps.add(BodyStep(INDEX, ir.IndexType.get(), cursor=cursor))

    def _value(self, value: Handle) -> int:
        if value in self._known:
            return self._known[value]
        if isinstance(value, ir.OpResult) and value.owner.operation.name == "arith.constant":
            return self._step(value.owner.operation)
        if not _is_number(value.type) or value not in self._records:
            raise inapplicable("its body uses something other than a number")
        cursor = Cursor(self._records[value], 0, self._still)
        return self._steps.add(BodyStep(SCALAR, value.type, cursor=cursor))

    def _step(self, op: Handle) -> int:
        if op.name == "linalg.index":
            loop = op.attributes["dim"].value
            return self._number(0, tuple(int(each == loop) for each in range(len(self._still))))
        if op.name == "memref.load":
            return self._gather(op)
        is_simple = len(op.results) == 1 and _is_number(op.result.type)
        if not op.name.startswith(("arith.", "math.")) or not is_simple:
            raise inapplicable(f"its body has a {op.name}")
        named = (op.attributes[position] for position in range(len(op.attributes)))
        attributes = tuple((each.name, each.attr) for each in named)
        inputs = tuple(map(self._value, op.operands))
        if op.name == "math.fpowi" and list(self._steps)[inputs[1]].name != "arith.constant":
            raise inapplicable("its exponent varies")
        return self._steps.add(BodyStep(op.name, op.result.type, inputs, attributes))

    def _gather(self, load: Handle) -> int:
        table, *indices = load.operands
        view, index = self._records[table], ir.IndexType.get()
        cursor = self._reader.cursor(view, self._reader.layout(view))
        address = self._number(0, self._still)
        for value, stride in zip(indices, cursor.strides, strict=True):
            factors = self._value(value), self._number(stride, self._still)
            term = self._steps.add(BodyStep("arith.muli", index, factors))
            address = self._steps.add(BodyStep("arith.addi", index, (address, term)))
        cursor = replace(cursor, strides=self._still)
        return self._steps.add(BodyStep(GATHER, load.result.type, (address,), cursor=cursor))


def _is_number(type: Handle) -> bool:
    is_signless = isinstance(type, ir.IntegerType) and type.is_signless
    return is_signless or isinstance(type, ir.FloatType | ir.IndexType)
