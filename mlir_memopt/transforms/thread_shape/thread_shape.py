"""`memopt-thread-shape`: how many elements of each vector one lane of a subgroup holds.

    %sum = vector.contract %a, %b, %zero : ... into vector<16x16xf32>
    %y = math.exp %sum : vector<16x16xf32>

On 64 lanes the matrix instruction leaves four rows of one column in each, so both ops gain

    {memopt.thread_shape = [array<i64: 4, 1>]}

Ops that fix a shape, like this contraction, are `anchors`. `propagation` spreads it from there.
"""

from dataclasses import dataclass
from typing import Any

from mlir_memopt.diagnostics import Diagnostic
from mlir_memopt.model.locations import read_location
from mlir_memopt.model.records import Function
from mlir_memopt.passes.base import Pass, option
from mlir_memopt.passes.session import Session
from mlir_memopt.transforms.thread_shape.matrix_instructions import TARGETS, TargetName
from mlir_memopt.transforms.thread_shape.propagation import ThreadShapes
from mlir_memopt.usage.registers import THREAD_SHAPE


@dataclass(frozen=True)
class ThreadShape(Pass):
    """Annotate vector code for a whole subgroup with each lane's share of every value."""

    name = "memopt-thread-shape"

    target: TargetName = option("amdgpu", "whose matrix instructions and subgroup size to use")

    def apply(self, session: Session) -> None:
        with session.working():
            snapshot, target = session.program.snapshot, TARGETS[self.target]
            # All are solved first, so that a conflict leaves the module as it was.
            solved = {function: ThreadShapes(function, target) for function in snapshot.functions}
            for function, shapes in solved.items():
                self._report(session, function, shapes)
                _annotate_results(snapshot.ir, function, shapes)
                _annotate_arguments(snapshot.ir, function, shapes)

    def _report(self, session: Session, function: Function, shapes: ThreadShapes) -> None:
        for op in shapes.unmatched:
            message = f"no matrix instruction of '{self.target}' fits this contraction"
            session.emit(Diagnostic("warning", message, read_location(op.handle.location)))
        for op, value in shapes.unknown(function):
            message = f"the thread shape of {value.handle.type} is unknown: no anchor reaches it"
            session.emit(Diagnostic("remark", message, read_location(op.handle.location)))


def _annotate_results(ir: Any, function: Function, shapes: ThreadShapes) -> None:
    for op in function.ops:
        counts = [shapes.of(result) for result in op.results]
        if any(counts):
            arrays = [ir.DenseI64ArrayAttr.get(shape or []) for shape in counts]
            op.handle.attributes[THREAD_SHAPE] = ir.ArrayAttr.get(arrays)
        elif op.has(THREAD_SHAPE):
            del op.handle.attributes[THREAD_SHAPE]


def _annotate_arguments(ir: Any, function: Function, shapes: ThreadShapes) -> None:
    count = len(function.op.attribute("function_type").value.inputs)
    old = function.op.attribute("arg_attrs") or [()] * count
    new = []
    for argument, attributes in zip(function.arguments, old, strict=False):
        entries = {entry.name: entry.attr for entry in attributes if entry.name != THREAD_SHAPE}
        if shape := shapes.of(argument):
            entries[THREAD_SHAPE] = ir.DenseI64ArrayAttr.get(shape)
        new.append(ir.DictAttr.get(entries))
    if any(map(len, [*old, *new])):
        function.op.handle.attributes["arg_attrs"] = ir.ArrayAttr.get(new)
