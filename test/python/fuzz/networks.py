"""Steps shaped like the layers of bufferized models."""

from fuzz import linalg
from fuzz.buffers import Dynamic, pick
from fuzz.linalg import accumulator, binary, generic, named
from fuzz.views import collapse, expand, padded


def transposed(b, x, order):
    output = b.allocate(pick(x.shape, order), x.element)
    return b.written(named(b, "transpose", [x], output, after=f"permutation = {list(order)}"))


def activation(b, x):
    return b.written(linalg.pointwise(b, [x], b.target(x.shape, "f32", [x])))


def product(b, left, right, output=None):
    op = "matmul" if left.rank == 2 else "batch_matmul"
    output = output or accumulator(b, (*left.shape[:-1], right.shape[-1]), [left, right])
    return b.written(named(b, op, [left, right], output))


def linear(b, x, width, plain=False):
    """`x` times a weight, which may first be transposed or widened. `plain` gives new memory."""
    depth = x.shape[-1]
    match b.choices.one_of(["as given", "transposed", "widened"]):
        case "transposed":
            weight = transposed(b, b.operand((width, depth)), [1, 0])
        case "widened":
            narrow = b.operand((depth, width), "bf16")
            weight = linalg.pointwise(b, [narrow], b.allocate(narrow.shape, "f32"), lambda x: x[0])
        case _:
            weight = b.operand((depth, width))
    if x.rank == 3:
        batched = b.allocate((x.shape[0], depth, width), "f32")
        generic(b, [weight], [batched], [[1, 2], [0, 1, 2]], "ppp", lambda values, _: values)
        weight = batched
    output = linalg.fill(b, b.allocate((*x.shape[:-1], width), "f32")) if plain else None
    return product(b, x, weight, output)


def along_rows(b, x, rows, function):
    """Combine each element of `x` with its row's entry in `rows`."""
    output = b.target(x.shape, "f32", [x, rows])
    maps = [range(x.rank), _row_map(x, rows), range(x.rank)]
    generic(b, [x, rows], [output], maps, "p" * x.rank, lambda xs, _: [function(*xs)])
    return b.written(output)


def row_reduction(b, x, op):
    shape = x.shape[:-1] + (1,) * b.choices.integer(0, 1)
    if op == "addf":
        rows = accumulator(b, shape, [x])
    else:
        rows = linalg.fill(b, b.target(shape, "f32", [x]), -1.0e9)
    maps, loops = [range(x.rank), _row_map(x, rows)], "p" * (x.rank - 1) + "r"
    generic(b, [x], [rows], maps, loops, lambda xs, old: [binary(b, op, *xs, *old())])
    return b.written(rows)


def _row_map(x, rows):
    return [*range(x.rank - 1), *["0"] * (rows.rank == x.rank)]


def softmax_of(b, x):
    def shifted_exp(value, peak):
        return b.value(f"math.exp {binary(b, 'subf', value, peak)} : f32")

    powers = along_rows(b, x, row_reduction(b, x, "maximumf"), shifted_exp)
    sums = row_reduction(b, powers, "addf")
    return along_rows(b, powers, sums, lambda value, total: binary(b, "divf", value, total))


def _rows(b):
    return b.source(element="f32", where=lambda x: x.rank in (2, 3) and x.count <= 1200)


def matmul(b):
    x = _rows(b)
    product(b, x, b.operand((*x.shape[:-2], x.shape[-1], b.size())))


def feed_forward(b):
    x = _rows(b)
    hidden = activation(b, linear(b, x, b.choices.one_of([12, 29, 48])))
    y = linear(b, hidden, x.shape[-1])
    if b.choices.chance(50):
        b.written(named(b, "add", [x, y], b.target(x.shape, "f32", [x, y])))


def softmax(b):
    softmax_of(b, _rows(b))


def normalize(b):
    x = _rows(b)
    centred = along_rows(b, x, row_reduction(b, x, "addf"), lambda *xs: binary(b, "subf", *xs))
    squares = b.written(named(b, "mul", [centred, centred], b.allocate(x.shape, "f32")))

    def scaled(value, variance):
        positive = binary(b, "addf", b.value(f"math.absf {variance} : f32"), b.constant(0.5, "f32"))
        return binary(b, "mulf", value, b.value(f"math.rsqrt {positive} : f32"))

    along_rows(b, centred, row_reduction(b, squares, "addf"), scaled)


def attention(b):
    x = b.source(rank=2, element="f32", where=lambda x: int(x.shape[0]) <= 32)
    heads, depth = b.choices.integer(1, 3), b.choices.integer(2, 4)

    def by_head(order):
        projected = linear(b, x, heads * depth, plain=True)
        return transposed(b, expand(b, projected, 1, heads, depth), order)

    query, key = by_head([1, 0, 2]), by_head([1, 2, 0])
    value = by_head([1, 0, 2]) if b.choices.chance(50) else query
    scores = product(b, query, key, linalg.fill(b, b.allocate((heads, *x.shape[:1] * 2), "f32")))
    batched = b.choices.chance(40)
    weights = softmax_of(b, expand(b, scores, 0, 1, heads) if batched else scores)
    if batched:
        weights = (
            linalg.copy(b, weights, b.allocate(weights.shape, "f32")) if weights.layout else weights
        )
        weights = collapse(b, weights, 0)
    b.offer(collapse(b, transposed(b, product(b, weights, value), [1, 0, 2]), 1))


