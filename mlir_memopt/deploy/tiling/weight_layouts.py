"""Lays a constant out at compile time, in the order in which the tiles of its users read it.

The weights of a matmul, `memref<768x3072xf32>` by output and input, become
`memref<24x3072x32xf32>`: one vector load then has the weights of 16 outputs.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from math import prod
from typing import NamedTuple

from mlir_memopt.deploy.processors import Processor
from mlir_memopt.deploy.tiling.loop_nest import LOAD, Cursor, LoopNest
from mlir_memopt.deploy.tiling.schedules import vector_lanes
from mlir_memopt.deploy.weights import Axis
from mlir_memopt.model.sizes import as_int


class Weight(NamedTuple):
    name: str
    bytes: int
    accesses: int
    """In the whole module."""


class _Use(NamedTuple):
    nest: int
    cursor: Cursor


def lay_out_weights(
    nests: list[LoopNest],
    weight_behind: Callable[[Cursor], Weight | None],
    cost: Callable[[LoopNest], float],
    processor: Processor,
) -> dict[str, list[Axis]]:
    """Change `nests` to read the new layouts. Returns those, by the name of the global."""
    uses: dict[Weight, list[_Use]] = defaultdict(list)
    for number, nest in enumerate(nests):
        loads = (step.cursor for step in nest.steps if step.name == LOAD and step.cursor)
        for cursor in loads if nest.reductions else ():
            if (weight := weight_behind(cursor)) and _reads_all_of(weight, nest, cursor):
                uses[weight].append(_Use(number, cursor))
                break  # A second layout could split the same loop again.

    layouts = {}
    for weight, users in uses.items():
        axes = [sorted(_axes(nests[use.nest], use.cursor).values()) for use in users]
        if len(users) != weight.accesses or any(each != axes[0] for each in axes):
            continue
        best = {use.nest: nests[use.nest] for use in users}
        lowest = sum(map(cost, best.values()))
        for layout in _candidates(nests[users[0].nest], users[0].cursor, processor):
            changed = {use.nest: _reading(nests[use.nest], use.cursor, layout) for use in users}
            if (each := sum(map(cost, changed.values()))) < lowest:
                best, lowest, layouts[weight.name] = changed, each, layout
        for number, nest in best.items():
            nests[number] = nest
    return layouts


def _axes(nest: LoopNest, cursor: Cursor) -> Mapping[int, Axis]:
    pairs = enumerate(zip(nest.extents, cursor.strides, strict=True))
    return {loop: Axis(as_int(n), as_int(stride)) for loop, (n, stride) in pairs if stride != 0}


def _reads_all_of(weight: Weight, nest: LoopNest, cursor: Cursor) -> bool:
    """Whether each element is read at just one combination of the loops that the cursor follows."""
    sizes = [n for n, stride in zip(nest.extents, cursor.strides, strict=True) if stride != 0]
    if cursor.offset != 0 or not all(isinstance(n, int) for n in (*sizes, *cursor.strides)):
        return False
    reach = cursor.element_bytes
    for axis in sorted(_axes(nest, cursor).values(), key=lambda axis: axis.stride):
        if axis.stride != reach:
            return False
        reach *= axis.size
    return reach == weight.bytes


def _candidates(nest: LoopNest, cursor: Cursor, processor: Processor) -> Iterator[list[Axis]]:
    """Each has a block of one parallel loop innermost, and the reduction loops next."""
    axes, lanes = _axes(nest, cursor), vector_lanes(nest, processor)
    widths = [lanes * vectors for vectors in ((4, 3, 2, 1) if lanes > 1 else (8, 4, 3, 2))]
    for loop in (each for each in nest.parallel if each in axes):
        size, stride = axes[loop]
        for width in [each for each in widths if size % each == 0] or [size]:
            blocks = {**axes, loop: Axis(size // width, stride * width)}
            yield [*(axis for axis in blocks.values() if axis.size > 1), Axis(width, stride)]


def _reading(nest: LoopNest, cursor: Cursor, layout: Sequence[Axis]) -> LoopNest:
    """The nest for the new layout, in which its axes follow one another in row-major order."""
    width, stride = layout[-1]
    load = [step.cursor for step in nest.steps].index(cursor)
    nest = nest.split(cursor.strides.index(stride), width).sorted()
    old = nest.steps[load].cursor
    assert old
    moved = {
        axis.stride: old.element_bytes * prod(inner.size for inner in layout[position + 1 :])
        for position, axis in enumerate(layout)
    }
    new = replace(old, strides=tuple(moved.get(as_int(each), 0) for each in old.strides))
    return nest.with_cursors(lambda each: new if each == old else each)
