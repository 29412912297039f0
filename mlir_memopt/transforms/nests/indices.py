"""Reads the index arithmetic of a nest: subscripts, loop bounds and conditions."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from mlir_memopt.analysis.scalars import Scalars
from mlir_memopt.bindings import Handle
from mlir_memopt.model.affine import LinearMap, read_map
from mlir_memopt.model.records import Op, Value
from mlir_memopt.model.refusal import Refusal
from mlir_memopt.model.sizes import Size, divide, estimate
from mlir_memopt.transforms.nests.subscripts import Subscript, applied, linear_sum

LOOPS = ("affine.for", "scf.for", "affine.parallel", "scf.parallel")
_SIGNS = {"arith.addi": 1, "index.add": 1, "arith.subi": -1, "index.sub": -1}
ORDERS = {0: [(1, 0), (-1, 0)], 2: [(-1, -1)], 3: [(-1, 0)], 4: [(1, -1)], 5: [(1, 0)]}
"""By `arith.cmpi` predicate: it holds if each `sign * (left - right) + shift` is not negative."""


class Iterations(NamedTuple):
    """An induction variable is `first + step * i` for `i` below `extent`, but skips any value
    below one of `lowers`, or not below one of `uppers`."""

    first: Subscript
    step: int
    extent: Size
    lowers: list[Subscript]
    uppers: list[Subscript]


class AffineMaps:
    """Reads each affine map and integer set once."""

    def __init__(self, ir: Any) -> None:
        self._ir = ir
        self.index = ir.IndexType.get()
        self._read: dict[Handle, LinearMap | None] = {}

    def of(self, attribute: Handle) -> LinearMap | None:
        if attribute not in self._read:
            self._read[attribute] = read_map(self._ir, attribute.value)
        return self._read[attribute]

    def of_set(self, attribute: Handle) -> LinearMap | None:
        """Forms that are not negative within the set. The bindings only give a set's text."""
        if attribute not in self._read:
            inputs, _, text = str(attribute).removeprefix("affine_set<").partition(" : (")
            forms = []
            for form, relation in re.findall(r"([^,]+) ([>=])= 0", text):
                forms += [form, f"-({form})"] if relation == "=" else [form]
            parsed = self._ir.Attribute.parse(f"affine_map<{inputs} -> ({', '.join(forms)})>")
            self._read[attribute] = self.of(parsed)
        return self._read[attribute]


