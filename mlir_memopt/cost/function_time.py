"""Estimates the run time of whole functions, in the unit of `cost/time.py`."""

from collections.abc import Mapping
from statistics import fmean

from mlir_memopt.analysis.layouts import StridedLayouts, dense
from mlir_memopt.analysis.loops import bounds_of
from mlir_memopt.analysis.program import Program
from mlir_memopt.analysis.scalars import Scalars
from mlir_memopt.analysis.structured import StructuredOp
from mlir_memopt.cost.time import copy_time, touched_bytes
from mlir_memopt.model.records import Block, Function, Op, Value
from mlir_memopt.model.semantics import Kind
from mlir_memopt.model.sizes import NOMINAL_EXTENT, Symbol, estimate

_MOST_SAMPLES = 128
"""The iterations of a loop nest that are timed one by one. It keeps the estimate linear."""
_UNSIGNED_LESS = 6  # A predicate of `arith.cmpi`.


def function_times(program: Program) -> dict[Function, float]:
    """The time of one call of each function. A dynamic size is at its bound, if it has one."""
    times: dict[Function, float] = {}
    for function in program.functions:
        memory = program.memory(function)
        structured = {each.op: each for each in memory.structured_ops}
        called = {call: program.earlier_callee(function, call) for call in memory.calls}
        calls = {call: times[callee] for call, callee in called.items() if callee}
        given = {
            symbol: estimate(memory.scalars.symbol(symbol))
            for value in function.arguments
            for dimension in range(len(value.type.shape or ()) if value.memref else 0)
            for symbol in [Symbol(value.id, "size", dimension)]
        }
        timer = _Timer(program, structured, calls, given, _MOST_SAMPLES)
        times[function] = sum(map(timer.block, function.op.regions[0]))
    return times


class _Timer:
    """Times ops with the `given` sizes and induction variables."""

    def __init__(
        self,
        program: Program,
        structured: Mapping[Op, StructuredOp],
        calls: Mapping[Op, float],
        given: Mapping[Symbol, int],
        samples: int,
    ) -> None:
        self._program, self._structured, self._calls = program, structured, calls
        self._given, self._samples = given, samples
        self._scalars = Scalars(program.snapshot, given)
        self._layouts = StridedLayouts(self._scalars)

    def block(self, block: Block) -> float:
        return sum(map(self._op, block.ops))

    def _op(self, op: Op) -> float:
        if structured := self._structured.get(op):
            return self._structured_op(structured)
        if op.kind in (Kind.LOOP, Kind.PARALLEL):
            return self._loop(op)
        regions = list(op.regions)
        if op.name == "scf.if" and (holds := self._holds(op.operands[0])) is not None:
            regions = [regions[0 if holds else 1]]
        times = [sum(map(self.block, region)) for region in regions]
        inner = max(times) if op.kind is Kind.CHOICE else sum(times)
        return 1 + inner + self._calls.get(op, 0)

    def _structured_op(self, structured: StructuredOp) -> float:
        touched = 0
        for value, use in zip(structured.operands, structured.body.uses, strict=True):
            if use and value.memref and value.type.shape is not None:
                layout = self._layouts.of(value) or dense(
                    self._scalars.shape(value)
                )  # In an arena.
                touched += touched_bytes(layout, value.type)
        return structured.work(self._scalars) + copy_time(touched)

    def _loop(self, loop: Op) -> float:
        """The iterations of a streaming loop differ: a stage may fire on every fourth only."""
        ranges = bounds_of(loop, self._scalars)
        if not ranges:
            return NOMINAL_EXTENT * sum(self.block(each) for r in loop.regions for each in r)
        first, *others = (
            range(estimate(a), estimate(b), max(1, estimate(c))) for a, b, c in ranges
        )
        trips = float(len(first))
        for other in others:
            trips *= len(other)
        if not trips:
            return 0
        # An odd stride meets every remainder of a power of two equally often.
        stride = (len(first) // self._samples) | 1
        picked = (
            first[::stride] if self._samples > 1 and _varies(loop) else [first[len(first) // 2]]
        )
        samples, counter = max(1, self._samples // len(picked)), Symbol(loop.body.arguments[0].id)
        shared = self._program, self._structured, self._calls
        timers = (_Timer(*shared, {**self._given, counter: at}, samples) for at in picked)
        return trips * fmean(timer.block(loop.body) for timer in timers)

    def _holds(self, flag: Value) -> bool | None:
        op = flag.op
        if op and op.name == "arith.andi":
            sides = [self._holds(side) for side in op.operands]
            return False if False in sides else None if None in sides else True
        if op and op.name == "arith.cmpi" and op.attribute("predicate").value == _UNSIGNED_LESS:
            match [self._scalars.value(side) for side in op.operands]:
                case [int(left), int(right)]:
                    return left % 2**64 < right % 2**64
        value = self._scalars.value(flag)
        return bool(value) if isinstance(value, int) else None


def _varies(loop: Op) -> bool:
    return any(
        op.kind is Kind.CHOICE or any(None in (v.type.shape or ()) for v in op.results if v.memref)
        for op in loop.walk()
    )
