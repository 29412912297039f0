"""Loops and bodies that work through a wide temporary, and store wherever its values say."""

from contextlib import contextmanager

from fuzz import linalg, views
from fuzz.buffers import commas
from fuzz.elementwise import decay
from fuzz.hourglasses import in_place, narrow, pointwise, stages, widen
from fuzz.linalg import binary, generic, mix
from fuzz.views import with_size

_BINS = 5


@contextmanager
def _loop(b, upper, lower=0, step=1):
    index = b.name()
    b.emit(f"scf.for {index} = {b.constant(lower)} to {upper} step {b.constant(step)} {{")
    with b.nested():
        yield index
    b.emit("}")


def _index(b, op, left, right):
    right = b.constant(right) if isinstance(right, int) else right
    return b.value(f"arith.{op} {left}, {right} : index")


def _bin(b, index):
    return _index(b, "remui", _index(b, "muli", index, index), _BINS)


def _count(b, bins, key, value):
    place = f"{bins}[{_bin(b, key)}] : {bins.type}"
    [total] = decay(b, [value], lambda: [b.value(f"memref.load {place}")])
    b.emit(f"memref.store {total}, {place}")


def _zeros(b, shape):
    return linalg.fill(b, b.allocate(shape, "f32"), 0.5)


@contextmanager
def _walk(b, x, axis):
    """The rows of `x` along an axis: all, or a progression, or some in another order."""
    size = x.shape[axis]
    if not isinstance(size, int):
        with _loop(b, b.extent(size)) as index:
            yield index
        return
    way = b.choices.weighted({"all": 5, "some": 3, "scaled": 1, "backward": 1, "any": 1})
    lower, step = (b.choices.integer(0, 2), b.choices.integer(1, 3)) if way == "some" else (0, 1)
    upper = {"some": size - b.choices.integer(0, 2), "scaled": size // 2}.get(way, size)
    with _loop(b, b.constant(max(upper, 0)), lower, step) as index:
        if way == "scaled":
            index = _index(b, "addi", _index(b, "muli", index, 2), b.choices.integer(0, 1))
        elif way == "backward":
            index = _index(b, "subi", b.constant(size - 1), index)
        elif way == "any":
            index = _index(b, "remui", _index(b, "muli", index, 3), size)
        yield index


def _row(b, x, axis, index):
    return views.subview(b, x, with_size((0,) * x.rank, axis, index), with_size(x.shape, axis, 1))


def _accumulate(b, row, total):
    maps = [range(row.rank)] * 2
    generic(b, [row], [total], maps, "p" * row.rank, lambda xs, old: decay(b, xs, old))


def rows_added(b, x, axis):
    output = _zeros(b, with_size(x.shape, axis, _BINS))
    with _walk(b, x, axis) as index:
        _accumulate(b, _row(b, x, axis, index), _row(b, output, axis, _bin(b, index)))
    return output


def elements_counted(b, x, axis):
    bins = _zeros(b, (_BINS,))

    def visit(indices):
        if len(indices) < x.rank:
            d = next(d for d in range(x.rank) if d not in indices)
            with _loop(b, b.extent(x.shape[d])) as index:
                visit(indices | {d: index})
            return
        value = b.value(f"memref.load {x}[{commas(map(indices.get, range(x.rank)))}] : {x.type}")
        _count(b, bins, indices[b.choices.integer(0, x.rank - 1)], value)

    with _walk(b, x, axis) as index:
        visit({axis: index})
    b.read(x)
    return bins


def flat_counted(b, x, axis):
    """Two loops share one index. The inner one may skip elements, or reach into the next row."""
    if not x.is_static:
        return elements_counted(b, x, axis)
    while x.rank > 1:
        x = views.collapse(b, x, 0)
    bins, width = _zeros(b, (_BINS,)), b.choices.one_of([3, 6, 17])
    lower, step, more = b.choices.integer(0, 1), b.choices.integer(1, 2), b.choices.integer(0, 2)
    rows = b.constant(max(x.count - more, 0) // width)
    with _loop(b, rows) as row, _loop(b, b.constant(width + more), lower, step) as column:
        index = _index(b, "addi", _index(b, "muli", row, width), column)
        _count(b, bins, index, b.value(f"memref.load {x}[{index}] : {x.type}"))
    b.read(x)
    return bins


def body_counted(b, x, _):
    bins, sums = _zeros(b, (_BINS,)), _zeros(b, x.shape if b.choices.chance(40) else ())
    order = b.choices.permutation(x.rank)

    def body(values, old):
        key = b.value(f"linalg.index {b.choices.integer(0, x.rank - 1)} : index")
        _count(b, bins, key, values[0])
        first = b.value(f"memref.load {bins}[{b.constant(0)}] : {bins.type}")
        return decay(b, [binary(b, "subf", *values, first)], old)

    generic(b, [x], [sums], [order, order[: sums.rank]], "r" * x.rank, body)
    narrow(b, b.written(sums)) if sums.rank else b.written(sums)
    return bins


def scanned(b, x, axis):
    """A loop that carries a state from row to row, and whose results go on to further stages."""
    state, output = _zeros(b, with_size(x.shape, axis, 1)), _zeros(b, x.shape)
    is_stateful = b.choices.chance(60)
    with _walk(b, x, axis) as index:
        row = _row(b, x, axis, index)
        if is_stateful:
            _accumulate(b, row, state)
        sources = [row, state] if is_stateful else [row]
        linalg.pointwise(b, sources, _row(b, output, axis, index), lambda xs: mix(b, xs))
    b.written(state)
    return narrow(b, stages(b, b.written(output), most=2))


SINKS = {rows_added: 3, elements_counted: 3, flat_counted: 2, body_counted: 2, scanned: 3}


def scatter(b):
    x = widen(b, b.choices.one_of([37, 19, 48, 53, *b.module.sizes[:1]]))
    x = stages(b, x, most=2) if b.choices.chance(60) else x
    x = b.written(pointwise(b, x)) if x.layout else x
    sink = b.choices.weighted(SINKS)
    b.module.features.add(sink.__name__)
    result = b.written(sink(b, x, b.choices.integer(0, x.rank - 1) * b.choices.chance(25)))
    if b.choices.chance(25):
        narrow(b, b.written(in_place(b, x)))
    linalg.hand_over(b, result)


STEPS = {scatter: 1}
