"""Keeps the loops that were raised, and puts them back unless a transform has changed their ops."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from mlir_memopt.analysis.memory import Memory
from mlir_memopt.analysis.scalars import Scalars
from mlir_memopt.model.records import Op, Value
from mlir_memopt.model.semantics import Kind
from mlir_memopt.model.sizes import Size, symbols_of
from mlir_memopt.rewriting.builder import Builder
from mlir_memopt.rewriting.detached import DetachedLoop
from mlir_memopt.rewriting.editor import Editor
from mlir_memopt.rewriting.rewriter import Rewriter
from mlir_memopt.transforms.nests.affine_values import symbol_builder
from mlir_memopt.transforms.nests.distribution import are_apart
from mlir_memopt.transforms.nests.generics import Generic
from mlir_memopt.transforms.nests.statements import Nest, Temporary

_MAX_BETWEEN = 256
"""Allocations, frees and views between two ops of a nest. It bounds the search."""


class Original:
    """The loops of a nest, and what its generics looked like when they were made."""

    def __init__(
        self,
        editor: Editor,
        scalars: Scalars,
        nest: Nest,
        generics: Sequence[Generic],
        temporaries: dict[Temporary, Value],
        results: Sequence[Op],
        helpers: Sequence[Op],
    ) -> None:
        """`results` load what the loops yielded. `helpers` are all the other new ops."""
        self.generics, self.temporaries = generics, temporaries
        self._editor, self._nest, self._results = editor, nest, results
        self._views = {op.result: op for op in helpers if op.kind is Kind.VIEW}
        self._made = [value for _, value in self._uses()]
        self._states = [_state(generic.op) for generic in generics]
        self.detached = DetachedLoop(editor, nest.op)
        captured = self.detached.captured
        self._shapes = {value: scalars.shape(value) for value in captured if value.memref}
        index = editor.ir.IndexType.get()
        self._sizes = {v: scalars.value(v) for v in captured if v.handle.type == index}

    def restore(self, rewriter: Rewriter) -> bool:
        """Replace the generics by the loops, which may now work on other buffers."""
        memory, ops = rewriter.memory, [generic.op for generic in self.generics]
        if any(op.erased for op in ops) or list(map(_state, ops)) != self._states:
            return False
        values = self._buffers_now(memory)
        if values is None or not self._is_in_one_piece(memory, ops):
            return False
        if self._nest.moves_accesses and not self._are_apart(memory, values):
            return False
        missing = [value for value in self.detached.captured if value not in values]
        if not all(self._can_supply(value, ops[-1]) for value in missing):
            return False
        values.update({value: self._supply(value, ops[-1]) for value in missing})
        self.detached.put_back(values, before=ops[-1])
        for op in self.detached.loop.walk():
            if op.name == "memref.dim" and op.operands[0] not in self._shapes:
                rewriter.resolve_size(op)
        for load, result in zip(self._results, self.detached.loop.results, strict=True):
            self._editor.replace_uses(load.result, result)
        for op in (*self._results, *ops):
            self._editor.erase(op)
        return True

    def _buffers_now(self, memory: Memory) -> dict[Value, Value] | None:
        """For each memref of the loops, the one of the same shape that all its uses have now."""
        values: dict[Value, Value] = {}
        for (old, new), made in zip(self._uses(), self._made, strict=True):
            if made in self._views and new is not made:
                return None
            while made in self._views and new in self._views:
                new = self._views[new].operands[0]
            if isinstance(old, Temporary):
                if new is not self.temporaries[old]:
                    return None
            elif (
                values.setdefault(old, new) is not new
                or new.type.element is not old.type.element
                or memory.scalars.shape(new) != self._shapes[old]
            ):
                return None
        return values

    def _uses(self) -> Iterator[tuple[Value | Temporary, Value]]:
        """Each buffer that a new op stands for, and the operand that the op has for it now."""
        for generic in self.generics:
            yield from zip((place.buffer for place in generic.places), generic.views, strict=True)
            yield from ((buffer, load.operands[0]) for buffer, load in generic.gathers)
        for result, load in zip(self._nest.results, self._results, strict=True):
            yield result.place.buffer, load.operands[0]

    def _is_in_one_piece(self, memory: Memory, ops: list[Op]) -> bool:
        """Whether the generics still run back to back, and nothing else uses their temporaries."""
        for earlier, later in pairwise(ops):
            between = earlier.next
            for _ in range(_MAX_BETWEEN):
                if between is None or between is later or not _is_set_up(memory, between):
                    break
                between = between.next
            if between is not later:
                return False
        own = {*ops, *self._results}
        roots = (memory.root(value) for value in self.temporaries.values())
        return all(root and all(access.op in own for access in root.accesses) for root in roots)

    def _are_apart(self, memory: Memory, values: dict[Value, Value]) -> bool:
        """The loops interleave what the generics do in turn, so outputs must not have come to
        share storage with anything, as they do when the last one is made to work in place."""
        stored = {place.buffer for each in self._nest.statements for place in each.stores}
        return are_apart(
            memory, [new for old, new in values.items() if old in stored], values.values()
        )

    def _can_supply(self, value: Value, at: Op) -> bool:
        if value in self._nest.scalar_buffers or self._is_defined(value, at):
            return True
        if value in self._sizes:
            values = self._editor.snapshot.values
            symbols = symbols_of(self._sizes[value])
            return all(self._is_defined(values[symbol.value_id], at) for symbol in symbols)
        return False

    def _supply(self, value: Value, at: Op) -> Value:
        """A bound or a scalar buffer, which the generics did not use, may be gone or come later."""
        if self._is_defined(value, at):
            return value
        if value.memref is None:
            size: Size = self._sizes[value]
            return symbol_builder(self._editor, size, at).index(size)
        return Builder(self._editor, at, value.op).alloc(
            value.type, [1] * len(self._shapes[value]), 0
        )

    def _is_defined(self, value: Value, at: Op) -> bool:
        if value.op and value.op.erased:
            return False
        if value.home.contains(at):
            return value.position < at.start
        return value.home.parent is self._editor.function.op  # Ops never leave their block.


def _state(generic: Op) -> object:
    """What a transform must change in order to make it compute something else."""
    body = [(op, op.operands[bool(op.name == "memref.load") :]) for op in generic.body.ops]
    return len(generic.operands), generic.attribute("indexing_maps"), body


def _is_set_up(memory: Memory, op: Op) -> bool:
    if op.name == "memref.dealloc":
        root = memory.root(op.operands[0])
        return root is not None and root.pinned is None
    is_allocation = op.name in ("memref.alloc", "memref.alloca", "memref.dim")
    return is_allocation or (op.kind in (Kind.VIEW, Kind.PURE, Kind.GLOBAL) and not op.regions)
