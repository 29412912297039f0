"""Turns guards at the borders of a nest into the boxes, fills and pads that linalg would use.

    b[i] = 1 <= i < 9 ? a[i - 1] : zero     =>      b[i] = zero            for i in 0..10
                                                    b[i] = a[i - 1]        for i in 1..9

A guard that mixes loops, as a convolution's padding does, stays a select. What it kept from being
loaded out of bounds is then loaded from a padded copy, and never selected.
"""

from dataclasses import replace

from mlir_memopt.analysis.memory import Memory
from mlir_memopt.model.records import Value
from mlir_memopt.model.refusal import Refusal
from mlir_memopt.model.sizes import Size
from mlir_memopt.transforms.nests.statements import (
    Expression,
    Interval,
    Load,
    Nest,
    NotNegative,
    Place,
    Select,
    Statement,
    Temporary,
    Zero,
)
from mlir_memopt.transforms.nests.subscripts import Subscript, of_loop

_OUT_OF_BOUNDS = "an access is not known to stay in bounds"


def remove_borders(nest: Nest, memory: Memory) -> None:
    """Leave statements whose every access is in bounds in all of their box."""
    statements = [part for each in nest.statements for part in _split(each, memory)]
    nest.statements = statements
    margins: dict[Value, list[tuple[int, int]]] = {}
    for statement in statements:
        for load in statement.loads():
            buffer = load.place.buffer
            if isinstance(buffer, Value) and (needed := _margins(memory, statement, load)):
                known = margins.get(buffer, needed)
                pairs = zip(known, needed, strict=True)
                margins[buffer] = [(max(a[0], b[0]), max(a[1], b[1])) for a, b in pairs]
        for place, value in statement.stores.items():
            _check_store(nest, memory, statement, place, value)
    written = {
        memory.root(place.buffer)
        for each in statements
        for place in each.stores
        if isinstance(place.buffer, Value)
    }
    for buffer, needed in margins.items():
        if memory.root(buffer) in written or not buffer.type.element.is_scalar:
            raise Refusal(_OUT_OF_BOUNDS)
        _pad(nest, memory, buffer, needed)


def _split(statement: Statement, memory: Memory) -> list[Statement]:
    """Shrink the box to where the guard of the statement holds, and fill the rest if need be."""
    if len(statement.stores) != 1 or statement.assertions:
        return [statement]
    [(place, value)] = statement.stores.items()
    if not isinstance(value, Select) or not (box := _box_where(statement, value.condition)):
        return [statement]
    inside = replace(statement, box=box, stores={place: value.if_true})
    if box == statement.box or statement.is_contents(value.if_false, place):
        return _split(inside, memory)
    if not isinstance(value.if_false, Value) or not isinstance(place.buffer, Value):
        return [statement]
    sources = [load.place.buffer for load in inside.loads()]
    if memory.root(place.buffer) in [memory.root(s) for s in sources if isinstance(s, Value)]:
        return [statement]
    # `inside` no longer keeps the old contents anywhere, so it cannot be shrunk any further.
    return [replace(statement, stores={place: value.if_false}), inside]


def _box_where(statement: Statement, condition: Expression) -> dict[int, Interval] | None:
    """The iterations in which the condition holds, if they form a box that is not empty."""
    if not isinstance(condition, NotNegative):
        return None
    box = dict(statement.box)
    for subscript in condition.subscripts:
        lowest, _ = statement.bounds(subscript)
        if isinstance(lowest, int) and lowest >= 0:
            continue
        if len(subscript.terms) != 1 or not isinstance(subscript.offset, int):
            return None
        [(loop, factor)] = subscript.terms
        start, extent = box[loop]
        if not isinstance(extent, int):
            return None
        end = start + extent
        if factor > 0:
            start = max(start, -(subscript.offset // factor))
        else:
            end = min(end, subscript.offset // -factor + 1)
        if start >= end:
            return None
        box[loop] = Interval(start, end - start)
    return box


def _overhangs(memory: Memory, statement: Statement, place: Place) -> list[tuple[Size, Size]]:
    """By dimension, how far the box reaches before the buffer's start and past its end."""
    if not isinstance(place.buffer, Value):
        return []
    pairs = zip(place.subscripts, memory.scalars.shape(place.buffer), strict=True)
    ranges = ((*statement.bounds(subscript), size) for subscript, size in pairs)
    return [(-low, high + 1 - size) for low, high, size in ranges]


def _margins(memory: Memory, statement: Statement, load: Load) -> list[tuple[int, int]] | None:
    """The padding that the load needs, if any. With no guard it is in bounds, or undefined."""
    overhangs = _overhangs(memory, statement, load.place)
    static = [(a, b) for a, b in overhangs if isinstance(a, int) and isinstance(b, int)]
    if load.is_guarded and len(static) < len(overhangs):
        raise Refusal(_OUT_OF_BOUNDS)
    if not any(isinstance(n, int) and n > 0 for pair in overhangs for n in pair):
        return None
    if not load.is_guarded:
        raise Refusal(_OUT_OF_BOUNDS)
    return [(max(before, 0), max(after, 0)) for before, after in static]


def _check_store(
    nest: Nest, memory: Memory, statement: Statement, place: Place, value: Expression
) -> None:
    """A select stores where the loops did not: the old contents, which others may be changing."""
    overhangs = [n for pair in _overhangs(memory, statement, place) for n in pair]
    if any(isinstance(n, int) and n > 0 for n in overhangs):
        raise Refusal(_OUT_OF_BOUNDS)
    root = memory.root(place.buffer) if isinstance(place.buffer, Value) else None
    is_seen_by_others = root and (
        root.may_alias or root.home.concurrent is not nest.op.block.concurrent
    )
    if is_seen_by_others and _may_keep(statement, place, value):
        raise Refusal("it stores under a condition to memory that others may use")


def _may_keep(statement: Statement, place: Place, value: Expression) -> bool:
    pending = [value]
    for each in pending:
        if isinstance(each, Select):
            pending += [arm for arm in (each.if_true, each.if_false) if arm not in pending]
    return any(statement.is_contents(each, place) for each in pending)


def _pad(nest: Nest, memory: Memory, buffer: Value, margins: list[tuple[int, int]]) -> None:
    """Load from a padded copy of `buffer`, which is made before all else."""
    shape, element = memory.scalars.shape(buffer), buffer.type.element.handle
    sizes = tuple(size + sum(margin) for size, margin in zip(shape, margins, strict=True))
    padded = Temporary(element, sizes)

    def inside(place: Place) -> Place:
        pairs = zip(place.subscripts, margins, strict=True)
        return Place(padded, tuple(each.shifted(before) for each, (before, _) in pairs))

    for load in nest.loads:
        if load.place.buffer is buffer:
            load.place = inside(load.place)
    whole_box, whole = _everywhere(nest, padded, sizes)
    source_box, source = _everywhere(nest, buffer, shape)
    nest.statements[:0] = [
        Statement(whole_box, -2, {whole: Zero(element)}),
        Statement(source_box, -1, {inside(source): Load(source, -1)}),
    ]


def _everywhere(
    nest: Nest, buffer: Value | Temporary, shape: tuple[Size, ...]
) -> tuple[dict[int, Interval], Place]:
    loops = tuple(map(nest.add_loop, shape))
    subscripts = (of_loop(i) if n != 1 else Subscript(0) for i, n in zip(loops, shape, strict=True))
    return nest.box(loops), Place(buffer, tuple(subscripts))
