"""Finds the values that follow, element by element, from indices and from much smaller buffers."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from mlir_memopt.analysis.buffers import Access, Buffer, position_of
from mlir_memopt.analysis.indexed import IndexedOp, Operand
from mlir_memopt.analysis.layouts import StridedLayout, relocate
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.analysis.structured import StructuredOp
from mlir_memopt.cost.tuning import SMALL_INPUT
from mlir_memopt.model.records import Op
from mlir_memopt.model.refusal import Refusal, unprofitable
from mlir_memopt.model.semantics import READ, WRITE

_MAX_TERMS = 48
"""Of one element. T5's position bias has 20."""


@dataclass(eq=False)
class Formula:
    """An op that sets each element of a buffer once, from that element's own inputs."""

    op: IndexedOp
    inputs: dict[int, "Formula"] = field(default_factory=dict)
    """By operand, those that are formulas too."""
    widest: int = 0
    """The bytes of the largest buffer that must be held to evaluate it."""

    @property
    def buffer(self) -> Buffer:
        return self.op.outputs[0].buffer

    def readers(self, memory: Memory) -> list[Access]:
        """The accesses that may see what it wrote, up to the next write.

        That write is among them unless it replaces everything. So the formula can go only if the
        write does, as an update in place may, whose readers then evaluate both.
        """
        accesses, found, end = self.buffer.accesses, [], None
        start = bisect_right(accesses, self.op.structured.op.end, key=position_of)
        for access in accesses[start:]:
            if end is not None and access.op.start > end:
                break
            if access.use & WRITE:
                end = access.op.end
            is_replacing = access.op.block is self.buffer.home and memory.sets_everything(access)
            if access.use and not is_replacing:
                found.append(access)
        return found


class Term(NamedTuple):
    """A formula at the element that each iteration of some reader needs."""

    formula: Formula
    element: StridedLayout
    """In the formula's buffer, by the reader's loop indices."""

    def locate(self, visited: StridedLayout) -> StridedLayout:
        """Restate a layout by the formula's own loops as one by the reader's."""
        layout = relocate(self.element, self.formula.op.outputs[0].indexing.visited, visited)
        if layout is None:
            raise Refusal("a reader does not step through it along its dimensions")
        return layout

    def own_index(self, loop: int) -> StridedLayout:
        """The formula's own loop index, as an offset and a factor for each loop of the reader."""
        extents = self.formula.op.extents
        return self.locate(
            StridedLayout(0, extents, tuple(int(i == loop) for i in range(len(extents))))
        )


class Expansion:
    """All that it takes to evaluate a term: other terms, and elements of buffers."""

    def __init__(self, root: Term, leaf_bytes: int) -> None:
        """A formula of at most `leaf_bytes` is read from its buffer, not evaluated."""
        self.root = root
        self.inputs: dict[Term, dict[int, Term | StridedLayout]] = {}
        """Where each term finds the operands that it reads. Inner terms come first."""
        self._leaf_bytes = leaf_bytes
        self._add(root, 0)

    @property
    def work(self) -> int:
        """For one element."""
        return sum(term.formula.op.structured.body.work for term in self.inputs)

    def leaves(self) -> Iterator[tuple[Formula, Operand, StridedLayout]]:
        for term, inputs in self.inputs.items():
            for operand in term.formula.op.operands:
                if isinstance(layout := inputs.get(operand.number), StridedLayout):
                    yield term.formula, operand, layout

    def _add(self, term: Term, depth: int) -> None:
        if term in self.inputs:
            return
        if depth + len(self.inputs) >= _MAX_TERMS:
            raise unprofitable("too many ops make it")
        op, inputs = term.formula.op, dict[int, Term | StridedLayout]()
        for operand in (operand for operand in op.operands if operand.use & READ):
            inputs[operand.number] = layout = term.locate(operand.indexing.visited)
            inner = term.formula.inputs.get(operand.number)
            if inner and inner.buffer.estimated_bytes > self._leaf_bytes:
                inputs[operand.number] = deeper = Term(inner, layout)
                self._add(deeper, depth + 1)
        for loop in range(len(op.extents)) if op.structured.body.reads_indices else ():
            term.own_index(loop)
        self.inputs[term] = inputs


def find_formulas(memory: Memory) -> list[Formula]:
    """In program order."""
    found = []
    latest: dict[Buffer, Formula] = {}

    def current(buffer: Buffer, reader: Op) -> Formula | None:
        formula = latest.get(buffer)
        if formula is None or buffer.home is not reader.block:
            return None
        is_changed = memory.is_written(buffer, formula.op.structured.op.end, reader.start - 1)
        return None if is_changed else formula

    for structured in memory.structured_ops:
        op, inputs, widest = structured.op, {}, 0
        has_one_output = structured.maps and len(structured.outputs) == 1
        write = memory.access(structured, structured.outputs[0]) if has_one_output else None
        if write is None or write.buffer.unrelocatable or write.buffer.home is not op.block:
            continue
        for access in memory.accesses_by_op[op]:
            if access.use & READ and (inner := current(access.buffer, op)):
                inputs[access.operand], widest = inner, max(widest, inner.widest)
            elif access.use & READ and not access.buffer.is_constant:
                widest = max(widest, access.buffer.estimated_bytes)
        limit = write.buffer.estimated_bytes * SMALL_INPUT
        if widest <= limit and (indexed := _elementwise(memory, structured)):
            widest = max([widest, *(buffer.estimated_bytes for buffer in indexed.gathered)])
            if widest <= limit:
                found.append(Formula(indexed, inputs, widest))
                latest[write.buffer] = found[-1]
    return found


def _elementwise(memory: Memory, structured: StructuredOp) -> IndexedOp | None:
    if structured.tiles:
        return None
    op = IndexedOp.of(structured.op, memory)
    if op is None or not op.has_independent_elements or not has_exact_body(structured.core):
        return None
    [output] = op.outputs
    is_whole = output.indexing.visited.fills(memory.layout(output.buffer.value).count)
    return op if is_whole else None


def has_exact_body(core: Op) -> bool:
    """Whether it holds no regions, and no fast-math flags.

    With those, LLVM may fuse a product into a sum once one body holds both.
    """
    for op in list(core.walk())[1:]:
        flags = op.attribute("fastmath")
        if op.regions or (flags is not None and "<none>" not in str(flags)):
            return False
    return True
