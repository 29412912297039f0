"""Steps that are loop nests as compilers and people write them, and near misses of those.

A stage takes an f32 buffer of rank 1 or more to the next. Most work along its last axis.
"""

from fuzz import hourglasses, linalg
from fuzz.buffers import Buffer, Dynamic, commas
from fuzz.linalg import binary, mix, to_f32
from fuzz.loops import Loops, scaled
from fuzz.views import slab


def _decay(b, old, new):
    """The result depends on the order of the terms."""
    return binary(b, "addf", binary(b, "mulf", old, b.constant(0.5, "f32")), new)


def _scalar(b, element="f32"):
    scalar = Buffer(b.name(), (), element, frozenset())
    b.emit(f"{scalar} = memref.alloca() : {scalar.type}")
    return scalar


def _reduce(loops, lowers, uppers, term, scalar=None, guard=None):
    """A sum of `term(k)`, in `iter_args` or in `scalar`. `guard(k)` may leave terms out."""
    b, zero = loops.b, loops.b.constant(0.25, "f32")
    if scalar is None:
        with loops.loop(lowers, uppers, initial=zero) as (k, carried):
            old = carried[0]

            def step():
                return _decay(b, old, term(k))

            carried[0] = loops.choose(guard(k), step, lambda: old) if guard else step()
        return carried[0]

    def get():
        return to_f32(b, loops.load(scalar, []), scalar.element)

    def put(value):
        loops.store(linalg.from_f32(b, value, scalar.element), scalar, [])

    put(zero)
    with loops.loop(lowers, uppers) as (k, _):
        if guard:
            loops.choose(guard(k), lambda: put(_decay(b, get(), term(k))))
        else:
            put(_decay(b, get(), term(k)))
    return get()


def _some_scalar(b):
    return _scalar(b, b.choices.one_of(["f32", "f32", "f64"])) if b.choices.chance(50) else None


def _output(b, x, shape=None):
    return b.target(shape or x.shape, "f32", [x])


def mapping(b, x):
    """Element-wise, with a second input that may be the output itself."""
    loops, output = Loops(b, x.shape), _output(b, x)
    other = b.operand(x.shape)
    if other.overlaps(output) and other.name != output.name:
        other = x
    with loops.over(x.shape) as i:
        values = [loops.load(each, i) for each in (x, other)]
        if b.choices.chance(25):
            values.append(b.value(f"math.sin {to_f32(b, loops.value(i[0]), 'index')} : f32"))
        loops.store(mix(b, values), output, i)
    return output


def normalised(b, x):
    """Initialise, reduce, finish: like a softmax, perhaps with a loop that does two things."""
    loops, output, scalar = Loops(b, x.shape), _output(b, x), _some_scalar(b)
    stores_early = b.choices.chance(40)
    with loops.over(x.shape[:-1]) as i:

        def term(k):
            value = mix(b, [loops.load(x, [*i, k])])
            if stores_early:
                loops.store(value, output, [*i, k])
            return value

        scalar = scalar or _some_scalar(b)
        total = _reduce(loops, [0], [x.shape[-1]], term, scalar)
        with loops.over(x.shape[-1:]) as j:
            value = loops.load(output if stores_early else x, i + j)
            loops.store(mix(b, [value, total]), output, i + j)
    return output


def contracted(b, x):
    """A matmul, whose sum may have another type than its result."""
    weights = b.input((x.shape[-1], b.choices.one_of([5, 12, 1])), "f32")
    loops, scalar = Loops(b, x.shape), _some_scalar(b)
    output = b.allocate((*x.shape[:-1], weights.shape[1]), "f32")
    with loops.over(output.shape) as (*i, j):

        def term(k):
            return binary(b, "mulf", loops.load(x, [*i, k]), loops.load(weights, [k, j]))

        total = _reduce(loops, [0], [x.shape[-1]], term, scalar)
        loops.store(b.value(f"math.tanh {total} : f32"), output, [*i, j])
    return output


