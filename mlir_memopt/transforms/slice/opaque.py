"""Ops that no indexing maps describe in full, restated so that they can be sliced too.

    scf.for %e = 0 to 2048 {                         %m      (e) -> (e, 0)    read
      %row = memref.subview %m[%e, 0] [1, 8]
      %sum = memref.subview %out[%t, 0] [1, 8]       %out    (e) -> (0, 0)    updated
      linalg.add ins(%row, %sum) outs(%sum)
    }

As in `StructuredOp.outer_maps`, a 0 stands for anywhere along that dimension. What a loop or a body
does at places that are not known becomes an operand that shows the whole buffer and never moves.
Such a buffer cannot be inner, and `check_outer` lets it be written only in the original order. That
is all that a scatter or a histogram needs.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mlir_memopt.analysis.buffers import Access
from mlir_memopt.analysis.indexed import IndexedOp, Indexing, Operand
from mlir_memopt.analysis.layouts import StridedLayout
from mlir_memopt.analysis.loops import Bounds, bounds_of, trip_count
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.analysis.structured import Body, StructuredOp
from mlir_memopt.model.affine import Linear
from mlir_memopt.model.records import Op
from mlir_memopt.model.semantics import ESCAPE, FREE, READ, UPDATE, WRITE, Kind
from mlir_memopt.model.sizes import Size, Symbol, estimate, symbols_of, total, variable, with_value

_ANYWHERE, _FIRST_LOOP = Linear(0, ()), Linear(0, ((0, 1),))
_FIRST_INDEX = {"memref.load": 1, "memref.store": 2}
_NAMING = (Kind.VIEW, Kind.GLOBAL)
_PLAIN = (Kind.PURE, Kind.ACCESS, Kind.STRUCTURED, Kind.CHOICE, Kind.YIELD)
_SOFTMAX_WORK = 19
"""For each element: a maximum, a difference, an exponential, a sum and a division."""


class Site(NamedTuple):
    """The access in a loop that an operand stands for."""

    access: Access
    inner_loops: Sequence[Op]
    """Those whose counters its offset depends on. The operand has a dimension for each."""
    indices: Sequence[int]
    """Of a load or a store, the operands whose values are now part of the layout's offset."""


class OpaqueOp(IndexedOp):
    def __init__(
        self,
        structured: StructuredOp,
        operands: list[Operand],
        sites: dict[int, Site] | None = None,
        bounds: Bounds | None = None,
    ) -> None:
        super().__init__(structured, operands, [])
        self.sites = sites or {}
        """By operand number, those that move with a loop. Dimension 0 counts its iterations."""
        self.bounds = bounds
        """Set for an `scf.for`."""


def opaque_op(op: Op, memory: Memory) -> OpaqueOp | None:
    if op.results:
        return None
    if op.name == "linalg.softmax":
        return _softmax(op, memory)
    if op.name == "scf.for":
        return _loop(op, memory)
    return _with_effects(op, memory) if op.name == "linalg.generic" else None


def _softmax(op: Op, memory: Memory) -> OpaqueOp | None:
    """It has a loop for each dimension but the one that it normalises."""
    along, sizes = op.attribute("dimension").value, memory.scalars.shape(op.operands[0])
    extents = (*sizes[:along], *sizes[along + 1 :])
    forms = [Linear(0, ((loop, 1),)) for loop in range(len(extents))]
    indexing = (*forms[:along], _ANYWHERE, *forms[along:])
    operands = []
    for access in sorted(memory.accesses_by_op.get(op, ()), key=lambda access: access.operand):
        layout = memory.layouts.of(access.value)
        if layout is None or any(estimate(size) <= 0 for size in sizes):
            return None
        use = Indexing(layout, indexing, extents)
        operands.append(Operand(access.buffer, access.operand, access.use & UPDATE, use))
    body = Body((READ, WRITE), 1, estimate(sizes[along]) * _SOFTMAX_WORK)
    structured = StructuredOp(op, op, body, None, (), outer_maps=(indexing, indexing))
    return OpaqueOp(structured, operands) if len(operands) == 2 else None


def _with_effects(op: Op, memory: Memory) -> OpaqueOp | None:
    """A generic whose body stores or branches."""
    own = memory.accesses_by_op.get(op, ())
    structured = own[0].structured if own else None
    if not (structured and structured.maps and _is_plain(op)):
        return None
    if any(inner.name.startswith("linalg.") and inner.regions for inner in list(op.walk())[1:]):
        return None  # Its `linalg.index` would be taken for the outer op's.
    indexed = IndexedOp.with_maps(structured, structured.maps, memory)
    if indexed is None:
        return None
    operands = list(indexed.operands)
    for number, access in enumerate(_nested(op, memory), len(op.operands)):
        if (whole := _whole(memory, access, number, indexed.extents)) is None:
            return None
        operands.append(whole)
    return OpaqueOp(structured, operands) if any(o.use & WRITE for o in operands) else None


