"""Estimates run time from arithmetic and memory traffic. The unit is one multiply-add."""

from mlir_memopt.analysis.indexed import IndexedOp, Operand
from mlir_memopt.analysis.layouts import StridedLayout
from mlir_memopt.model.sizes import estimate, product
from mlir_memopt.model.target import HOST, Target
from mlir_memopt.model.types import MemRef


def op_time(op: IndexedOp, target: Target = HOST) -> int:
    return op.work + target.work_per_byte * sum(map(_traffic, op.operands))


def sliced_time(op: IndexedOp, loop: int, slices: int, target: Target = HOST) -> int:
    """With `loop` cut into `slices`. Each slice reads again what `loop` does not index.

    Cutting the rows of a matmul reads the weights once for each slice.
    """
    repeated = (o for o in op.operands if not any(form.factor(loop) for form in o.indexing.map))
    return op_time(op, target) + target.work_per_byte * (slices - 1) * sum(map(_traffic, repeated))


def _traffic(operand: Operand) -> int:
    return touched_bytes(operand.indexing.layout, operand.buffer.type) if operand.use else 0


def touched_bytes(layout: StridedLayout, memref: MemRef) -> int:
    elements = product(size for size, stride in layout.axes if stride != 0)
    return estimate(elements) * (memref.element.bytes or 0)


def copy_time(bytes: int, target: Target = HOST) -> int:
    return target.work_per_byte * bytes
