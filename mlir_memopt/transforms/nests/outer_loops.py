"""Lets a nest that is no structured op be sliced along its outer loops all the same.

    affine.for %b = 0 to 64 {                   linalg.generic ins(%a) outs(%c) {memopt.outer_loops}
      affine.for %k = 0 to 256 step 8 {     =>    with the maps (b) -> (b, 0, 0)
        vector.load %a[%b, %k, ...]
        vector.store ..., %c[%b, ...]

The generic only stands in for the loops. It says that iteration `b` keeps to `%a[b]` and `%c[b]`,
and nothing else. Each slice of it then becomes a copy of the loops, vector code and all.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from math import prod

from mlir_memopt.analysis.loops import bounds_of, trip_count
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.analysis.scalars import Scalars
from mlir_memopt.analysis.structured import OUTER_LOOPS, StructuredOp
from mlir_memopt.model.affine import Linear, LinearMap
from mlir_memopt.model.records import Op, Value
from mlir_memopt.model.semantics import Kind
from mlir_memopt.model.sizes import as_int, estimate
from mlir_memopt.rewriting.builder import Builder
from mlir_memopt.rewriting.detached import DetachedLoop
from mlir_memopt.rewriting.editor import Editor
from mlir_memopt.transforms.nests.attributes import Attributes
from mlir_memopt.transforms.nests.distribution import are_apart
from mlir_memopt.transforms.nests.generics import empty_generic
from mlir_memopt.transforms.nests.indices import LOOPS, AffineMaps
from mlir_memopt.transforms.nests.nest_reader import MAX_DEPTH, is_scalar_op

_LOADS = ("memref.load", "affine.load", "vector.load", "affine.vector_load")
_STORES = ("memref.store", "affine.store", "vector.store", "affine.vector_store")
_STRUCTURE = (*LOOPS, "affine.if", "scf.if", "memref.alloca", "memref.alloca_scope")
_UNUSED = -1
"""The dimension that a loop indexes in an access that does not depend on it."""


@dataclass
class OuterLoop:
    depth: int
    """How many loops of the nest are around it."""
    dimensions: dict[Value, int]
    """The dimension that it indexes, in each memref that depends on it."""

    @property
    def extent(self) -> int:
        buffer, dimension = next(iter(self.dimensions.items()))
        return (buffer.type.shape or ())[dimension] or 0


class Outline:
    """What a nest does to the memrefs from outside it."""

    def __init__(self, memory: Memory, maps: AffineMaps, nest: Op) -> None:
        self.nest = nest
        self.accesses: dict[Value, list[Op]] = {}
        self.written: dict[Value, None] = {}
        self.work = 0
        self.loops: list[OuterLoop] = []
        """Empty if the nest cannot be sliced."""
        self._memory, self._maps = memory, maps
        if not nest.results and self._visit(nest, 1, 0) and self._writes_are_plain():
            self._find_loops()

    def _is_inner(self, value: Value) -> bool:
        return self.nest.start < value.home.start <= self.nest.end

    def _visit(self, op: Op, runs: int, depth: int) -> bool:
        """Whether the op only loads, computes and stores."""
        self.work += runs
        if op.name in _LOADS or op.name in _STORES:
            return self._add_access(op)
        if op.name not in _STRUCTURE and op.kind is not Kind.YIELD:
            return is_scalar_op(op) or (op.name == "scf.reduce" and not op.operands)
        has_memrefs = any(value.memref for value in (*op.operands, *op.results))
        if depth > MAX_DEPTH or (has_memrefs and op.name != "memref.alloca"):
            return False
        if op.name in LOOPS:
            runs *= max(estimate(trip_count(op, self._memory.scalars) or 1), 1)
        inner = (each for region in op.regions for block in region for each in block.ops)
        return all(self._visit(each, runs, depth + 1) for each in inner)

    def _add_access(self, op: Op) -> bool:
        buffer = op.operands[op.name in _STORES]
        if (*op.results, *op.operands)[0].memref or op.has("alignment"):
            return False
        if self._is_inner(buffer):
            return True
        self.accesses.setdefault(buffer, []).append(op)
        if op.name in _STORES:
            self.written[buffer] = None
        # A view may give a dimension of size 1 any stride, but vectors need the last to be 1.
        has_rows = buffer.type.element.fills_its_bytes and (buffer.type.shape or [1])[-1] != 1
        return has_rows or "vector" not in op.name

    def _writes_are_plain(self) -> bool:
        """Whether each element that it stores to has just one name and index in the nest."""
        layouts = [self._memory.layouts.of(buffer) for buffer in self.written]
        is_injective = all(layout and layout.is_injective for layout in layouts)
        return (
            bool(layouts) and is_injective and are_apart(self._memory, self.written, self.accesses)
        )

    def _find_loops(self) -> None:
        """Of the perfectly nested loops, those whose iterations may run in separate slices."""
        loop: Op | None = self.nest
        depth = 0
        while loop and loop.name in ("affine.for", "scf.for") and not loop.results:
            bounds = next(iter(bounds_of(loop, self._memory.scalars) or ()), None)
            is_plain = bounds and (bounds.lower, bounds.step) == (0, 1)
            is_plain = is_plain and (loop.name == "scf.for" or not loop.operands)
            extent = bounds.upper if bounds and is_plain else None
            if isinstance(extent, int) and extent > 1:
                dimensions = self._dimensions(loop.body.arguments[0], extent) or {}
                is_parallel = dimensions.keys() >= self.written.keys()
                if is_parallel or (depth == 0 and self._takes_in_order(dimensions)):
                    self.loops.append(OuterLoop(depth, dimensions))
            loop, depth = inner_loop(loop), depth + 1
        if self.loops and self._hides_a_scatter():
            self.loops = []

    def _takes_in_order(self, indexed: Iterable[Value]) -> bool:
        """Whether it is a scatter or the like: one nest that works its way through a temporary.

        Slices of the outermost loop keep the order of all iterations, whatever those store.
        """
        loops = [op for op in self.nest.walk() if op.name in LOOPS]
        is_one_nest = all(outer.contains(inner) for outer, inner in pairwise(loops))
        roots = map(self._memory.root, indexed)
        return is_one_nest and any(root and not root.unrelocatable for root in roots)

    def _hides_a_scatter(self) -> bool:
        """Whether a longer `scf.for` walks through a temporary. Slicing can cut that as it stands.

        A stand-in for the loops inside it would no longer show which row each iteration loads.
        """
        scalars, longest = self._memory.scalars, max(loop.extent for loop in self.loops)
        outer = self.nest if self.loops[0].depth else self.nest.block.parent
        if outer.name != "scf.for" or estimate(trip_count(outer, scalars) or 0) <= longest:
            return False
        loads = (op for op in outer.body.arguments[0].users if op.name == "memref.load")
        return self._takes_in_order(op.operands[0] for op in loads if self.nest.contains(op))

    def _dimensions(self, variable: Value, extent: int) -> dict[Value, int] | None:
        """None unless the variable is only used as it is, to index one whole dimension of each
        memref. A slice then needs no more than a lower trip count."""
        dimensions: dict[Value, int] = {}
        users = set(variable.users)
        for buffer, accesses in self.accesses.items():
            found = {self._dimension(access, variable) for access in accesses}
            users.difference_update(accesses)
            if found == {_UNUSED}:
                continue
            dimension, shape = found.pop(), buffer.type.shape or ()
            if found or dimension is None or shape[dimension] != extent:
                return None
            dimensions[buffer] = dimension
        return None if users else dimensions

    def _dimension(self, access: Op, variable: Value) -> int | None:
        first = 2 if access.name in _STORES else 1
        indices = access.operands[first:]
        if access.operands[0] is variable:
            return None
        if variable not in indices:
            return _UNUSED
        forms: LinearMap | None = tuple(Linear(0, ((n, 1),)) for n in range(len(indices)))
        if access.name.startswith("affine."):
            forms = self._maps.of(access.attribute("map"))
        using = [
            (dimension, form)
            for dimension, form in enumerate(forms or ())
            if any(indices[input] is variable for input, _ in form.terms)
        ]
        if not forms or len(using) != 1 or using[0][1].sole_input is None:
            return None
        moved = (*access.results, *access.operands)[0].handle.type
        spanned = moved.rank if "vector" in access.name else 0
        return using[0][0] if using[0][0] < len(forms) - spanned else None


def inner_loop(loop: Op) -> Op | None:
    """The one op in its body that does more than compute a scalar."""
    ops = [op for op in loop.body.ops[:-1] if not is_scalar_op(op)]
    return ops[0] if len(ops) == 1 else None


class StandIn:
    """Replaces the nest of an outline by a generic, and each clone of that by the nest."""

    def __init__(self, editor: Editor, attributes: Attributes, outline: Outline) -> None:
        self._editor, self._attributes, self._loops = editor, attributes, outline.loops
        nest, written = outline.nest, outline.written
        before = nest.next
        assert before is not None
        self._detached = DetachedLoop(editor, nest)
        inputs = [value for value in self._detached.captured if value not in written]
        self._operands = [*inputs, *written]
        maps = tuple(map(self._map, self._operands))
        builder = Builder(editor, before, nest)
        given = attributes.of_generic(len(self._loops), maps, len(inputs))
        self._extents = [loop.extent for loop in self._loops]
        work = builder.integer(min(outline.work // prod(self._extents), 2**62))
        self.op, _ = empty_generic(
            builder, self._operands, len(inputs), given | {OUTER_LOOPS: work}
        )

    def write(self, structured: StructuredOp, scalars: Scalars) -> None:
        editor, op = self._editor, structured.op
        values = dict(zip(self._operands, op.operands, strict=True))
        loop = self._detached.put_copy(values, before=op)
        depth = 0
        for outer, old, new in zip(
            self._loops, self._extents, structured.extents(scalars), strict=True
        ):
            for _ in range(outer.depth - depth):
                loop = inner_loop(loop) or loop
            depth = outer.depth
            if new != old and loop.name == "scf.for":
                editor.set_operand(loop, 1, Builder(editor, loop).index(as_int(new)))
            elif new != old:
                bound = self._attributes.parse(f"affine_map<() -> ({as_int(new)})>")
                editor.set_attributes(loop, {"upperBoundMap": bound})
        editor.erase(op)

    def _map(self, operand: Value) -> LinearMap:
        forms = [Linear(0, ())] * len(operand.memref.shape or () if operand.memref else ())
        for number, loop in enumerate(self._loops):
            if operand in loop.dimensions:
                forms[loop.dimensions[operand]] = Linear(0, ((number, 1),))
        return tuple(forms)
