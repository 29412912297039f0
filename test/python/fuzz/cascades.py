"""Deep chains of windows over the lines of an image, which is where streaming pays.

An image has its lines first, or behind its channels. Every stage keeps that layout.
"""

from dataclasses import replace

from fuzz import linalg, views
from fuzz.buffers import Dynamic, commas
from fuzz.elementwise import decay
from fuzz.hourglasses import by_position, checked, in_place, narrow, peeked, pointwise, scattered
from fuzz.linalg import binary, generic, mix
from fuzz.views import slab, with_size

_MAX_LINES = 90


def _fresh(b, shape):
    return b.allocate(shape, "f32")


def _all(x):
    return list(range(x.rank))


def _padded(b, x, axis, low, high):
    """Along the lines, and by one element on each side of a line."""
    side = int(b.choices.chance(50))
    shape = with_size(x.shape, axis, x.shape[axis] + low + high)
    shape = with_size(shape, axis + 1, x.shape[axis + 1] + 2 * side)
    output = linalg.fill(b, _fresh(b, shape), 0.25)
    offsets = with_size(with_size((0,) * x.rank, axis, low), axis + 1, side)
    interior = views.subview(b, output, offsets, x.shape)
    if b.choices.chance(50):
        linalg.copy(b, x, interior)
    else:
        linalg.pointwise(b, [x], interior)
    if low and x.shape[axis] > 1 and b.choices.chance(20):  # Reflected, as far as one line goes.
        linalg.copy(b, slab(b, output, axis, low + 1, 1), slab(b, output, axis, low - 1, 1))
    if high and b.choices.chance(20):
        last = low + x.shape[axis] - 1
        linalg.copy(b, slab(b, output, axis, last, 1), slab(b, output, axis, last + 1, 1))
    return b.written(output), side