def windowed(b, x):
    """A convolution whose borders are guarded, or cut off by the bounds of its window."""
    loops, output, scalar = Loops(b, x.shape), _output(b, x), _some_scalar(b)
    axis = b.choices.one_of([d for d, size in enumerate(x.shape) if isinstance(size, int)])
    size, low = x.shape[axis], b.choices.integer(0, 2)
    with loops.over(x.shape) as i:

        def term(k):
            return loops.load(x, [*i[:axis], [*i[axis], k, -low], *i[axis + 1 :]])

        def guard(k):
            return [[*i[axis], k, -low], [size - 1 + low, *scaled([*i[axis], k], -1)]]

        back = scaled(i[axis], -1)
        if b.choices.chance(60):
            total = _reduce(loops, [0], [3], term, scalar, guard)
        else:
            total = _reduce(loops, [0, [low, *back]], [3, [size + low, *back]], term, scalar)
        loops.store(total, output, i)
    return output


def bordered(b, x):
    """A pad, or a concatenation."""
    low, high, size = b.choices.integer(0, 2), b.choices.integer(0, 2), x.shape[-1]
    loops, output = Loops(b, x.shape), b.allocate((*x.shape[:-1], low + size + high), "f32")
    way = b.choices.one_of(["constant", "filled", "other"])
    other = b.input(output.shape, "f32") if way == "other" else None
    if way == "filled":
        linalg.fill(b, output, 0.5)
    with loops.over(output.shape) as (*i, j):
        inside = [[*j, -low], [size - 1 + low, *scaled(j, -1)]]

        def load():
            return loops.load(x, [*i, [*j, -low]])

        def border():
            return loops.load(other, [*i, j]) if other else b.constant(0.5, "f32")

        if way == "filled":
            loops.choose(inside, lambda: loops.store(load(), output, [*i, j]))
        else:
            loops.store(loops.choose(inside, load, border), output, [*i, j])
    return output


def totalled(b, x):
    """A nest that yields a value, which the next one uses."""
    loops, output = Loops(b, x.shape), _output(b, x)
    origin = [0] * (x.rank - 1)
    total = _reduce(loops, [0], [x.shape[-1]], lambda k: loops.load(x, [*origin, k]))
    with loops.over(x.shape) as i:
        loops.store(mix(b, [loops.load(x, i), total]), output, i)
    return output


def vectorised(b, x):
    """No structured op, but its rows are independent, unless it takes one from its neighbour."""
    if x.rank < 2 or x.strided.strides[-1] != 1:
        return mapping(b, x)
    loops, output = Loops(b, x.shape), b.allocate(x.shape, "f32")
    width = x.shape[-1]
    with loops.over(x.shape[:-1]) as i:
        rows = [*i[:-1], 0] if b.choices.chance(15) else i
        source, target = (commas(map(loops.value, [*each, 0])) for each in (rows, i))
        vector = f"vector<{width}xf32>"
        row = b.value(f"vector.load {x}[{source}] : {x.type}, {vector}")
        order = commas(reversed(range(width)))
        row = b.value(f"vector.shuffle {row}, {row} [{order}] : {vector}, {vector}")
        b.emit(f"vector.store {row}, {output}[{target}] : {output.type}, {vector}")
    b.read(x)
    return output


# Near misses.


def running(b, x):
    """A scalar that is not set anew in each iteration, or that is read after the nest."""
    loops, output, scalar = Loops(b, x.shape), _output(b, x), _scalar(b)
    resets = b.choices.chance(40)
    loops.store(b.constant(0.5, "f32"), scalar, [])
    with loops.over(x.shape[:-1]) as i:
        if resets:
            loops.store(b.constant(0.25, "f32"), scalar, [])
        with loops.over(x.shape[-1:]) as j:
            total = _decay(b, loops.load(scalar, []), loops.load(x, i + j))
            loops.store(total, scalar, [])
            loops.store(total, output, i + j)
    if b.choices.chance(50):
        loops.store(loops.load(scalar, []), output, [0] * x.rank)
    return output


