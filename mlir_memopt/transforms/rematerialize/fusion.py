"""Evaluates a formula in the bodies of its readers, so that it needs no buffer.

    linalg.generic outs(%mask) { select(j <= i, 0, -inf) }
    linalg.generic ins(%scores, %mask) outs(%y) { a + b }

becomes

    linalg.generic ins(%scores) outs(%y) { a + select(j <= i, 0, -inf) }

A value that is read just once is left to slicing, which adds no work.
"""

from collections import Counter, defaultdict
from functools import partial
from typing import NamedTuple

from mlir_memopt.analysis.buffers import Access, Buffer
from mlir_memopt.analysis.indexed import IndexedOp
from mlir_memopt.analysis.layouts import StridedLayout
from mlir_memopt.analysis.lifetimes import lifetime, step_of
from mlir_memopt.cost.dependences import Dependences
from mlir_memopt.cost.live_bytes import Change
from mlir_memopt.cost.tuning import SMALL_INPUT
from mlir_memopt.model.affine import Linear, LinearMap
from mlir_memopt.model.records import Block, Op, Value
from mlir_memopt.model.refusal import Refusal, inapplicable, limited, unprofitable
from mlir_memopt.model.semantics import READ
from mlir_memopt.model.sizes import Size, Symbol, estimate, variable
from mlir_memopt.passes.function_pass import Remarks
from mlir_memopt.rewriting.bodies import open_generic, repeat_body
from mlir_memopt.rewriting.builder import Builder
from mlir_memopt.rewriting.rewriter import Rewriter
from mlir_memopt.transforms.rematerialize.formulas import (
    Expansion,
    Formula,
    Term,
    find_formulas,
    has_exact_body,
)


class _Reader(NamedTuple):
    op: IndexedOp
    expansions: dict[int, Expansion]
    """By the operand that each replaces."""