def _convolved(b, x, axis, stride):
    taps, dilation = b.choices.one_of([3, 2, 5, 1]), 1 + b.choices.chance(20)
    reach, side = (taps - 1) * dilation, 0
    if stride == 1 or x.shape[axis] <= reach + stride or b.choices.chance(60):
        low = b.choices.integer(0, reach)
        x, side = _padded(b, x, axis, low, reach - low)
    shape = with_size(x.shape, axis, (x.shape[axis] - reach - 1) // stride + 1)
    shape = with_size(shape, axis + 1, x.shape[axis + 1] - 2 * side)
    output, weights = linalg.fill(b, _fresh(b, shape)), b.input((taps, 1 + 2 * side), "f32")
    window = with_size(_all(x), axis, f"d{axis} * {stride} + d{x.rank} * {dilation}")
    window = with_size(window, axis + 1, f"d{axis + 1} + d{x.rank + 1}")
    maps, loops = [window, [x.rank, x.rank + 1], _all(x)], "p" * x.rank + "rr"
    generic(b, [x, weights], [output], maps, loops, lambda xs, o: decay(b, [mix(b, xs)], o))
    return b.written(output)


def convolved(b, x, axis):
    return _convolved(b, x, axis, 1)


def strided(b, x, axis):
    return _convolved(b, x, axis, b.choices.one_of([2, 2, 3]))


def _resampled(b, x, axis, lines, factor):
    """Loads one or two lines of `x` for each line of the result."""
    output = _fresh(b, with_size(x.shape, axis, lines))
    shifts = b.choices.one_of([(0,), (0, 1), (-1, 2)])

    def body(*_):
        indices = [b.value(f"linalg.index {loop} : index") for loop in _all(x)]
        line = b.value(f"arith.divui {indices[axis]}, {b.constant(factor)} : index")
        values = []
        for shift in shifts:
            at = b.value(f"arith.addi {line}, {b.constant(shift + 1)} : index")
            at = b.value(f"arith.maxsi {at}, {b.constant(1)} : index")
            at = b.value(f"arith.subi {at}, {b.constant(1)} : index")
            at = b.value(f"arith.minsi {at}, {b.constant(x.shape[axis] - 1)} : index")
            place = commas(with_size(indices, axis, at))
            values.append(b.value(f"memref.load {x}[{place}] : {x.type}"))
        return [mix(b, values)]

    generic(b, [], [output], [_all(x)], "p" * x.rank, body)
    b.read(x)
    return b.written(output)


def upsampled(b, x, axis):
    factor = b.choices.one_of([2, 3, 1]) if x.shape[axis] < _MAX_LINES // 3 else 1
    return _resampled(
        b, x, axis, x.shape[axis] * factor - b.choices.chance(20) * (factor > 1), factor
    )


def remapped(b, x, axis):
    """An indexing map that repeats lines, wraps around them, or mirrors each."""
    lines, width = x.shape[axis], x.shape[axis + 1]
    dimension, size, place = b.choices.one_of(
        [
            (axis, min(2 * lines - 1, _MAX_LINES), "{} floordiv 2"),
            (axis, lines + 2, f"({{}} + {lines - 1}) mod {lines}"),
            (axis + 1, width, f"{width - 1} - {{}}"),
        ]
    )
    output = _fresh(b, with_size(x.shape, dimension, size))
    maps = [with_size(_all(x), dimension, place.format(f"d{dimension}")), _all(x)]
    generic(b, [x], [output], maps, "p" * x.rank, lambda xs, _: [mix(b, xs)])
    return output


def zero_stuffed(b, x, axis):
    """A transposed convolution, as torch-mlir writes it."""
    if x.shape[axis] > _MAX_LINES // 2:
        return convolved(b, x, axis)
    output = linalg.fill(b, _fresh(b, with_size(x.shape, axis, 2 * x.shape[axis] + 1)))
    offsets, steps = with_size((0,) * x.rank, axis, 1), with_size((1,) * x.rank, axis, 2)
    linalg.copy(b, x, views.subview(b, output, offsets, x.shape, steps))
    return convolved(b, b.written(output), axis)


def spread(b, x, axis):
    """A transposed convolution that adds each line into several."""
    return (convolved if x.shape[axis] > _MAX_LINES // 2 else scattered)(b, x, axis)


def skipped(b, x, axis):
    y = convolved(b, convolved(b, x, axis), axis)
    return linalg.pointwise(b, [x, y], b.choices.one_of([_fresh(b, x.shape), y]))


def u_shaped(b, x, axis):
    """Down, up again, and side by side with what came in."""
    low = convolved(b, _convolved(b, x, axis, 2), axis)
    high = _resampled(b, low, axis, x.shape[axis], 2)
    across = 2 - 2 * axis
    output = _fresh(b, with_size(x.shape, across, 2 * x.shape[across]))
    for index in b.choices.permutation(2):
        part = slab(b, output, across, index * x.shape[across], x.shape[across])
        linalg.pointwise(b, [(x, high)[index]], part)
    return output


def neighbours(b, x, axis):
    """A stencil written as reads of shifted views."""
    if x.shape[axis] < 4:
        return pointwise(b, x)
    pair = [slab(b, x, axis, start, x.shape[axis] - 2) for start in (0, 2)]
    return linalg.pointwise(b, pair, _fresh(b, pair[0].shape), lambda xs: binary(b, "subf", *xs))


def smoothed_in_place(b, x, axis):
    """Writes a buffer again that a window has yet to finish with."""
    return linalg.pointwise(b, [convolved(b, x, axis), x], x)


def tapped(b, x, axis):
    """A second result leaves the chain."""
    narrow(b, x, axis)
    return x


STAGES = {convolved: 6, strided: 4, skipped: 2, upsampled: 2, u_shaped: 2, zero_stuffed: 1}
STAGES |= {neighbours: 1, smoothed_in_place: 1, tapped: 1, spread: 2, remapped: 2}
_ELEMENTWISE = {pointwise: 3, in_place: 3, by_position: 2, checked: 1, peeked: 1}


def cascade(b):
    axis, lines = b.choices.integer(0, 1), b.choices.one_of([37, 24, 61, 13, 7])
    others = [b.choices.one_of([5, 2, 17, 1]), b.choices.one_of([3, 1])]
    shape = (others[1], lines, others[0]) if axis else (lines, *others)
    x = b.input(shape, "f32")
    if b.choices.chance(40):  # Whole before the chain starts, so that its lines can be overwritten.
        x = b.written(peeked(b, b.written(pointwise(b, x))))
    x = convolved(b, x, axis)
    for _ in range(b.choices.integer(1, 5)):
        chosen = b.choices.weighted(STAGES)
        b.module.features.add(chosen.__name__)
        x = b.written(chosen(b, x, axis))
        if b.choices.chance(30):
            x = b.written(b.choices.weighted(_ELEMENTWISE)(b, x))
    if b.choices.chance(40):
        x = b.written(peeked(b, x))
    narrow(b, x)


def _resized(b, x, axis, lines, value):
    """A buffer like `x`. The SSA value `lines` is known to the passes, as a fresh size is not."""
    buffer = replace(x, shape=with_size(x.shape, axis, Dynamic(value)), layout=None)
    name = b.value(f"memref.alloc({lines}) : {buffer.type}")
    buffer = replace(buffer, name=name, roots=frozenset([name]), writable=True)
    b.scope.owned.append(buffer)
    return buffer


def _dynamic_window(b, x, axis, lines):
    """A pad and a convolution that keep the number of lines."""
    taps, dilation = b.choices.one_of([3, 2, 5]), 1 + b.choices.chance(20)
    reach, count = (taps - 1) * dilation, int(x.shape[axis])
    longer = b.value(f"arith.addi {lines}, {b.constant(reach)} : index")
    padded = linalg.fill(b, _resized(b, x, axis, longer, count + reach), 0.25)
    offsets = with_size((0,) * x.rank, axis, b.choices.integer(0, reach))
    ranges = f"[{commas(offsets)}] [{commas(with_size(x.shape, axis, lines))}] [1, 1, 1]"
    interior = padded.window(offsets, x.shape, (1,) * x.rank)
    interior = b.define(interior, f"memref.subview {padded}{ranges} : {padded.type} to {{}}")
    linalg.pointwise(b, [x], interior)
    output, weights = linalg.fill(b, _resized(b, x, axis, lines, count)), b.input((taps,), "f32")
    maps = [with_size(_all(x), axis, f"d{axis} + d3 * {dilation}"), [3], _all(x)]
    generic(b, [padded, weights], [output], maps, "pppr", lambda xs, o: decay(b, [mix(b, xs)], o))
    return b.written(output)


def dynamic_cascade(b):
    """The image may turn out shorter than a line buffer."""
    axis, count = b.choices.integer(0, 1), b.choices.one_of([37, 13, 4, 3, 2, 1])
    others = [b.choices.one_of([5, 17, 2]), b.choices.one_of([3, 1])]
    shape = (others[1], Dynamic(count), others[0]) if axis else (Dynamic(count), *others)
    x = b.input(shape, "f32")
    lines = b.value(f"memref.dim {x}, {b.constant(axis)} : {x.type}")
    for _ in range(b.choices.integer(1, 4)):
        y = _dynamic_window(b, x, axis, lines)
        is_skipped = b.choices.chance(30)
        x = linalg.pointwise(b, [x, y], _resized(b, x, axis, lines, count)) if is_skipped else y
    if b.choices.chance(50):
        narrow(b, b.written(x), axis)
    else:
        b.written(x)


STEPS = {cascade: 3, dynamic_cascade: 1}