def _loop(op: Op, memory: Memory) -> OpaqueOp | None:
    """If it moves through some temporary, by the same distance in each iteration."""
    bounds = next(iter(bounds_of(op, memory.scalars) or ()), None)
    trips = bounds and bounds.trips
    is_index = op.operands[0].handle.type == memory.snapshot.ir.IndexType.get()
    if not (bounds and trips and is_index and estimate(trips) > 1 and _is_plain(op)):
        return None
    if not (isinstance(bounds.step, int) and bounds.step > 0):
        return None
    operands, sites = [], {}
    for number, access in enumerate(_nested(op, memory)):
        if found := _moving(memory, op, bounds, access):
            (offset, sizes, strides), sites[number] = found
            layout = StridedLayout(offset, (trips, *sizes), strides)
            indexing = Indexing(layout, (_FIRST_LOOP, *[_ANYWHERE] * len(sizes)), (trips,))
            operands.append(Operand(access.buffer, number, access.use & UPDATE, indexing))
        elif whole := _whole(memory, access, number, (trips,)):
            operands.append(whole)
        else:
            return None
    is_useful = any(not site.access.buffer.unrelocatable for site in sites.values())
    if not (is_useful and any(operand.use & WRITE for operand in operands)):
        return None
    aborts = any(inner.kind is Kind.GUARD for inner in op.walk())
    body = Body((), 0, _work(op.body.ops, memory), aborts=aborts, has_effects=True)
    return OpaqueOp(StructuredOp(op, op, body, None, ()), operands, sites, bounds)


def _is_plain(outer: Op) -> bool:
    """Whether it only computes, loads and stores, so that other ops may run between its slices.

    An assertion guards all that follows it, unless it is in the body of a structured op.
    """
    for op in list(outer.walk())[1:]:
        if op.kind is Kind.GUARD and op.block.parent.kind is Kind.STRUCTURED:
            continue
        if op.semantics.fence or (op.name.startswith("affine.") and op.kind is not Kind.PURE):
            return False
        is_known = op.kind in _PLAIN or op.name == "scf.for"
        if op.kind not in _NAMING and (not is_known or any(v.memref for v in op.results)):
            return False
        if op.semantics.allocator:
            return False
    return True


def _nested(outer: Op, memory: Memory) -> Iterator[Access]:
    for op in list(outer.walk())[1:]:
        yield from memory.accesses_by_op.get(op, ())


def _whole(memory: Memory, access: Access, number: int, extents: Sequence[Size]) -> Operand | None:
    layout = memory.layouts.of(access.buffer.value)
    if layout is None or access.use & (ESCAPE | FREE):
        return None
    indexing = Indexing(layout, (_ANYWHERE,) * len(layout.sizes), tuple(extents))
    return Operand(access.buffer, number, access.use & UPDATE, indexing)


def _moving(
    memory: Memory, loop: Op, bounds: Bounds, access: Access
) -> tuple[StridedLayout, Site] | None:
    """What the first iteration may touch. The first stride is the distance to the next one's."""
    op, layout = access.op, memory.layouts.of(access.value)
    is_own_op = access.structured is not None and not access.structured.tiles
    is_element = op.name in _FIRST_INDEX and op.block.parent.kind is not Kind.STRUCTURED
    if not (layout and access.takes_any_layout and (is_own_op or is_element)):
        return None
    if access.use & ESCAPE:
        return None

    def varies(size: Size) -> set[Symbol]:
        homes = {
            symbol: memory.snapshot.values[symbol.value_id].home for symbol in symbols_of(size)
        }
        return {symbol for symbol, home in homes.items() if loop.start < home.start <= loop.end}

    own, inner = _counter(loop), _inner_loops(memory, loop, op)
    offset, sizes, indices = layout.offset, [*layout.sizes], []
    for d in range(len(sizes)) if is_element else ():
        position = _FIRST_INDEX[op.name] + d
        index = memory.scalars.value(op.operands[position])
        if own in varies(index) and varies(index) <= {own, *inner}:
            offset, sizes[d] = offset + index * layout.strides[d], 1
            indices.append(position)
    used = [counter for counter in inner if counter in varies(offset)]
    slopes = [with_value(offset, s, 1) - with_value(offset, s, 0) for s in (own, *used)]
    base = offset - total(variable(s) * n for s, n in zip((own, *used), slopes, strict=True))
    # A square, or any value but a counter, leaves something in `base` that varies.
    if slopes[0] == 0 or any(map(varies, (base, *slopes, *sizes, *layout.strides))):
        return None
    first = StridedLayout(
        base + slopes[0] * bounds.lower,
        (*(inner[counter][1] for counter in used), *sizes),
        (slopes[0] * bounds.step, *slopes[1:], *layout.strides),
    )
    return first, Site(access, [inner[counter][0] for counter in used], indices)


def _counter(loop: Op) -> Symbol:
    return Symbol(loop.body.arguments[0].id)


def _inner_loops(memory: Memory, outer: Op, op: Op) -> dict[Symbol, tuple[Op, Size]]:
    """The loops between the two whose counters stay from 0 to below a known number."""
    found, index = {}, outer.operands[0].handle.type
    while (op := op.block.parent) is not outer:
        is_loop = op.name == "scf.for" and op.operands[0].handle.type == index
        for bounds in (bounds_of(op, memory.scalars) or ()) if is_loop else ():
            (lower, _, step), trips = bounds, bounds.trips
            numbers = [n for n in (lower, step, trips) if isinstance(n, int)]
            if len(numbers) == 3 and numbers[0] >= 0 and min(numbers[1:]) > 0:
                found[_counter(op)] = op, lower + step * (numbers[2] - 1) + 1
    return found


def _work(ops: Sequence[Op], memory: Memory) -> int:
    work = 0
    for op in ops:
        if op.structured and op.structured.maps:
            work += op.structured.work(memory.scalars)
        else:
            inner = sum(_work(block.ops, memory) for region in op.regions for block in region)
            work += 1 + inner * max(estimate(trip_count(op, memory.scalars) or 1), 1)
    return work
