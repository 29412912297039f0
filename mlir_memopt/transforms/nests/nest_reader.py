"""Reads a loop nest into statements, by running it once on symbols.

    affine.for %i = 0 to 8 {
      %sum = affine.for %j = 0 to 4 iter_args(%s = %zero) {     sum[i] = zero
        %x = affine.load %a[%i, %j]
        %t = arith.addf %s, %x                                  sum[i] = sum[i] + a[i, j]
        affine.yield %t
      }
      affine.store %sum, %b[%i]                                 b[i] = sum[i]
    }

A scalar that is carried through inner loops becomes an accumulator, with an element for each
iteration of the outer ones. A store under a condition becomes a select between the new contents
and the old. Whether the statements may run one after another is left to `distribution`.
"""

import re
from typing import TypeGuard

from mlir_memopt.analysis.buffers import Origin
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.bindings import Handle
from mlir_memopt.model.records import Block, Op, Value
from mlir_memopt.model.refusal import Refusal, inapplicable
from mlir_memopt.model.semantics import Kind
from mlir_memopt.transforms.nests.indices import LOOPS, AffineMaps, Indices
from mlir_memopt.transforms.nests.statements import (
    Compute,
    Expression,
    Index,
    Load,
    Nest,
    NotNegative,
    Place,
    Select,
    Statement,
    Temporary,
)
from mlir_memopt.transforms.nests.subscripts import Subscript, of_loop

MAX_DEPTH = 16
"""Of regions in a nest. Each op is then read a bounded number of times, by the nests around it."""
_MAX_STORES = 48
"""Each is compared with each other."""
_MANY_ACCESSES = 256
"""A buffer that is used more often is not searched for other names."""
_MAY_TRAP = ("divs", "divu", "rems", "remu", "ipowi", "delinearize", "extract", "load", "assert")
"""Parts of the names of ops that must not run where their guard is false."""
_DIVIDES_BY_A_VALUE = re.compile(r"(div|mod) [^\d]")

_Guard = tuple[Expression, bool]
"""A condition, and the value that it has where an op runs."""


def read_nest(memory: Memory, maps: AffineMaps, op: Op) -> Nest:
    """Raises `Refusal` if the loops do more than load, compute and store."""
    return _Reader(memory, maps, op).nest


def is_scalar_op(op: Op) -> bool:
    is_pure = op.kind is Kind.PURE or op.name == "arith.select"
    return is_pure and not op.regions and not any(v.memref for v in (*op.operands, *op.results))


def _may_trap(op: Op) -> bool:
    divides = op.has("map") and _DIVIDES_BY_A_VALUE.search(str(op.attribute("map")))
    return bool(divides) or any(part in op.name for part in _MAY_TRAP)


