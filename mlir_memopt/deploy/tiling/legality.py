"""When the iterations of parallel loops may run in any order, and when two nests may be one.

Both rest on one rule: what a cursor stores, no other cursor touches. Buffers have their places in
the arena by now, so the rule is about bytes. It fails for

    linalg.add ins(%x[0:8], %y) outs(%x[1:9])

in which each iteration reads what the one before has written.
"""

from dataclasses import replace

from mlir_memopt.analysis.layouts import StridedLayout
from mlir_memopt.deploy.tiling.loop_nest import GATHER, LOAD, Cursor, LoopNest, Steps
from mlir_memopt.model.sizes import Size, constant_part


def has_independent_iterations(nest: LoopNest) -> bool:
    tables = [step.cursor for step in nest.steps if step.name == GATHER and step.cursor]
    loads = [(step.cursor, step.type) for step in nest.steps if step.name == LOAD and step.cursor]
    stores = [(cursor, nest.steps[step].type) for cursor, step in nest.stores]
    return all(
        _is_one_to_one(output, nest)
        and all(_are_in_other_places(output, table) for table in tables)
        and all(
            each == (output, type) or _are_apart(output, each[0], nest) for each in loads + stores
        )
        for output, type in stores
    )


def fuse(first: LoopNest, second: LoopNest) -> LoopNest | None:
    """One nest for two element-wise ones, in which `second` takes what `first` stores directly."""
    if first.reductions or second.reductions:
        return None
    first, second = first.split_like(second), second.split_like(first)
    if first.extents != second.extents:
        return None
    steps, stores = Steps(), dict[Cursor, int]()
    for nest in (first, second):
        new: list[int] = []
        for step in nest.steps:
            if step.name == LOAD and step.cursor in stores:
                new.append(stores[step.cursor])
                if list(steps)[new[-1]].type != step.type:
                    return None
            else:
                new.append(steps.add(replace(step, inputs=tuple(new[i] for i in step.inputs))))
        stores |= {cursor: new[step] for cursor, step in nest.stores}
    fused = steps.nest(first.extents, stores)
    return fused if has_independent_iterations(fused) else None


def _is_one_to_one(output: Cursor, nest: LoopNest) -> bool:
    """Whether it has an element of its own for each iteration of the parallel loops."""
    if any(output.strides[loop] != 0 for loop in nest.reductions):
        return False
    sizes = tuple(nest.extents[loop] for loop in nest.parallel)
    return StridedLayout(0, sizes, tuple(output.strides[at] for at in nest.parallel)).is_injective


def _are_in_other_places(one: Cursor, other: Cursor) -> bool:
    assert one.buffer
    assert other.buffer
    if one.buffer is not other.buffer:
        return not (one.buffer.may_alias and other.buffer.may_alias)
    if one.base is not other.base or one.reach is None or other.reach is None:
        return False
    return one.reach.stop <= other.reach.start or other.reach.stop <= one.reach.start


def _are_apart(one: Cursor, other: Cursor, nest: LoopNest) -> bool:
    if _are_in_other_places(one, other):
        return True
    # Only the distance counts, which is often static where the offsets are not.
    origin = one.offset + min(constant_part(other.offset - one.offset), 0)
    mine, theirs = (_bytes_of(cursor, nest, origin) for cursor in (one, other))
    return one.base is other.base and mine.is_apart_from(theirs)


def _bytes_of(cursor: Cursor, nest: LoopNest, origin: Size) -> StridedLayout:
    sizes = (*nest.extents, cursor.element_bytes)
    return StridedLayout(cursor.offset - origin, sizes, (*cursor.strides, 1))
