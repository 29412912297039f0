"""Steps that give old memory a new name, or put a buffer together from parts."""

import math
from dataclasses import replace

from fuzz import linalg
from fuzz.buffers import Buffer, Dynamic, Strided, commas, dense_strides, is_static


def subview(b, x, offsets, sizes, steps=None, drop=None):
    steps = steps or [1] * x.rank
    view = x.window(offsets, sizes, steps)
    view = view if drop is None else view.without(drop)
    ranges = f"[{commas(offsets)}] [{b.mixed(sizes)}] [{commas(steps)}]"
    return b.define(view, f"memref.subview {x}{ranges} : {x.type} to {{}}")


def slab(b, x, dimension, start, size):
    offsets = [start if d == dimension else 0 for d in range(x.rank)]
    return subview(b, x, offsets, with_size(x.shape, dimension, size))


def with_size(shape, dimension, size):
    return (*shape[:dimension], size, *shape[dimension + 1 :])


def expand(b, x, dimension, outer, inner):
    """Split one dimension of a buffer with the identity layout."""
    shape = (*x.shape[:dimension], outer, inner, *x.shape[dimension + 1 :])
    op = f"memref.expand_shape {x} {_groups(x.rank, dimension)} output_shape [{b.mixed(shape)}]"
    return b.define(replace(x, shape=shape), f"{op} : {x.type} into {{}}")


def collapse(b, x, dimension):
    """Join a dimension and the next of a buffer with the identity layout."""
    pair = x.shape[dimension : dimension + 2]
    size = math.prod(map(int, pair))
    joined = size if is_static(pair) else Dynamic(size)
    view = replace(x, shape=(*x.shape[:dimension], joined, *x.shape[dimension + 2 :]))
    groups = _groups(view.rank, dimension)
    return b.define(view, f"memref.collapse_shape {x} {groups} : {x.type} into {{}}")


def _groups(count, pair):
    return [[d, d + 1] if d == pair else [d + (d > pair)] for d in range(count)]


def _is_plain(x):
    return x.rank and x.is_static and not x.layout