class _Reader:
    def __init__(self, memory: Memory, maps: AffineMaps, op: Op) -> None:
        self.nest = Nest(op)
        self._memory = memory
        self._indices = Indices(memory.scalars, maps, op)
        self._values: dict[Value, Expression] = {}
        self._loops: tuple[int, ...] = ()
        self._guards: list[_Guard] = []
        self._depth = 0
        self._statement = Statement({}, 0, {})
        self._carried: set[Temporary] = set()
        """The accumulators that stand for `iter_args`."""
        self._scalar_places: dict[Value, Place | None] = {}
        self._read_loop(op)
        self._start_segment()
        results = [self._values[result] for result in op.results]
        self.nest.results = [result for result in results if isinstance(result, Load)]

    def _expression(self, value: Value) -> Expression:
        return self._values.get(value, value)

    def _read_block(self, block: Block) -> list[Expression]:
        """Returns what the block yields."""
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise inapplicable("its loops are nested too deeply", block.parent)
        for op in block.ops[:-1]:
            self._read_op(op)
        self._depth -= 1
        return [self._expression(value) for value in block.terminator.operands]

    def _read_op(self, op: Op) -> None:
        name = op.name
        if name in ("affine.load", "memref.load"):
            self._read_load(op)
        elif name in ("affine.store", "memref.store"):
            place = self._place(op, 1)
            if place is None:
                raise inapplicable("a store's indices are not linear in the loops", op)
            self._store(place, self._expression(op.operands[0]))
        elif name in LOOPS:
            self._read_loop(op)
        elif name in ("affine.if", "scf.if"):
            self._read_choice(op)
        elif subscript := self._indices.learn(op):
            self._values[op.result] = Index(subscript)
        elif name == "cf.assert":
            self._statement.assertions.append(self._compute(op))
        elif is_scalar_op(op) and len(op.results) == 1:
            self._values[op.result] = self._compute(op)
        elif not self._manages_scalar(op):
            raise inapplicable(f"it holds '{name}'", op)

    def _compute(self, op: Op) -> Compute:
        if self._guards and _may_trap(op):
            raise Refusal(f"'{op.name}' may only run where its guard holds", op)
        operands = [self._expression(value) for value in op.operands]
        return Compute(op, operands, self._statement.segment)

    def _read_load(self, op: Op) -> None:
        place = self._place(op, 0)
        self.nest.moves_accesses |= bool(self._statement.stores)
        if place is None:
            self._values[op.result] = self._compute(op)
            return
        root = self._root(place)
        if any(other != place and self._root(other) is root for other in self._statement.stores):
            raise Refusal("it loads an element that it may just have stored", op)
        self._values[op.result] = self._contents(place)

    def _root(self, place: Place) -> object:
        return self._memory.root(place.buffer) if isinstance(place.buffer, Value) else place.buffer

    def _contents(self, place: Place) -> Expression:
        if place in self._statement.stores:
            return self._statement.stores[place]
        load = Load(place, self._statement.segment, bool(self._guards))
        self.nest.loads.append(load)
        return load

    def _store(self, place: Place, value: Expression) -> None:
        stores = self._statement.stores
        # Storing what was loaded is no idle store: another may have changed the element meanwhile.
        is_idle = isinstance(place.buffer, Temporary) and self._statement.is_contents(value, place)
        if place in stores or not is_idle:
            if self._guards:
                value = _where(self._guards, value, self._contents(place))
            stores.pop(place, None)  # Stores to arguments that overlap must keep their order.
            stores[place] = value
        if len(stores) + len(self.nest.statements) + len(self.nest.accumulators) > _MAX_STORES:
            raise inapplicable("it stores in too many places", self.nest.op)

    def _start_segment(self) -> None:
        statement = self._statement
        if statement.stores or statement.assertions:
            self.nest.statements.append(statement)
        self._statement = Statement(self.nest.box(self._loops), statement.segment + 1, {})

    def _place(self, access: Op, operand: int) -> Place | None:
        """None if no indexing map describes the access."""
        buffer = access.operands[operand]
        if buffer.type.strides is None or self._memory.root(buffer) is None:
            raise inapplicable("it uses a memref that is not strided, or is one of several", access)
        if access.has("alignment") or (*access.results, *access.operands)[0].memref:
            raise inapplicable("an access states its alignment, or moves a memref", access)
        if not self._indices.is_inner(buffer):
            self.nest.buffers[buffer] = None
        if place := self._scalar_place(access, buffer, is_store=operand == 1):
            return place
        if self._indices.is_inner(buffer):
            raise inapplicable("a buffer of its own is more than an accumulator", access)
        subscripts = self._indices.of_access(access, operand + 1)
        if subscripts is None or any(f < 0 for each in subscripts for _, f in each.terms):
            return None
        return Place(buffer, subscripts)

    def _scalar_place(self, access: Op, buffer: Value, is_store: bool) -> Place | None:
        """The accumulator for a buffer of one element that is set before each run of uses."""
        if buffer in self._scalar_places:
            place = self._scalar_places[buffer]
            if place is None or self._is_in_scope(place):
                return place
        elif not (is_store and self._loops and self._is_private_scalar(buffer)):
            self._scalar_places[buffer] = None
            return None
        if not is_store or self._guards:
            raise Refusal("a scalar keeps its value from one iteration to the next", access)
        place = self._scalar_places[buffer] = self._add_accumulator(buffer.type.element.handle)
        self.nest.scalar_buffers.add(buffer)
        return place

    def _is_in_scope(self, place: Place) -> bool:
        loops = self.nest.accumulators[place.temporary]
        return self._loops[: len(loops)] == loops

    def _is_private_scalar(self, value: Value) -> bool:
        """Whether nothing can see what the nest leaves in it, or reach it by another name."""
        buffer, nest = self._memory.root(value), self.nest.op
        if not buffer or buffer.value is not value or set(value.type.shape or ()) - {1}:
            return False
        if buffer.origin not in (Origin.STACK, Origin.HEAP) or buffer.may_alias:
            return False
        if any(access.value is not value for access in buffer.accesses[:_MANY_ACCESSES]):
            return False
        first, last = buffer.accesses[0].op, buffer.accesses[-1].op
        is_first_or_once = nest.contains(first) or (
            nest.block is buffer.home and buffer.home.contains(first)
        )
        return len(buffer.accesses) <= _MANY_ACCESSES and nest.contains(last) and is_first_or_once

    def _manages_scalar(self, op: Op) -> bool:
        """Whether it allocates or frees a scalar within the nest."""
        if op.name not in ("memref.alloca", "memref.alloc", "memref.dealloc"):
            return False
        buffer = op.result if op.results else op.operands[0]
        return self._indices.is_inner(buffer) and set(buffer.type.shape or ()) <= {1}

    def _add_accumulator(self, element: Handle) -> Place:
        loops = [loop for loop in self._loops if self.nest.extents[loop] != 1]
        accumulator = Temporary(element, tuple(self.nest.extents[loop] for loop in loops))
        self.nest.accumulators[accumulator] = self._loops
        return Place(accumulator, tuple(map(of_loop, loops)))

    def _read_loop(self, op: Op) -> None:
        if (op.name.endswith("parallel") and op.results) or any(v.memref for v in op.results):
            raise inapplicable("a loop reduces in parallel, or carries a memref", op)
        if op is self.nest.op and any(str(v.handle.type) in ("index", "i64") for v in op.results):
            raise inapplicable("what it yields may be a size", op)
        self.nest.is_affine &= op.name.startswith("affine.")
        loops, guards = self._add_loops(op)
        count = len(op.results)
        arguments = op.body.arguments[len(op.body.arguments) - count :]
        initial = [self._expression(value) for value in op.operands[len(op.operands) - count :]]
        if not loops:  # It runs once, so it is no loop at all.
            self._values.update(zip(arguments, initial, strict=True))
            self._values.update(zip(op.results, self._read_block(op.body), strict=True))
            return
        places: list[Place] = []
        for argument, value in zip(arguments, initial, strict=True):
            places.append(self._carry(argument, value, places))
        outside = self._loops, self._guards
        self._loops, self._guards = (*self._loops, *loops), [*self._guards, *guards]
        self._start_segment()
        self._values.update(zip(arguments, map(self._contents, places), strict=True))
        for place, value in zip(places, self._read_block(op.body), strict=True):
            self._store(place, value)
        self._loops, self._guards = outside
        self._start_segment()
        self._values.update(zip(op.results, map(self._contents, places), strict=True))

    def _add_loops(self, op: Op) -> tuple[list[int], list[_Guard]]:
        """A loop for each induction variable that needs one, and guards for what it skips."""
        nest, loops, guards = self.nest, [], []
        for variable, each in zip(op.body.arguments, self._indices.iterations(op), strict=False):
            value, loop = each.first, nest.add_loop(each.extent)
            if each.extent != 1:
                value = value.plus(of_loop(loop), each.step)
            self._indices.known[variable], self._values[variable] = value, Index(value)
            within = [value.plus(lower, -1) for lower in each.lowers]
            within += [upper.plus(value, -1).shifted(-1) for upper in each.uppers]
            if within:
                guards.append(NotNegative(within))
            if each.extent != 1 or within or (op.results and op is nest.op):
                loops.append(loop)
            if op.name.endswith("parallel"):
                nest.parallel.add(loop)
        return loops, [(guard, True) for guard in guards]

    def _carry(self, argument: Value, initial: Expression, taken: list[Place]) -> Place:
        """The accumulator for one of `iter_args`. Nested loops go on in the same one."""
        if self._is_carried(initial, self._statement.segment) and initial.place not in taken:
            return initial.place
        place = self._add_accumulator(argument.handle.type)
        self._carried.add(place.temporary)
        self._statement.stores[place] = initial
        return place

    def _is_carried(self, expression: Expression, segment: int) -> TypeGuard[Load]:
        """Whether it is one of `iter_args`, or a loop's result, as that stood in `segment`."""
        is_load = isinstance(expression, Load) and expression.segment == segment
        return is_load and isinstance(expression, Load) and expression.place.buffer in self._carried

    def _read_choice(self, op: Op) -> None:
        condition = self._condition(op)
        before, outer = self._statement.segment, self._guards
        yielded = []
        for region, holds in zip(op.regions, (True, False), strict=True):
            self._guards = [*outer, (condition, holds)]
            yielded.append(self._read_block(region[0]) if region else [])
        self._guards = outer
        for result, if_true, if_false in zip(op.results, *yielded, strict=True):
            if result.memref:
                raise inapplicable("a branch yields a memref", op)
            # A guarded loop leaves its accumulator alone where the guard is false.
            goes_on = (
                self._is_carried(if_true, self._statement.segment)
                and self._is_carried(if_false, before)
                and if_true.place == if_false.place
                and not any(each.regions for each in op.regions[1][0].ops)
            )
            self._values[result] = if_true if goes_on else Select(condition, if_true, if_false)

    def _condition(self, choice: Op) -> Expression:
        subscripts: tuple[Subscript, ...] | None = self._indices.of_condition(choice)
        if subscripts is not None:
            return NotNegative(list(subscripts))
        if choice.name == "affine.if":
            raise inapplicable("a condition divides", choice)
        return self._expression(choice.operands[0])


def _where(guards: list[_Guard], new: Expression, old: Expression) -> Expression:
    """`new` where all guards hold, else `old`. The two branches of an `if` share one select."""
    if not guards:
        return new
    condition, holds = guards[0]
    if_true = if_false = old
    if isinstance(old, Select) and old.condition is condition:
        if_true, if_false = old.if_true, old.if_false
    if holds:
        return Select(condition, _where(guards[1:], new, if_true), if_false)
    return Select(condition, if_true, _where(guards[1:], new, if_false))
