"""Spreads thread shapes from the anchors, forward to users and backward to producers.

Where two shapes meet on a value, one may be a broadcast of the other: 1x1 and 4x1 give 4x1. Any
other difference is a conflict, since elements would have to move between lanes:

    %a = vector.transfer_read ... {memopt.elements_per_thread = array<i64: 4, 1>}
    %b = vector.transfer_read ... {memopt.elements_per_thread = array<i64: 1, 4>}
    %c = arith.addf %a, %b     // No lane holds both operands of most of these sums.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from mlir_memopt.analysis.use_def import Dataflow, Edge
from mlir_memopt.bindings import Handle
from mlir_memopt.diagnostics import Diagnostic, MemoptError
from mlir_memopt.model.locations import read_location
from mlir_memopt.model.records import Function, Op, Value
from mlir_memopt.transforms.thread_shape.anchors import (
    REDUCTIONS,
    anchors_of,
    extents,
    reduction_anchor,
    spell,
)
from mlir_memopt.transforms.thread_shape.matrix_instructions import Subgroup

_ALIGNED_AT_THE_END = (
    "vector.broadcast",
    "vector.extract",
    "vector.fma",
    "vector.insert",
    "vector.multi_reduction",  # Its accumulator.
    "vector.yield",
)


class _Share(NamedTuple):
    """A lane's elements along one dimension, and the anchor that says so."""

    elements: int
    anchor: Op
    is_made: bool
    """It comes from an anchor's result, so a later need for more is met by a broadcast."""


_Shares: TypeAlias = Sequence[_Share | None]


class ThreadShapes:
    """Raises `MemoptError` on a conflict. Linear: a dimension only goes from unknown to 1 to N."""

    def __init__(self, function: Function, target: Subgroup) -> None:
        self._flow = Dataflow()
        self._shares: dict[Handle, _Shares] = {}
        self._changed: dict[Handle, None] = {}
        self.unmatched: list[Op] = []
        """The contractions that no matrix instruction of the target computes."""

        made: list[tuple[Handle, _Shares]] = []
        needed: list[tuple[Handle, _Shares]] = []
        for op in function.ops:
            anchors = anchors_of(op, target)
            if op.name == "vector.contract" and not anchors:
                self.unmatched.append(op)
            for _, value, counts in anchors:
                is_made = (value.op or value.home.parent) is op
                shares = [_Share(count, op, is_made) for count in counts]
                (made if is_made else needed).append((value.handle, shares))
        for offers in (made, needed):
            for handle, offer in offers:
                self._meet(handle, offer, is_need=offers is needed)
            self._settle()
        # A reduction works on any shape, so it decides only what nothing else did.
        for op in function.ops:
            if op.name in REDUCTIONS and (anchor := reduction_anchor(op, target)):
                handle = anchor.value.handle
                known = self._shares.get(handle) or [None] * len(anchor.counts)
                pairs = zip(known, anchor.counts, strict=True)
                self._meet(handle, [old or _Share(n, op, False) for old, n in pairs], is_need=True)
                self._settle()

    def of(self, value: Value) -> list[int] | None:
        """Elements per lane on each dimension; 1 on one that is only ever broadcast."""
        shares = self._shares.get(value.handle)
        return None if shares is None else [share.elements if share else 1 for share in shares]

    def unknown(self, function: Function) -> Iterator[tuple[Op, Value]]:
        """The first result of each group of tied vectors that no anchor reaches."""
        seen = set(self._shares)
        group: list[Handle] = []

        def joins(edge: Edge) -> bool:
            new = [v for v in (edge.source, edge.target) if v not in seen] if _ties(edge) else []
            seen.update(new)
            group.extend(new)
            return False

        for op in function.ops:
            for result in op.results:
                if result.handle not in seen and extents(result.handle):
                    yield op, result
                    seen.add(result.handle)
                    group.append(result.handle)
                while group:
                    member = group.pop()
                    self._flow.spread([member], "forward", joins)
                    self._flow.spread([member], "backward", joins)

    def _settle(self) -> None:
        """Spread until nothing changes. A walk ends at an anchor, or where it adds nothing new."""
        while self._changed:
            self._flow.spread(list(self._changed), "forward", self._forward)
            known, self._changed = list(self._changed), {}
            self._flow.spread(known, "backward", self._backward)

    def _forward(self, edge: Edge) -> bool:
        return self._carry(edge.source, edge.target, _ties(edge), is_need=False)

    def _backward(self, edge: Edge) -> bool:
        ties = [(there, here) for here, there in _ties(edge)]
        return self._carry(edge.target, edge.source, ties, is_need=True)

    def _carry(self, known: Handle, to: Handle, ties: list[tuple[int, int]], is_need: bool) -> bool:
        if not ties:
            return False
        offer: list[_Share | None] = [None] * to.type.rank
        for here, there in ties:
            share = self._shares[known][here]
            offer[there] = share._replace(is_made=False) if share and is_need else share
        return self._meet(to, offer, is_need)

    def _meet(self, value: Handle, offer: _Shares, is_need: bool) -> bool:
        """Add to what is known of a value. Returns whether that changed."""
        known = self._shares.get(value) or [None] * len(offer)
        pairs = [(old, new) for old, new in zip(known, offer, strict=True) if old and new]
        more = [(old, new) for old, new in pairs if old.elements < new.elements]
        fewer = [(old, new) for old, new in pairs if old.elements > new.elements]
        # 4x1 against 1x4 is a transpose between lanes: no broadcast turns either into the other.
        clashes = [pair for pair in more + fewer if min(s.elements for s in pair) > 1]
        if clash := clashes or (fewer and more):
            raise _conflict(value, (known, clash[0][0].anchor), (offer, clash[0][1].anchor))
        met = [
            new
            if old is None
            or (new and new.elements > old.elements and not (is_need and old.is_made))
            else old
            for old, new in zip(known, offer, strict=True)
        ]
        if met == known:
            return False
        self._shares[value] = met
        self._changed[value] = None
        return True


