"""Where in a buffer one iteration of a structured op's loop works, whatever views lie between.

Think of the buffer as rows of `period` elements. A loop can be sliced if each of its iterations
stays within one band of columns, the same in every row. Bands follow from strides alone, so they
see through expands, collapses, transposes and subviews.
"""

from functools import lru_cache
from typing import NamedTuple

from mlir_memopt.analysis.indexed import Indexing
from mlir_memopt.model.sizes import Size, at_most, constant_part, divide, estimate


class Band(NamedTuple):
    """Iteration `i` stays in `stride + overhang` columns from column `start + i * stride`.

    Only the constant part of the layout's offset is counted.
    """

    start: int
    stride: Size
    overhang: int


@lru_cache(maxsize=16384)
def band_of(operand: Indexing, loop: int, period: Size) -> Band | None:
    """None if the loop does not move along the columns, or the operand wraps around a row."""
    layout = operand.layout
    offset = constant_part(layout.offset)
    # In a row of unknown length, the check of `reach` proves that the offset lies in the first.
    start = offset % period if isinstance(period, int) else offset
    if not layout.has_positive_symbols or start < 0:
        return None
    stride: Size = 0
    width: Size = 1
    reach: Size = start + 1
    _, one_iteration = operand.sliced(loop, 0, 1)
    dimensions = zip(operand.map, layout.sizes, layout.strides, one_iteration, strict=True)
    for form, size, step, sliced_size in dimensions:
        if size == 1 or step == 0:
            continue
        if divide(step, period) is not None:
            if form.factor(loop):
                return None
            continue
        stride = stride + step * form.factor(loop)
        width = width + (sliced_size - 1) * step
        reach = reach + (size - 1) * step
    overhang = width - stride
    if stride == 0 or not isinstance(overhang, int) or not at_most(reach, period):
        return None
    return (
        Band(start, stride, overhang) if isinstance(stride, int) or not start | overhang else None
    )


@lru_cache(maxsize=16384)
def period_of(operand: Indexing, loop: int, count: Size) -> Size | None:
    """The shortest row in which the loop has a band, in a buffer of `count` elements."""
    periods = sorted({count, *(stride for _, stride in operand.layout.axes)}, key=estimate)
    fitting = (p for p in periods if divide(count, p) is not None)
    return next((period for period in fitting if band_of(operand, loop, period)), None)


@lru_cache(maxsize=16384)
def loop_across(operand: Indexing, period: Size) -> int | None:
    """The loop that carries the operand farthest along a row."""
    reaches = [
        (estimate(band.stride * extent), -loop)
        for loop, extent in enumerate(operand.extents)
        if extent != 1 and (band := band_of(operand, loop, period))
    ]
    return -max(reaches)[1] if reaches else None