def skip_connection(b):
    """A cheap value that is used before and after a costly stretch: worth recomputing."""
    x = _rows(b)
    cheap = b.written(linalg.pointwise(b, [x], b.allocate(x.shape, "f32")))
    y = linear(b, activation(b, linear(b, cheap, 29)), x.shape[-1])
    b.written(linalg.pointwise(b, [y, cheap], b.target(x.shape, "f32", [y, cheap])))


def convolutions(b):
    """A chain of convolutions and poolings over an NCHW image."""
    images = [x for x in b.scope.pool if x.rank == 4 and x.element == "f32" and x.count < 3000]
    if images and b.choices.chance(50):
        x = images[-1]
    else:
        batch = b.choices.weighted({1: 4, 2: 1, Dynamic(2): 1})
        x = b.input((batch, b.choices.integer(1, 3), b.choices.integer(5, 19), 7), "f32")
    for _ in range(b.choices.integer(1, 3)):
        if isinstance(x.shape[1], int) and all(isinstance(size, int) for size in x.shape[2:]):
            x = _windowed(b, x)
        if b.choices.chance(50):
            x = activation(b, x)


def _windowed(b, x):
    kind = b.choices.one_of(["dense", "depthwise", "expanding", "max", "sum", "grouped"])
    kernel = 1 if kind == "expanding" else b.choices.one_of([3, 2])
    stride, dilation = 1 + b.choices.chance(30), 1 + b.choices.chance(20)
    reach = (kernel - 1) * dilation
    if reach and (min(x.shape[2:]) <= reach or not b.choices.chance(25)):
        margin = (reach // 2, reach - reach // 2)
        x = padded(b, x, [(0, 0), (0, 0), margin, margin], -8.0 if kind == "max" else 0.0)
    batch, channels, *image = x.shape
    image = [(size - reach - 1) // stride + 1 for size in image]
    attributes = (
        f"{{dilations = dense<{dilation}> : vector<2xi64>, "
        f"strides = dense<{stride}> : vector<2xi64>}}"
    )
    window = (kernel, kernel)
    if kind == "grouped" and channels % 2 == 0 and not x.layout:
        groups, weight = expand(b, x, 1, 2, channels // 2), (2, 3, channels // 2, *window)
        output = linalg.fill(b, b.allocate((batch, 2, 3, *image), "f32"))
        named(b, "conv_2d_ngchw_gfchw", [groups, b.input(weight, "f32")], output, attributes)
        return b.offer(collapse(b, b.written(output), 1))
    if kind in ("max", "sum"):
        # Only the shape of a pooling window matters, so bufferization leaves it uninitialised.
        op, weight = f"pooling_nchw_{kind}", b.allocate(window, "f32")
    elif kind == "depthwise":
        op, weight = "depthwise_conv_2d_nchw_chw", b.operand((channels, *window))
    else:
        features = b.choices.one_of([6, 11] if kind == "expanding" else [2, 3, 4])
        op, weight = "conv_2d_nchw_fchw", b.operand((features, channels, *window))
        channels = features
    output = accumulator(b, (batch, channels, *image), [x, weight])
    return b.written(named(b, op, [x, weight], output, attributes))


def tiled_matmul(b):
    """A matmul in a nest of tiles whose last may be short, as upstream's tiling leaves it."""
    left = b.source(rank=2, element="f32")
    right = b.operand((left.shape[1], b.size()))
    output = accumulator(b, (left.shape[0], right.shape[1]), [left, right])
    sizes = dict(zip("mnk", (*output.shape, left.shape[1]), strict=True))
    tiles = {loop: ("0", b.mixed([size])) for loop, size in sizes.items()}
    nest = b.choices.one_of(["m", "mn", "mnk", "n", "k"])
    for loop in nest:
        step, bound, at = b.choices.one_of([2, 3, 4, 8]), b.extent(sizes[loop]), b.name()
        if loop != "k" and b.choices.chance(40):
            b.emit(f"scf.forall ({at}) = (0) to ({bound}) step ({step}) {{")
        else:
            b.emit(f"scf.for {at} = {b.constant(0)} to {bound} step {b.constant(step)} {{")
        if isinstance(sizes[loop], Dynamic) or sizes[loop] % step:
            map = f"affine_map<(d0)[s0] -> ({step}, s0 - d0)>"
            step = b.value(f"affine.min {map}({at})[{bound}]")
        tiles[loop] = (at, str(step))

    def tile(x, loops):
        starts, lengths = zip(*(tiles[loop] for loop in loops), strict=True)
        shape = [int(length) if length.isdigit() else Dynamic(0) for length in lengths]
        view = x.window([0 if start == "0" else start for start in starts], shape, (1, 1))
        ranges = f"[{', '.join(starts)}] [{', '.join(lengths)}] [1, 1]"
        return b.define(view, f"memref.subview {x}{ranges} : {x.type} to {{}}")

    part = named(b, "matmul", [tile(left, "mk"), tile(right, "kn")], tile(output, "mn"))
    if b.choices.chance(40):
        # Bufferizing `insert_slice` leaves this copy of a tile onto itself.
        again = tile(output, "mn")
        b.emit(f"linalg.copy {linalg.operands([part], [again])}")
    b.emit("}" * len(nest))
    b.written(output)


STEPS = {matmul: 3, feed_forward: 3, softmax: 2, normalize: 1, attention: 1, skip_connection: 1}
STEPS |= {convolutions: 3, tiled_matmul: 2}
