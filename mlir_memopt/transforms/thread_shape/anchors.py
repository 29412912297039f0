"""The ops that fix how many elements of a vector each lane holds."""

from collections.abc import Iterator, Sequence
from math import gcd, prod
from typing import NamedTuple

from mlir_memopt.bindings import Handle, bindings_of
from mlir_memopt.diagnostics import MemoptError
from mlir_memopt.model.locations import read_location
from mlir_memopt.model.records import Op, Value
from mlir_memopt.model.semantics import READ, WRITE
from mlir_memopt.transforms.thread_shape.matrix_instructions import Subgroup

ELEMENTS_PER_THREAD = "memopt.elements_per_thread"
WARP_REGION = "gpu.warp_execute_on_lane_0"
REDUCTIONS = ("vector.reduction", "vector.multi_reduction")


class Anchor(NamedTuple):
    """`op` makes or needs `value` with this many elements per lane on each dimension."""

    op: Op
    value: Value
    counts: Sequence[int]


def extents(value: Handle) -> list[int] | None:
    """The shape of a vector of fixed size; None for any other live value."""
    type = value.type
    is_fixed = type.__class__.__name__ == "VectorType" and not type.scalable
    return list(type.shape) if is_fixed else None


def anchors_of(op: Op, target: Subgroup) -> list[Anchor]:
    if op.has(ELEMENTS_PER_THREAD):
        return [_annotated(op, target)]
    if op.name == "vector.contract":
        return list(_contraction(op, target))
    return list(_warp_region(op)) if op.name == WARP_REGION else []


def reduction_anchor(op: Op, target: Subgroup) -> Anchor | None:
    """The lanes go to the reduced dimensions, innermost first, and those left over to the rest."""
    shape = extents(op.operands[0].handle)
    if shape is None:
        return None
    reduced = set(op.attribute("reduction_dims") or ())
    lanes = _lanes(op, target)
    for dimension in sorted(range(len(shape)), key=lambda d: (d not in reduced, -d)):
        used = min(lanes, 1 << (shape[dimension] - 1).bit_length())
        shape[dimension], lanes = -(-shape[dimension] // used), lanes // gcd(lanes, used)
    return Anchor(op, op.operands[0], shape)


def _contraction(op: Op, target: Subgroup) -> Iterator[Anchor]:
    """A contraction of several tiles repeats an instruction, so a lane has a share of each tile."""
    shapes = [extents(operand.handle) or [] for operand in op.operands]
    loops = [[r.position for r in m.value.results] for m in op.attribute("indexing_maps")]
    lhs, rhs, acc = map(set, loops)
    roles = {"m": (lhs & acc) - rhs, "n": (rhs & acc) - lhs, "k": (lhs & rhs) - acc}
    if not (all(shapes) and all(roles.values()) and "<add>" in str(op.attribute("kind"))):
        return
    # Batch dimensions, and all but the innermost of each role, are not split among lanes.
    role_of = {max(candidates): role for role, candidates in roles.items()}
    lengths = {
        role_of[loop]: length
        for indices, shape in zip(loops, shapes, strict=True)
        for loop, length in zip(indices, shape, strict=True)
        if loop in role_of
    }
    left, right, total = (str(operand.handle.type.element_type) for operand in op.operands)
    for found in target.instructions:
        tile = {"m": found.m, "n": found.n, "k": found.k}
        has_types = left == right and left in found.inputs and total in found.accumulators
        if has_types and all(lengths[role] % tile[role] == 0 for role in tile):
            break
    else:
        return
    shares = (found.lhs, found.rhs, found.acc)
    for operand, indices, shape, share in zip(op.operands, loops, shapes, shares, strict=True):
        counts = [
            length // tile[role] * share[role] if (role := role_of.get(loop)) else length
            for loop, length in zip(indices, shape, strict=True)
        ]
        yield Anchor(op, operand, counts)
    yield Anchor(op, op.result, counts)


def _warp_region(op: Op) -> Iterator[Anchor]:
    """Outside the region a vector has one lane's type, which is its thread shape on both sides."""
    outer = (*op.operands[1:], *op.results)
    inner = (*op.body.arguments, *op.body.terminator.operands)
    for per_lane, whole in zip(outer, inner, strict=True):
        if (shape := extents(per_lane.handle)) is not None:
            yield Anchor(op, per_lane, shape)
            yield Anchor(op, whole, shape)


def _annotated(op: Op, target: Subgroup) -> Anchor:
    def error(problem: str) -> MemoptError:
        return MemoptError(f"'{ELEMENTS_PER_THREAD}' {problem}", read_location(op.handle.location))

    # A write's data is its last vector operand, but for `transfer_write`, where a mask may follow.
    data = op.operands[:1] if op.name == "vector.transfer_write" else op.operands
    vectors = [value for value in (*data, *op.results) if extents(value.handle)]
    if not vectors or op.semantics.use not in (READ, WRITE):
        raise error(f"belongs on a read or write of a fixed-size vector, not on '{op.name}'")
    value, ir = vectors[-1], bindings_of(op.handle).ir
    shape, stated = value.handle.type.shape, op.attribute(ELEMENTS_PER_THREAD)
    if isinstance(stated, ir.IntegerAttr) and getattr(stated.type, "width", 64) <= 64:
        counts = [*[1] * (len(shape) - 1), stated.value]
    elif isinstance(stated, ir.DenseI64ArrayAttr) and len(stated) == len(shape):
        counts = list(stated)
    else:
        raise error(f"must be an integer, or an array<i64> of length {len(shape)}")
    pairs = list(zip(shape, counts, strict=True))
    if any(count < 1 or length % count for length, count in pairs):
        raise error(f"gives each thread {spell(counts)}, which does not divide {spell(shape)}")
    needed, lanes = prod(length // count for length, count in pairs), _lanes(op, target)
    if needed > lanes:
        raise error(
            f"gives each thread {spell(counts)} of {spell(shape)}, "
            f"which takes {needed} lanes; the subgroup has {lanes}"
        )
    return Anchor(op, value, counts)


def _lanes(op: Op, target: Subgroup) -> int:
    around = op.block.opaque
    while around and around.name != WARP_REGION:
        around = around.block.opaque
    return max(1, around.attribute("warp_size").value) if around else target.lanes


def spell(counts: Sequence[int | None]) -> str:
    return "x".join("?" if count is None else str(count) for count in counts)
