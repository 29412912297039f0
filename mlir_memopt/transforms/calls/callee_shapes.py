"""Hands the bounds of a function's arguments on to the private functions that it calls."""

from collections import defaultdict

from mlir_memopt.analysis.memory import Memory
from mlir_memopt.analysis.program import Program
from mlir_memopt.model.max_shapes import MAX_SHAPE, set_max_shape
from mlir_memopt.model.records import Function, Value
from mlir_memopt.passes.session import Session


def bound_callees(session: Session) -> None:
    with session.working():
        program = session.program
        functions = program.functions if program.callers else []
        if not any(f.argument_has(a.index, MAX_SHAPE) for f in functions for a in f.arguments):
            return
        passed: dict[Value, list[list[int] | None]] = defaultdict(list)
        for function in reversed(functions):
            if not function.is_public and function not in program.reentered:
                _bound(program, function, passed)
            memory = program.memory(function)
            for call in memory.calls:
                if callee := program.callee(function, call):
                    for parameter, operand in zip(callee.arguments, call.operands, strict=False):
                        if _is_dynamic(parameter):
                            passed[parameter].append(_highest(memory, operand))


def _bound(program: Program, callee: Function, passed: dict[Value, list[list[int] | None]]) -> None:
    for parameter in callee.arguments:
        shapes = [shape for shape in passed[parameter] if shape is not None]
        is_stated = callee.argument_has(parameter.index, MAX_SHAPE)
        if shapes and shapes == passed[parameter] and not is_stated:
            bound = [max(sizes) for sizes in zip(*shapes, strict=True)]
            set_max_shape(callee.op.handle, parameter.index, bound)
            program.changed(callee)


def _is_dynamic(value: Value) -> bool:
    return None in (value.type.shape or ()) if value.memref else str(value.handle.type) == "index"


def _highest(memory: Memory, value: Value) -> list[int] | None:
    if not (value.memref or memory.ranges.at_most(0, memory.scalars.value(value))):
        return None
    sizes = memory.scalars.shape(value) if value.memref else [memory.scalars.value(value)]
    highs = [memory.ranges.highest(size) for size in sizes]
    numbers = [high for high in highs if isinstance(high, int) and 0 <= high < 2**63]
    return numbers if numbers == highs else None