class Fusion:
    """Chooses backward, so that a formula which only fed chosen ones goes with them."""

    def __init__(self, dependences: Dependences, spare_work: Counter[Block], smallest: int) -> None:
        """It takes the work that it adds out of `spare_work`."""
        self._dependences, self._memory = dependences, dependences.memory
        self._spare_work = spare_work
        self._readers: dict[Op, _Reader] = {}
        self._gone: dict[Op, Formula] = {}
        self._leaves: set[tuple[Op, int]] = set()
        """The operands of formulas that readers now take over, which must stay in their buffers."""
        self._outcomes: list[tuple[Buffer, Refusal | int]] = []
        for formula in reversed(find_formulas(self._memory)):
            self._visit(formula, dependences.goal.weigh(formula.buffer) >= smallest)

    def apply(self, rewriter: Rewriter, remarks: Remarks) -> None:
        for buffer, outcome in reversed(self._outcomes):
            if isinstance(outcome, Refusal):
                remarks.kept(buffer, outcome)
            else:
                readers = "its reader" if outcome == 1 else f"its {outcome} readers"
                remarks.did(buffer.op, f"computed {{}} in {readers}", buffer)
        for reader in self._readers.values():
            _rewrite(rewriter, reader)
        for op in (*self._readers, *self._gone):
            rewriter.editor.erase(op)

    def _visit(self, formula: Formula, is_large: bool) -> None:
        structured, every = formula.op.structured, formula.readers(self._memory)
        if any((access.op, access.operand) in self._leaves for access in every):
            return
        reads = [access for access in every if access.op not in self._gone]
        if every and not reads and not structured.body.aborts:
            self._gone[structured.op] = formula
        elif is_large and not (structured.is_move or structured.fill_value):
            try:
                if self._is_read_again(formula, reads):
                    self._fuse(formula, reads)
            except Refusal as refusal:
                self._outcomes.append((formula.buffer, refusal))

    def _is_read_again(self, formula: Formula, reads: list[Access]) -> bool:
        """Whether an element is read by two ops, by one that broadcasts it, or in a loop."""
        if len({access.op for access in reads}) != 1:
            return bool(reads)
        structured = reads[0].structured
        visited = self._memory.visited(structured, reads[0].operand) if structured else None
        in_loop = reads[0].op.block is not formula.buffer.home
        return in_loop or (visited is not None and not visited.is_injective)

    def _fuse(self, formula: Formula, reads: list[Access]) -> None:
        ops = [self._reader(formula, access, reads) for access in reads]
        terms = [
            Term(formula, op.operand(access.operand).indexing.visited)
            for op, access in zip(ops, reads, strict=True)
        ]
        if formula.op.structured.body.aborts and not any(map(self._checks_all, terms, reads)):
            raise Refusal("the op that makes it asserts, and no reader takes every element")
        # If evaluating everything costs too much, the formulas with small buffers are held.
        for leaf_bytes in (0, int(formula.buffer.estimated_bytes * SMALL_INPUT)):
            expansions = [Expansion(term, leaf_bytes) for term in terms]
            work = Counter({formula.buffer.home: -formula.op.work})
            for access, expansion in zip(reads, expansions, strict=True):
                work[access.op.block] += estimate(expansion.root.element.count) * expansion.work
            if all(added <= self._spare_work[block] for block, added in work.items()):
                break
        else:
            raise limited("computing it in its readers would pass the cap on added work")
        self._hold_inputs(formula, reads, expansions)

        self._spare_work.subtract(work)
        self._gone[formula.op.structured.op] = formula
        self._outcomes.append((formula.buffer, len({access.op for access in reads})))
        for op, access, expansion in zip(ops, reads, expansions, strict=True):
            reader = self._readers.setdefault(access.op, _Reader(op, {}))
            reader.expansions[access.operand] = expansion
            self._leaves.update((f.op.structured.op, o.number) for f, o, _ in expansion.leaves())

    def _reader(self, formula: Formula, access: Access, reads: list[Access]) -> IndexedOp:
        op, home = access.op, formula.buffer.home
        indexed = IndexedOp.of(op, self._memory)
        is_in_order = (op.block.concurrent, op.block.opaque) == (home.concurrent, home.opaque)
        if not (indexed and is_in_order and access.use == READ and _takes_a_body(indexed)):
            raise inapplicable(f"'{op.name}' cannot compute it in a body of its own", op)
        # In `m[i, j] = x[i, j] + m[0, j]`, all rows but the first read the new `m[0, j]`.
        overwrites = any(output.buffer is formula.buffer for output in indexed.outputs)
        if overwrites and not indexed.has_independent_elements:
            raise Refusal("a reader overwrites elements that it has yet to read", op)
        replaced = {other.operand for other in reads if other.op is op}
        replaced.update(self._readers[op].expansions if op in self._readers else ())
        kept = (operand for operand in indexed.operands if operand.number not in replaced)
        bounded = {form.sole_input for operand in kept for form in operand.indexing.map}
        if not bounded.issuperset(range(len(indexed.extents))):
            raise inapplicable("its shape is all that gives a reader's loop its length", op)
        return indexed

    def _checks_all(self, term: Term, read: Access) -> bool:
        """Whether the reader is sure to evaluate the formula's assertions for every element."""
        buffer, (offset, sizes, strides) = term.formula.buffer, term.element
        once = tuple(
            1 if s == 0 and isinstance(n, int) else n for n, s in zip(sizes, strides, strict=True)
        )
        count = self._memory.layout(buffer.value).count
        return read.op.block is buffer.home and StridedLayout(offset, once, strides).fills(count)

    def _hold_inputs(
        self, formula: Formula, reads: list[Access], expansions: list[Expansion]
    ) -> None:
        """What the formulas read must stay unchanged, and live, until the last reader ends."""
        memory, buffer = self._memory, formula.buffer
        last = step_of(buffer.home, reads[-1].op)
        inputs: dict[Buffer, list[Op]] = defaultdict(list)
        for expansion in expansions:
            for inner, operand, _ in expansion.leaves():
                inputs[operand.buffer].append(inner.op.structured.op)
            for inner, _ in expansion.inputs:
                for table in inner.op.gathered:
                    inputs[table].append(inner.op.structured.op)
        for source, ops in inputs.items():
            if memory.is_written(source, min(op.start for op in ops) - 1, last.end):
                raise Refusal("what it is made from may change before it is read")
        end = last.end if reads[-1] is buffer.accesses[-1] else last.start - 1
        changes = [Change(formula.op.structured.op.start, end, buffer, -1)]
        changes += (
            Change(lifetime(source, memory.function).last + 1, last.end, source)
            for source in inputs
            if source.pinned is None
        )
        if not self._dependences.live.try_commit(changes):
            raise unprofitable("holding what it is made from would raise the peak")