def _ties(edge: Edge) -> list[tuple[int, int]]:
    """Pairs of a source and a target dimension that are split among lanes in the same way."""
    if edge.source is None or edge.target is None:
        return []
    source, target, op = extents(edge.source), extents(edge.target), edge.op
    if not (source and target):
        return []
    name = op.name
    if name == "vector.transpose":
        return [(here, there) for there, here in enumerate(op.attributes["permutation"])]
    if name == "vector.multi_reduction" and edge.source == op.operands[0]:
        reduced = set(op.attributes["reduction_dims"])
        kept = (dimension for dimension in range(len(source)) if dimension not in reduced)
        return [(here, there) for there, here in enumerate(kept)]
    if name == "vector.shape_cast":
        before, after = ([d for d, n in enumerate(shape) if n != 1] for shape in (source, target))
        is_same = [source[d] for d in before] == [target[d] for d in after]
        return list(zip(before, after, strict=True)) if is_same else []
    if edge.is_forwarded or name.startswith(("arith.", "math.")) or name in _ALIGNED_AT_THE_END:
        trailing = zip(reversed(range(len(source))), reversed(range(len(target))), strict=False)
        return [(here, there) for here, there in trailing if source[here] == target[there]]
    return []


def _conflict(value: Handle, *sides: tuple[_Shares, Op]) -> MemoptError:
    shapes = [spell([share.elements if share else None for share in shares]) for shares, _ in sides]
    notes = tuple(
        Diagnostic(
            "note", f"{shape} comes from this '{op.name}'", read_location(op.handle.location)
        )
        for shape, (_, op) in zip(shapes, sides, strict=True)
    )
    message = f"conflicting thread shapes for {value.type}: {' against '.join(shapes)}"
    return MemoptError(message, read_location(value.location), notes)
