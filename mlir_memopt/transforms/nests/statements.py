"""A loop nest as plain data: statements that store expressions, each in a box of iterations."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from mlir_memopt.bindings import Handle
from mlir_memopt.model.records import Op, Value
from mlir_memopt.model.sizes import Size
from mlir_memopt.transforms.nests.subscripts import Subscript


@dataclass(eq=False)
class Temporary:
    """A buffer that the statements need and the loops did not."""

    element: Handle
    shape: tuple[Size, ...]


class Place(NamedTuple):
    """An element of a buffer."""

    buffer: Value | Temporary
    subscripts: tuple[Subscript, ...]

    @property
    def temporary(self) -> Temporary:
        """The buffer of a place that is known to be in one."""
        assert isinstance(self.buffer, Temporary)
        return self.buffer


@dataclass(eq=False, slots=True)
class Load:
    place: Place
    segment: int
    """Where it stood. A segment is a stretch of the nest in which no loop starts or ends."""
    is_guarded: bool = False
    """It ran under a condition, so its subscripts may be out of bounds where that is false."""


@dataclass(eq=False, slots=True)
class Compute:
    """A scalar op, an assertion, or a load that no indexing map describes."""

    op: Op
    operands: "list[Expression]"
    segment: int


@dataclass(eq=False, slots=True)
class Index:
    subscript: Subscript


@dataclass(eq=False, slots=True)
class NotNegative:
    """True if none of the subscripts is negative."""

    subscripts: list[Subscript]


@dataclass(eq=False, slots=True)
class Select:
    condition: "Expression"
    if_true: "Expression"
    if_false: "Expression"


@dataclass(eq=False, slots=True)
class Zero:
    type: Handle


Expression: TypeAlias = Value | Load | Compute | Index | NotNegative | Select | Zero
"""A `Value` is defined outside the nest."""


class Interval(NamedTuple):
    start: int
    extent: Size


@dataclass(eq=False)
class Statement:
    """At each point of `box`, in order: load, assert, compute, then store."""

    box: dict[int, Interval]
    """By loop, outermost first."""
    segment: int
    stores: dict[Place, Expression]
    assertions: list[Compute] = field(default_factory=list)

    def expressions(self) -> Iterator[Expression]:
        """All that it computes, each once."""
        pending: list[Expression] = [*self.assertions, *self.stores.values()][::-1]
        seen = set()
        while pending:
            expression = pending.pop()
            if expression not in seen:
                seen.add(expression)
                yield expression
                if isinstance(expression, Compute):
                    pending += reversed(expression.operands)
                elif isinstance(expression, Select):
                    pending += (expression.if_false, expression.if_true, expression.condition)

    def loads(self) -> list[Load]:
        return [each for each in self.expressions() if isinstance(each, Load)]

    def gathers(self) -> list[Compute]:
        computed = (each for each in self.expressions() if isinstance(each, Compute))
        return [each for each in computed if each.op.name.endswith(".load")]

    def is_contents(self, expression: Expression, place: Place) -> bool:
        """Whether the expression is what `place` holds when the statement starts."""
        is_load = isinstance(expression, Load) and expression.segment == self.segment
        return is_load and isinstance(expression, Load) and expression.place == place

    def bounds(self, subscript: Subscript) -> tuple[Size, Size]:
        """The lowest and the highest value of a subscript in the box."""
        low = high = subscript.offset
        for loop, factor in subscript.terms:
            start, extent = self.box[loop]
            ends = start * factor, (start + extent - 1) * factor
            low, high = low + ends[factor < 0], high + ends[factor > 0]
        return low, high


@dataclass(eq=False)
class Nest:
    op: Op
    extents: list[Size] = field(default_factory=list)
    """By loop. Loops of one iteration appear in no subscript."""
    parallel: set[int] = field(default_factory=set)
    is_affine: bool = True
    statements: list[Statement] = field(default_factory=list)
    loads: list[Load] = field(default_factory=list)
    accumulators: dict[Temporary, tuple[int, ...]] = field(default_factory=dict)
    """Scalars that are set anew in each iteration of these loops: one element for each."""
    temporaries: list[Temporary] = field(default_factory=list)
    """The accumulators and pads that need a buffer of their own."""
    buffers: dict[Value, None] = field(default_factory=dict)
    """The memrefs from outside that the loops use."""
    scalar_buffers: set[Value] = field(default_factory=set)
    """The buffers of one element that accumulators stand for."""
    results: list[Load] = field(default_factory=list)
    moves_accesses: bool = False
    """Whether the statements load or store in another order than the loops did."""

    def add_loop(self, extent: Size) -> int:
        self.extents.append(extent)
        return len(self.extents) - 1

    def box(self, loops: tuple[int, ...]) -> dict[int, Interval]:
        return {loop: Interval(0, self.extents[loop]) for loop in loops}

    def gathered(self) -> list[Value]:
        """The memrefs that statements load from by indices that no map describes."""
        return [load.op.operands[0] for each in self.statements for load in each.gathers()]

    def places(self) -> list[Place]:
        loaded = (load.place for each in self.statements for load in each.loads())
        return [*loaded, *(place for each in self.statements for place in each.stores)]