def _takes_a_body(op: IndexedOp) -> bool:
    """A named contraction or convolution stays as it is, for back ends to recognise."""
    structured = op.structured
    is_generic = structured.core.name == "linalg.generic"
    is_plain = is_generic or op.outputs[0].indexing.visited.is_injective
    return is_plain and not structured.tiles and has_exact_body(structured.core)


def _rewrite(rewriter: Rewriter, reader: _Reader) -> None:
    """Put before the reader a generic with the formulas' inputs in place of their buffers."""
    structured, memory = reader.op.structured, rewriter.memory
    assert structured.maps is not None
    kept = [n for n in range(len(structured.operands)) if n not in reader.expansions]
    leaves: dict[tuple[Value, StridedLayout], int] = {}
    for expansion in reader.expansions.values():
        for formula, operand, layout in expansion.leaves():
            base = memory.base(formula.op.structured.operands[operand.number])
            leaves.setdefault((base, layout), len(leaves))
    views = [_operand(rewriter, base, layout, structured.op) for base, layout in leaves]
    generic = open_generic(
        rewriter.builder(structured.op),
        [*(view for view, _ in views), *(structured.operands[n] for n in kept)],
        [*(forms for _, forms in views), *(structured.maps[n] for n in kept)],
        len(views) + len(kept) - len(structured.outputs),
        structured.core,
    )
    end, arguments = generic.body.terminator, generic.body.arguments
    builder = rewriter.builder(end)
    indices = _Indices(builder)
    scalars: dict[Term, Value] = {}

    def element(term: Term, inputs: dict[int, Term | StridedLayout], number: int) -> Value:
        value = term.formula.op.structured.operands[number]
        if value.memref is None:
            return value
        source = inputs[number]
        return (
            scalars[source]
            if isinstance(source, Term)
            else arguments[leaves[memory.base(value), source]]
        )

    for expansion in reader.expansions.values():
        for term, inputs in expansion.inputs.items():
            if term not in scalars:
                builder.origin = core = term.formula.op.structured.core
                given = partial(element, term, inputs), partial(indices.of_term, term)
                [scalars[term]] = repeat_body(builder, core, *given)
    own = dict(zip(kept, arguments[len(views) :], strict=True))
    own.update((number, scalars[each.root]) for number, each in reader.expansions.items())
    builder.origin = structured.core
    for number, value in enumerate(
        repeat_body(builder, structured.core, own.__getitem__, indices.of)
    ):
        rewriter.editor.set_operand(end, number, value)


def _operand(
    rewriter: Rewriter, base: Value, visited: StridedLayout, before: Op
) -> tuple[Value, LinearMap]:
    """A view with a dimension for each loop that moves it, and its indexing map."""
    loops = [loop for loop, stride in enumerate(visited.strides) if stride != 0]
    sizes, strides = (tuple(entries[loop] for loop in loops) for entries in visited[1:])
    view = rewriter.view(base, StridedLayout(visited.offset, sizes, strides), before)
    return view, tuple(Linear(0, ((loop, 1),)) for loop in loops)


class _Indices:
    """The loop indices of the generic, and those of the formulas as sums of them."""

    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._known: dict[int, Value] = {}

    def of(self, loop: int) -> Value:
        if loop not in self._known:
            builder, type = self._builder, self._builder.ir.IndexType.get()
            self._known[loop] = builder.op(
                "linalg.index", [], type, dim=builder.integer(loop)
            ).result
        return self._known[loop]

    def of_term(self, term: Term, loop: int) -> Value:
        index: Size
        index, _, factors = term.own_index(loop)
        for own, factor in enumerate(factors):
            if factor != 0:
                index = index + variable(Symbol(self.of(own).id)) * factor
        return self._builder.index(index)