def window(b):
    """Any subview. Two of one buffer may overlap."""
    x = b.source(where=lambda x: x.rank)
    offsets, sizes, steps = [], [], []
    for size in x.shape:
        start, step, length = 0, 1, size
        if b.choices.chance(60):
            start, step = b.choices.integer(0, int(size) // 2), 1 + b.choices.chance(25)
            most = (int(size) - start + step - 1) // step
            length = most - b.choices.integer(0, min(most - 1, 2))
        offsets.append(b.scalar("index", start) if b.choices.chance(15) else start)
        sizes.append(length)
        steps.append(step)
    drop = 0 if sizes.count(1) == 1 and sizes[0] == 1 and b.choices.chance(50) else None
    b.offer(subview(b, x, offsets, sizes, steps, drop))


def reshape(b):
    x = b.source(where=lambda x: x.rank and not x.layout)
    dimension = b.choices.integer(0, x.rank - 1)
    size = x.shape[dimension]
    if dimension + 1 < x.rank and (x.rank > 3 or b.choices.chance(50)):
        b.offer(collapse(b, x, dimension))
    elif isinstance(size, Dynamic):
        b.offer(expand(b, x, dimension, 1, size))
    else:
        outer = b.choices.one_of([n for n in range(1, size + 1) if size % n == 0])
        b.offer(expand(b, x, dimension, outer, size // outer))


def regroup(b):
    """An op on two dimensions as one, whose result is seen as two again. Both may be dynamic."""
    x = b.source(rank=2, where=lambda x: not x.layout)
    flat = collapse(b, x, 0)
    sizes = [b.value(f"memref.dim {x}, {b.constant(d)} : {x.type}") for d in (0, 1)]
    result = linalg.pointwise(b, [flat], b.allocate(flat.shape, x.element))
    shape = b.value("memref.alloca() : memref<2xindex>")
    for position, size in enumerate(sizes):
        b.emit(f"memref.store {size}, {shape}[{b.constant(position)}] : memref<2xindex>")
    if b.choices.chance(50):
        op = f"memref.reshape {result}({shape}) : ({result.type}, memref<2xindex>) -> {{}}"
    else:
        rows, columns = (
            v if isinstance(s, Dynamic) else s for v, s in zip(sizes, x.shape, strict=True)
        )
        layout = f"offset: [0], sizes: [{rows}, {columns}], strides: [{columns}, 1]"
        op = f"memref.reinterpret_cast {result} to {layout} : {result.type} to {{}}"
    grid = b.define(replace(result, shape=x.shape), op)
    b.written(linalg.pointwise(b, [grid], b.target(x.shape, x.element, [grid])))


def scratchpad(b):
    """Temporaries in other memory spaces. A free there does not lower, so most have none."""
    x, way = b.source(), b.choices.weighted({"never": 3, "through a cast": 1, "directly": 1})
    made = []
    for _ in range(b.choices.integer(1, 4)):
        spent = [old for old in made if not old.overlaps(x)]
        if spent and b.choices.chance(40):
            target = b.choices.one_of(spent)
        else:
            made.append(target := b.allocate(x.shape, x.element, b.choices.one_of(["2", "2", "6"])))
            b.disown(target)
        x = linalg.copy(b, x, target) if b.choices.chance(25) else linalg.pointwise(b, [x], target)
    b.written(linalg.copy(b, x, b.target(x.shape, x.element)))
    for old in made if b.module.frees and way != "never" else ():
        if way == "through a cast":
            old = b.define(
                replace(old, space=""), f"memref.memory_space_cast {old} : {old.type} to {{}}"
            )
        b.emit(f"memref.dealloc {old} : {old.type}")


def permute(b):
    x = b.source(where=lambda x: x.rank > 1)
    order = b.choices.permutation(x.rank)[::-1]
    map = f"({commas(f'd{d}' for d in range(x.rank))}) -> ({commas(f'd{d}' for d in order)})"
    b.offer(b.define(x.permuted(order), f"memref.transpose {x} {map} : {x.type} to {{}}"))


def cast(b):
    x = b.source(where=lambda x: x.rank)
    if b.choices.chance(50):
        view = replace(x, layout=Strided((None,) * x.rank, None))
    else:
        size = x.shape[0]
        other = int(size) if isinstance(size, Dynamic) else Dynamic(size)
        view = replace(x, shape=with_size(x.shape, 0, other))
    b.offer(b.define(view, f"memref.cast {x} : {x.type} to {{}}"))


def reinterpret(b):
    """The same elements under another shape, straight from the buffer or from its base."""
    x = b.source(where=_is_plain)
    base, base_type = x.name, x.type
    if b.choices.chance(40):
        base, base_type = b.name(), f"memref<{x.element}>"
        types = commas([base_type] + ["index"] * (1 + 2 * x.rank))
        op = f"memref.extract_strided_metadata {x} : {x.type} -> {types}"
        b.emit(f"{base}, {b.name()}:{1 + 2 * x.rank} = {op}")
    shape = b.choices.one_of([(x.count,), x.shape[::-1]])
    layout = f"offset: [0], sizes: [{commas(shape)}], strides: [{commas(dense_strides(shape))}]"
    op = f"memref.reinterpret_cast {base} to {layout} : {base_type} to {{}}"
    b.offer(b.define(replace(x, shape=shape), op))


def flatten(b):
    x = b.source(where=_is_plain)
    shape = b.value("memref.alloca() : memref<1xindex>")
    b.emit(f"memref.store {b.constant(x.count)}, {shape}[{b.constant(0)}] : memref<1xindex>")
    op = f"memref.reshape {x}({shape}) : ({x.type}, memref<1xindex>) -> {{}}"
    b.offer(b.define(replace(x, shape=(x.count,)), op))


def annotate(b):
    """Views that change nothing."""
    x = b.source(where=_is_plain)
    if b.choices.chance(50):
        b.offer(b.define(x, f"memref.assume_alignment {x}, 1 : {x.type}"))
        return
    far_type = f"{x.type[:-1]}, 1>"
    far = b.value(f"memref.memory_space_cast {x} : {x.type} to {far_type}")
    b.offer(b.define(x, f"memref.memory_space_cast {far} : {far_type} to {{}}"))


def carve(b):
    """Two views of one byte buffer. The second sees the first's bits as integers."""
    x = b.source(element="f32", where=lambda x: x.is_static)
    skipped = b.choices.one_of([0, 16])
    storage = linalg.fill(b, b.allocate((4 * x.count + skipped,), "i8"))
    op = f"memref.view {storage}[{b.constant(skipped)}][] : {storage.type} to {{}}"
    floats = b.define(replace(storage, shape=x.shape, element="f32"), op)
    b.offer(b.define(replace(storage, shape=(4 * x.count,)), op))
    b.written(linalg.pointwise(b, [x], floats))


def escape(b):
    """Store a memref in memory and load it back."""
    x = b.source()
    if b.module.deallocs != "upstream":
        slot = b.value(f"memref.alloca() : memref<{x.type}>")
        b.emit(f"memref.store {x}, {slot}[] : memref<{x.type}>")
        b.offer(b.define(x, f"memref.load {slot}[] : memref<{x.type}>"))


def on_stack(b):
    x = b.source(where=lambda x: x.is_static and x.count <= 400)
    name = b.name()
    buffer = Buffer(name, x.shape, x.element, frozenset([name]))
    b.emit(f"{name} = memref.alloca() : {buffer.type}")
    b.written(linalg.pointwise(b, [x], buffer))


def global_buffer(b):
    shape, constant = tuple(map(int, b.shape(1))), b.choices.chance(50)
    symbol = b.name("@g")
    writable = not constant and b.scope.cell is None
    buffer = Buffer(symbol, shape, "f32", frozenset([symbol]), writable=writable)
    values = [position % 5 / 4 - 0.375 for position in range(buffer.count)]
    kind = "constant " * constant
    b.module.symbols.append(
        f'memref.global "private" {kind}{symbol} : {buffer.type} = dense<{values}>'
    )
    for _ in range(b.choices.integer(1, 2)):
        b.offer(b.define(buffer, f"memref.get_global {symbol} : {{}}"))


def grow(b):
    """`memref.realloc`, with the new tail filled."""
    owned = [x for x in b.scope.owned if x.rank == 1 and _is_plain(x) and x in b.scope.pool]
    if owned and b.module.deallocs != "upstream":
        x = b.choices.one_of(owned)
        b.disown(x)
        grown = replace(x, shape=(x.count + 3,))
        grown = b.adopt(grown, b.value(f"memref.realloc {x} : {x.type} to {grown.type}"))
        linalg.fill(b, slab(b, grown, 0, x.count, 3), 1.5)


def padded(b, x, margins, number=0.0):
    """`x` inside a filled border. `margins` has a (low, high) for each dimension."""
    shape = [
        type(size)(int(size) + sum(margin)) for size, margin in zip(x.shape, margins, strict=True)
    ]
    if number == 0 and x.element == "f32":
        output = linalg.accumulator(b, shape, [x])
    else:
        output = linalg.fill(b, b.target(shape, x.element, [x]), number)
    linalg.copy(b, x, subview(b, output, [low for low, _ in margins], x.shape))
    return b.written(output)


def pad(b):
    x = b.source(where=lambda x: 0 < x.rank < 4)
    margins = [(b.choices.integer(0, 2), b.choices.integer(0, 1)) for _ in x.shape]
    padded(b, x, margins, b.choices.one_of([0.0, 1.5]))


def concat(b):
    x = b.source(where=lambda x: x.rank and x.is_static)
    dimension = b.choices.integer(0, x.rank - 1)
    parts = [x]
    for _ in range(b.choices.integer(1, 2)):
        part = b.operand(with_size(x.shape, dimension, b.size(static=True)), x.element)
        if b.choices.chance(60):
            part = b.written(linalg.pointwise(b, [part], b.allocate(part.shape, x.element)))
        parts.append(part)
    total = sum(part.shape[dimension] for part in parts)
    output, start = b.target(with_size(x.shape, dimension, total), x.element, parts), 0
    for part in parts:
        linalg.copy(b, part, slab(b, output, dimension, start, part.shape[dimension]))
        start += part.shape[dimension]
    b.written(output)


def shift(b):
    """Move a buffer's contents along by one, through a temporary that cannot be dropped."""
    x = b.source(where=lambda x: x.rank and x.is_static)
    if x.writable and x.shape[0] > 1:
        start = b.choices.integer(0, 1)
        source, destination = (slab(b, x, 0, at, x.shape[0] - 1) for at in (start, 1 - start))
        temporary = b.allocate(source.shape, x.element)
        if b.choices.chance(50):
            linalg.pointwise(b, [source], temporary)
        else:
            linalg.copy(b, source, temporary)
        linalg.copy(b, temporary, destination)
        b.written(x)


STEPS = {window: 6, reshape: 4, permute: 2, cast: 2, reinterpret: 2, flatten: 1, annotate: 1}
STEPS |= {carve: 1, escape: 1, on_stack: 1, global_buffer: 1, grow: 1, pad: 3, concat: 3, shift: 2}
STEPS |= {regroup: 3, scratchpad: 3}
