"""The registers that one thread needs for its share of a function's vectors."""

from dataclasses import dataclass
from math import prod

from mlir_memopt.bindings import Handle, bindings_of
from mlir_memopt.model.data_layout import data_layout_at
from mlir_memopt.model.flow import forwarded
from mlir_memopt.model.records import Function, Op, Value
from mlir_memopt.model.semantics import Kind
from mlir_memopt.solvers.spans import stack_up

THREAD_SHAPE = "memopt.thread_shape"
_REGISTER_BITS = 32


@dataclass(frozen=True)
class RegisterUsage:
    """32-bit registers per thread. Scalars, and vectors of unknown thread shape, are left out."""

    peak: int
    peak_op: Op
    by_op: dict[Op, int]
    """All that is live at each op that makes or uses a vector. Combine these by `max`."""


def register_usage(function: Function) -> RegisterUsage | None:
    """An estimate from the thread shapes that the function is annotated with; None without any."""
    registers = _registers_by_value(function)
    if not registers:
        return None
    # Entry p + 1 is what is live after position p, so a result may take a dying operand's place.
    spans = ((v.position + 1, _last_needed(v), count) for v, count in registers.items())
    live = stack_up(spans, len(function.ops) + 1)
    by_op = {
        op: max(live[op.start], live[op.end + 1])
        for op in function.ops
        if any(value in registers for value in (*op.operands, *op.results))
    }
    peak_op = max(by_op, key=by_op.__getitem__, default=function.op)
    return RegisterUsage(by_op.get(peak_op, 0), peak_op, by_op)


def _registers_by_value(function: Function) -> dict[Value, int]:
    ir = bindings_of(function.op.handle).ir
    shapes: dict[Value, Handle] = {
        argument: function.op.attribute("arg_attrs")[argument.index][THREAD_SHAPE]
        for argument in function.arguments
        if function.argument_has(argument.index, THREAD_SHAPE)
    }
    for op in function.ops:
        if op.results and isinstance(annotation := op.attribute(THREAD_SHAPE), ir.ArrayAttr):
            shapes.update(zip(op.results, annotation, strict=False))
    index_bits = data_layout_at(function.op.handle).index_bits
    registers = {
        value: count
        for value, shape in shapes.items()
        if (count := _registers(value.handle.type, shape, index_bits))
    }
    # Block arguments carry no annotation: they are as large as what is passed to them.
    for op in function.ops if registers else ():
        for source, target in forwarded(op):
            if source in registers and target.op is None:
                registers[target] = max(registers[source], registers.get(target, 0))
    return registers


def _registers(type: Handle, shape: Handle, index_bits: int) -> int:
    ir = bindings_of(type).ir
    if not (isinstance(type, ir.VectorType) and isinstance(shape, ir.DenseI64ArrayAttr)):
        return 0
    if len(shape) != type.rank or min(shape, default=1) < 1:
        return 0
    width: int = getattr(type.element_type, "width", index_bits)
    bits = 1 << (width - 1).bit_length()  # The 19 bits of a tf32 take a whole register.
    return -(-prod(map(int, shape)) * bits // _REGISTER_BITS)


def _last_needed(value: Value) -> int:
    """A use in a loop that does not define the value keeps it to the end of the loop."""
    home, last = value.home, value.position + 1
    for user in value.users:
        last = max(last, user.start)
        block = user.block
        while block is not home and block.parent is not home.parent:
            if block.parent.kind in (Kind.LOOP, Kind.PARALLEL):
                last = max(last, block.parent.end)
            block = block.parent.block
        if block is not home:  # Branches may lead back to the use.
            last = max(last, home.parent.regions[-1][-1].end)
    return last
