"""Fills a constant in where it is needed, so that no buffer is held just to remember it."""

from itertools import groupby

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.analysis.lifetimes import step_of
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.analysis.structured import StructuredOp
from mlir_memopt.model.records import Op, Value
from mlir_memopt.model.semantics import READ, WRITE, Kind
from mlir_memopt.passes.function_pass import Remarks
from mlir_memopt.rewriting.rewriter import Rewriter

_AS_GOOD_AS_WORK = 128
"""So many ops of any kind. It bounds the search, which keeps the pass linear."""


def fill_instead_of_copying(rewriter: Rewriter, remarks: Remarks) -> None:
    """A copy, transpose or broadcast of a constant buffer becomes a fill."""
    memory = rewriter.refresh()
    constants: dict[Buffer, tuple[Op, Value]] = {}
    for structured in memory.structured_ops:
        op, scalar = structured.op, structured.fill_value
        if (
            constants
            and structured.tiles is None
            and structured.is_move
            and _covers_target(structured)
        ):
            source = memory.root(structured.operands[0])
            if source in constants and _still_holds(memory, source, constants[source][0], op):
                scalar = constants[source][1]
                remarks.did(op, "filled a copy of the constant {} directly", source)
                rewriter.builder(op).fill(scalar, structured.operands[1])
                rewriter.editor.erase(op)
        write = memory.access(structured, structured.outputs[0]) if scalar else None
        if scalar and write and not write.buffer.unrelocatable and memory.sets_everything(write):
            constants[write.buffer] = op, scalar


def _covers_target(move: StructuredOp) -> bool:
    loops = [form.sole_input for form in move.maps[1]] if move.maps else [None]
    return len(loops) == len(move.bounds) and set(loops) == set(range(len(loops)))


def _still_holds(memory: Memory, buffer: Buffer, fill: Op, reader: Op) -> bool:
    if not fill.block.contains(reader):
        return False
    # A loop around the reader may write later in one iteration and read in the next.
    return not memory.is_written(buffer, fill.end, step_of(fill.block, reader).end)


def refill_before_uses(rewriter: Rewriter, remarks: Remarks) -> None:
    """Repeat a fill before each later use of it. Splitting then gives each its own buffer."""
    memory = rewriter.refresh()
    filled = (
        memory.root(structured.operands[-1])
        for structured in memory.structured_ops
        if structured.fill_value
    )
    for buffer in dict.fromkeys(filled):
        if buffer and not buffer.unrelocatable:
            _refill(rewriter, remarks, buffer)


def _refill(rewriter: Rewriter, remarks: Remarks, buffer: Buffer) -> None:
    memory = rewriter.memory
    constant: tuple[Op, Value] | None = None
    previous = buffer.op
    for step, group in groupby(buffer.accesses, lambda access: step_of(buffer.home, access.op)):
        accesses = list(group)
        write = accesses[0]
        replaces = len(accesses) == 1 and write.op is step and memory.sets_everything(write)
        uses_contents = not replaces and any(access.use & (READ | WRITE) for access in accesses)
        if constant and uses_contents and _work_between(previous, step):
            remarks.did(step, "refilled {} here rather than hold it", buffer)
            rewriter.builder(step, constant[0]).fill(constant[1], buffer.value)
        if any(access.use & WRITE for access in accesses):
            scalar = write.structured.fill_value if replaces and write.structured else None
            constant = (step, scalar) if scalar else None
        if replaces or uses_contents:
            previous = step


def _work_between(earlier: Op, later: Op) -> bool:
    op = earlier.next
    for _ in range(_AS_GOOD_AS_WORK):
        if op is None or op is later:
            return False
        if (op.kind in (Kind.CALL, Kind.STRUCTURED) or op.regions) and op.name != "linalg.fill":
            break
        op = op.next
    return True