def ragged(b, x):
    """Inner trip counts that depend on an outer loop or on the data."""
    by_data, size = b.choices.chance(50), x.shape[-1]
    loops, output = Loops(b, x.shape, by_data), linalg.fill(b, _output(b, x))
    with loops.over(x.shape[:-1]) as i:
        count = i[0] if i else 1
        if by_data:
            count = linalg.from_f32(b, loops.load(x, [*i, 0]), "index")
        with loops.loop([0], [count, size]) as (j, _):
            loops.store(mix(b, [loops.load(x, [*i, j])]), output, [*i, j])
    return output


def tangled(b, x):
    """Random statements at random depths, on buffers and views that may well overlap."""
    loops, (*rows, size) = Loops(b, x.shape), x.shape
    if size < 3:
        return mapping(b, x)
    margin = b.choices.integer(0, 2)
    own = b.written(linalg.pointwise(b, [x], b.allocate(x.shape, "f32")))
    buffers = [own, x, b.operand(x.shape)]
    if margin and b.choices.chance(40):
        buffers.append(slab(b, b.choices.one_of(buffers), x.rank - 1, margin, size - margin))
    written = [own]

    def place(buffer, i, j):
        if i and b.choices.chance(15):
            i = [0, *i[1:]]
        shift = b.choices.integer(0, margin) if buffer.shape == x.shape else 0
        way = b.choices.weighted({"plain": 10, "fixed": 1, "reversed": 1}) if j else "fixed"
        if way == "reversed":
            return [*i, [size - margin - 1, *scaled(j, -1)]]
        return [*i, [*j, shift * b.choices.chance(50)] if way == "plain" else shift]

    def load(i, j):
        buffer = b.choices.one_of(buffers)
        return loops.load(buffer, place(buffer, i, j))

    def statement(i, j, earlier):
        values = [load(i, j) for _ in range(b.choices.integer(1, 2))]
        if not j and b.choices.chance(40):
            values.append(_reduce(loops, [0], [size - margin], lambda k: load(i, [k])))
        value = b.value(f"math.sin {mix(b, values + earlier)} : f32")
        writable = [each for each in buffers if each.writable]
        target, other = b.choices.one_of(writable), b.choices.one_of(writable)
        written.extend([target, other])
        at, kept_at = place(target, i, j), place(other, i, j)
        kept = loops.load(other, kept_at) if b.choices.chance(12) else None
        if j and b.choices.chance(20):
            guard = b.choices.one_of([[*j, -1], [1, *scaled(j, -1)]])
            loops.choose([guard], lambda: loops.store(value, target, at))
        else:
            loops.store(value, target, at)
        if kept:
            loops.store(kept, other, kept_at)

    with loops.over(rows) as i:
        earlier = [load(i, None)] if b.choices.chance(30) else []
        for _ in range(b.choices.integer(1, 2)):
            if b.choices.chance(30):
                statement(i, None, earlier)
            with loops.over([size - margin]) as (j,):
                for _ in range(1 + b.choices.chance(30)):
                    statement(i, j, earlier)
    for each in written:
        b.unread |= each.roots
        b.zeros -= each.roots
    return own


STAGES = {mapping: 3, normalised: 3, contracted: 2, windowed: 3, bordered: 2, totalled: 1}
STAGES |= {vectorised: 2, running: 1, ragged: 1, tangled: 5}


def stage(b, x):
    chosen = b.choices.weighted(STAGES)
    b.module.features.add(chosen.__name__)
    return b.written(chosen(b, x))


def nests(b):
    """Nests between a narrow input and a narrow result, so that slicing pays."""
    x = hourglasses.widen(b, b.choices.one_of([24, 19, 37, 32, Dynamic(21)]))
    for _ in range(b.choices.integer(1, 3)):
        x = stage(b, x)
    hourglasses.narrow(b, x)


def nest(b):
    """One nest on whatever is there: an argument, a view, or parameters that alias."""
    stage(b, b.source(element="f32", where=_suits))


def _suits(x):
    return x.rank and x.count and isinstance(x.shape[-1], int)


STEPS = {nests: 1, nest: 2}