class Indices:
    """The index values of one nest, told in program order."""

    def __init__(self, scalars: Scalars, maps: AffineMaps, nest: Op) -> None:
        self.known: dict[Value, Subscript] = {}
        self._scalars, self._maps, self._nest = scalars, maps, nest

    def is_inner(self, value: Value) -> bool:
        return self._nest.start < value.home.start <= self._nest.end

    def of(self, value: Value) -> Subscript | None:
        if value in self.known or self.is_inner(value):
            return self.known.get(value)
        return Subscript(self._scalars.value(value))

    def learn(self, op: Op) -> Subscript | None:
        """The subscript that an op computes, if it does."""
        if len(op.results) != 1 or op.result.handle.type != self._maps.index:
            return None
        if found := self._evaluate(op):
            self.known[op.result] = found
        return found

    def of_access(self, op: Op, first_index: int) -> tuple[Subscript, ...] | None:
        indices = op.operands[first_index:]
        if op.name.startswith("affine."):
            return self._apply(self._maps.of(op.attribute("map")), indices)
        return _all([self.of(index) for index in indices])

    def of_condition(self, choice: Op) -> tuple[Subscript, ...] | None:
        """Subscripts that are all not negative just where an `if` takes its first branch."""
        if choice.name == "affine.if":
            return self._apply(self._maps.of_set(choice.attribute("condition")), choice.operands)
        return self._of_boolean(choice.operands[0])

    def iterations(self, loop: Op) -> list[Iterations]:
        """By induction variable."""
        if loop.name.startswith("scf."):
            rank = len(loop.body.arguments) if loop.name == "scf.parallel" else 1
            if loop.has("unsignedCmp") or loop.operands[0].handle.type != self._maps.index:
                raise Refusal("a loop does not count in signed indices", loop)
            lowers = [self._extreme(value, "max") for value in loop.operands[:rank]]
            uppers = [self._extreme(value, "min") for value in loop.operands[rank : 2 * rank]]
            steps = [self._scalars.value(value) for value in loop.operands[2 * rank : 3 * rank]]
        else:
            plural = "s" if loop.name == "affine.parallel" else ""
            lower_map = loop.attribute(f"lowerBound{plural}Map")
            upper_map = loop.attribute(f"upperBound{plural}Map")
            split = lower_map.value.n_inputs
            upper_operands = loop.operands[split:][: upper_map.value.n_inputs]
            lowers = [self._apply(self._maps.of(lower_map), loop.operands[:split])]
            uppers = [self._apply(self._maps.of(upper_map), upper_operands)]
            step = loop.attribute(f"step{plural}")
            steps = [entry.value for entry in step] if plural else [step.value]
            if plural:
                lowers, uppers = _one_each(lowers[0], steps), _one_each(uppers[0], steps)
        return [_iterations(loop, *each) for each in zip(lowers, uppers, steps, strict=True)]

    def _evaluate(self, op: Op) -> Subscript | None:
        if op.name in ("arith.constant", "index.constant"):
            return Subscript(op.attribute("value").value)
        if op.name == "affine.apply":
            results = self._apply(self._maps.of(op.attribute("map")), op.operands)
            return results[0] if results else None
        if op.name == "memref.dim":
            dimension, shape = self.of(op.operands[1]), self._scalars.shape(op.operands[0])
            sizes = {Subscript(number): size for number, size in enumerate(shape)}
            return Subscript(sizes[dimension]) if dimension in sizes else None
        if op.name not in (*_SIGNS, "arith.muli", "index.mul"):
            return None
        left, right = map(self.of, op.operands)
        if left is None or right is None:
            return None
        if op.name in _SIGNS:
            return left.plus(right, _SIGNS[op.name])
        for scaled, factor in ((left, right), (right, left)):
            if not factor.terms and isinstance(factor.offset, int):
                return linear_sum(0, [(scaled, factor.offset)])
        return None

    def _apply(
        self, forms: LinearMap | None, operands: Sequence[Value]
    ) -> tuple[Subscript, ...] | None:
        inputs = [self.of(operand) for operand in operands]
        return None if forms is None else _all([applied(form, inputs) for form in forms])

    def _extreme(self, bound: Value, kind: str) -> tuple[Subscript, ...] | None:
        """The subscripts of which an scf bound is the "min" or the "max"."""
        op = bound.op if self.is_inner(bound) else None
        if op and op.name == f"affine.{kind}":
            return self._apply(self._maps.of(op.attribute("map")), op.operands)
        values = op.operands if op and op.name == f"arith.{kind}si" else [bound]
        return _all([self.of(value) for value in values])

    def _of_boolean(self, boolean: Value) -> tuple[Subscript, ...] | None:
        found: list[Subscript] = []
        pending = [boolean]
        for value in pending:
            op = value.op if self.is_inner(value) else None
            if op and op.name == "arith.andi":
                pending += [operand for operand in op.operands if operand not in pending]
                continue
            if not op or op.name != "arith.cmpi" or op.operands[0].handle.type != self._maps.index:
                return None
            left, right = map(self.of, op.operands)
            order = ORDERS.get(op.attribute("predicate").value)
            if not (left and right and order):
                return None
            found += [linear_sum(shift, [(left, sign), (right, -sign)]) for sign, shift in order]
        return tuple(found)


def _all(subscripts: list[Subscript | None]) -> tuple[Subscript, ...] | None:
    return None if None in subscripts else tuple(filter(None, subscripts))


def _one_each(
    bounds: tuple[Subscript, ...] | None, steps: list[Size]
) -> list[tuple[Subscript, ...] | None]:
    """The bounds of an `affine.parallel`, unless one is a minimum or maximum of several."""
    if bounds is None or len(bounds) != len(steps):
        return [None] * len(steps)
    return [(bound,) for bound in bounds]


def _iterations(
    loop: Op, lowers: Sequence[Subscript] | None, uppers: Sequence[Subscript] | None, step: Size
) -> Iterations:
    """Of `max(0, 1 - i) to min(3, 9 - i)`, `0 to 3` is the loop and the rest its guards."""
    ranges = [
        (length.offset, lower, upper)
        for lower in lowers or ()
        for upper in uppers or ()
        if not (length := upper.plus(lower, -1)).terms
    ]
    if not (ranges and lowers and uppers and isinstance(step, int) and step > 0):
        raise Refusal("a loop's trip count changes while the nest runs", loop)
    extent: Size | None
    extent, first, last = min(ranges, key=lambda each: estimate(each[0]))
    extent = -(-extent // step) if isinstance(extent, int) else divide(extent, step)
    if extent is None or (isinstance(extent, int) and extent < 1):
        raise Refusal("a loop never runs, or its step may not divide its range", loop)
    other_lowers = [lower for lower in lowers if lower != first]
    if other_lowers and step != 1:
        raise Refusal("a loop with steps starts at a maximum", loop)
    return Iterations(first, step, extent, other_lowers, [each for each in uppers if each != last])
