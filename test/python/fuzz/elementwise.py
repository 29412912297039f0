"""Steps that compute one element at a time, and those that only move data."""

from fuzz import linalg
from fuzz.buffers import commas, pick
from fuzz.linalg import binary, from_f32, generic, mix, named, to_f32


def in_place_or_not(b, inputs):
    """An output like the first input: that input itself, where it is safe, or other memory."""
    first, *others = inputs
    apart = all(other == first or not other.overlaps(first) for other in others)
    if first.writable and apart and b.choices.chance(20):
        return first
    return b.target(first.shape, first.element, inputs)


def chain(b):
    for _ in range(b.choices.integer(1, 3)):
        x = b.source()
        inputs = [x, b.operand(x.shape, x.element)] if b.choices.chance(40) else [x]
        b.written(linalg.pointwise(b, inputs, in_place_or_not(b, inputs)))


def named_elementwise(b):
    x = b.source(element="f32")
    op = b.choices.one_of(["add", "sub", "mul", "max", "negf", "tanh", "abs"])
    inputs = [x] if op in ("negf", "tanh", "abs") else [x, b.operand(x.shape)]
    output = in_place_or_not(b, inputs)
    match b.choices.one_of(["named", "elementwise", "map"]):
        case "elementwise" if op != "max":
            named(b, "elementwise", inputs, output, f"kind=#linalg.elementwise_kind<{op}>")
        case "map" if op in ("add", "sub", "mul"):
            named(b, "map", inputs, output, f"{{ arith.{op}f }}")
        case _:
            named(b, op, inputs, output)
    b.written(output)


def convert(b):
    x = b.source()
    b.written(linalg.pointwise(b, [x], b.target(x.shape, b.element(), [x]), lambda xs: xs[0]))


def mapped(b):
    """Permuted, broadcast and reversed inputs, a permuted output, and sometimes two outputs."""
    x = b.source()
    loops = list(range(x.rank))
    inputs, maps = [x], [loops]
    for _ in range(b.choices.integer(0, 2)):
        kept = b.choices.permutation(x.rank)[: x.rank - b.choices.integer(0, x.rank)]
        shape, map = list(pick(x.shape, kept)), list(kept)
        if kept and b.choices.chance(15):
            shape[0], map[0] = 1, "0"
        elif kept and isinstance(shape[0], int) and b.choices.chance(15):
            map[0] = f"{shape[0] - 1} - d{kept[0]}"
        inputs.append(b.operand(shape, x.element))
        maps.append(map)
    outputs = []
    for _ in range(1 + b.choices.chance(20)):
        order = b.choices.permutation(x.rank) if b.choices.chance(40) else loops
        outputs.append(b.target(pick(x.shape, order), x.element, inputs + outputs))
        maps.append(order)
    generic(b, inputs, outputs, maps, "p" * x.rank, lambda xs, _: [mix(b, xs) for _ in outputs])
    for output in outputs:
        b.written(output)


def update(b):
    """Reads its output, so it overwrites nothing although it writes every element."""
    x = b.source()
    outputs = [o for o in b.matching(x.shape, x.element) if o.writable and not o.overlaps(x)]
    if not outputs:
        outputs = [linalg.fill(b, b.allocate(x.shape, x.element), 0.5)]
    output, maps = b.choices.one_of(outputs), [range(x.rank)] * 2
    generic(b, [x], [output], maps, "p" * x.rank, lambda xs, old: [mix(b, xs + old())])
    b.written(output)


def with_index(b):
    """A position-dependent value, as in masks and position tables."""
    x = b.source(where=lambda x: x.rank)
    inputs = [x] * b.choices.integer(0, 1)

    def body(values):
        loops = b.choices.permutation(x.rank)[:2]
        indices = [to_f32(b, b.value(f"linalg.index {loop} : index"), "index") for loop in loops]
        return mix(b, [*values, b.value(f"math.sin {mix(b, indices)} : f32")])

    element = b.choices.one_of([x.element, "i1"])
    b.written(linalg.pointwise(b, inputs, b.target(x.shape, element, inputs), body))


def gather(b):
    """The body loads from a buffer that it captures, which may be its own input."""
    x, table = b.source(where=lambda x: x.rank), b.source(where=lambda x: x.rank)
    output = b.target(x.shape, x.element, [x, table])
    sizes = [b.extent(size) for size in table.shape]

    def body(values):
        index = b.value(f"linalg.index {b.choices.integer(0, x.rank - 1)} : index")
        shifted = b.value(f"arith.addi {index}, {b.constant(2)} : index")
        at = commas(b.value(f"arith.remui {shifted}, {size} : index") for size in sizes)
        loaded = b.value(f"memref.load {table}[{at}] : {table.type}")
        return mix(b, [*values, to_f32(b, loaded, table.element)])

    linalg.pointwise(b, [x], output, body)
    b.read(table)
    b.written(output)


def transpose(b):
    x = b.source(where=lambda x: x.rank > 1)
    order = b.choices.permutation(x.rank)[::-1]
    output = b.target(pick(x.shape, order), x.element, [x])
    b.written(named(b, "transpose", [x], output, after=f"permutation = {order}"))


def broadcast(b):
    x = b.source(where=lambda x: x.rank < 3 and x.count < 400)
    added = b.choices.integer(0, x.rank)
    output = b.target((*x.shape[:added], b.size(), *x.shape[added:]), x.element, [x])
    if b.choices.chance(50):
        named(b, "broadcast", [x], output, after=f"dimensions = [{added}]")
    else:
        maps = [[loop for loop in range(output.rank) if loop != added], range(output.rank)]
        generic(b, [x], [output], maps, "p" * output.rank, lambda values, _: values)
    b.written(output)


def reduce(b):
    x = b.source(element="f32", where=lambda x: x.rank)
    reduced = sorted(b.choices.permutation(x.rank)[: b.choices.integer(1, x.rank)])
    kept = [loop for loop in range(x.rank) if loop not in reduced]
    output = linalg.accumulator(b, pick(x.shape, kept), [x])
    if b.choices.chance(40):
        named(b, "reduce", [x], output, "{ arith.addf }", f"dimensions = {reduced}")
    else:
        loops = ["r" if loop in reduced else "p" for loop in range(x.rank)]
        generic(b, [x], [output], [range(x.rank), kept], loops, lambda xs, old: decay(b, xs, old))
    b.written(output)


def decay(b, values, old):
    """A running sum that changes with any change of order."""
    return [binary(b, "addf", binary(b, "mulf", *old(), b.constant(0.875, "f32")), *values)]


def fill(b):
    like = b.source()
    b.written(linalg.fill(b, b.target(like.shape, like.element), b.choices.one_of([0.0, 1.5])))


def copy(b):
    x = b.source()
    b.written(linalg.copy(b, x, b.target(x.shape, x.element, [x])))


def diagonal(b):
    """Writes through a map that reaches only part of the output."""
    x = b.source(rank=1)
    square = linalg.fill(b, b.target(x.shape * 2, x.element, [x]), 0.25)
    generic(b, [x], [square], [[0], [0, 0]], "p", lambda values, _: values)
    b.written(square)


def poke(b):
    """Moves one element between two buffers."""
    x, output = b.source(), b.source()
    loaded = b.value(f"memref.load {x}[{_some_element(b, x)}] : {x.type}")
    if not output.writable:
        output = linalg.fill(b, b.allocate(output.shape, output.element), 1.5)
    value = from_f32(b, mix(b, [to_f32(b, loaded, x.element)]), output.element)
    b.emit(f"memref.store {value}, {output}[{_some_element(b, output)}] : {output.type}")
    b.written(output)


def _some_element(b, buffer):
    return commas(b.constant(b.choices.integer(0, int(size) - 1)) for size in buffer.shape)


def vectors(b):
    """Vector transfers, which cover the output whole or only its start."""
    x = b.source(element="f32", where=lambda x: x.rank in (1, 2) and x.is_static and not x.layout)
    # Upstream lowers a 2-D transfer through the stack, which then breaks its async lowering.
    whole = x.count <= 32 and (x.rank == 1 or not b.scope.cell) and b.choices.chance(50)
    output = b.allocate(x.shape, "f32") if whole else linalg.fill(b, b.allocate(x.shape, "f32"))
    lanes = x.shape if whole else (min(x.shape[-1], 4),)
    vector = f"vector<{'x'.join(map(str, lanes))}xf32>"
    origin, padding = commas([b.constant(0)] * x.rank), b.constant(0.0, "f32")
    loaded = b.value(f"vector.transfer_read {x}[{origin}], {padding} : {x.type}, {vector}")
    doubled = b.value(f"arith.addf {loaded}, {loaded} : {vector}")
    b.emit(f"vector.transfer_write {doubled}, {output}[{origin}] : {vector}, {output.type}")
    b.written(output)


def observe(b, buffer):
    """Make the contents of `buffer`, each time control gets here, show in the program's outputs."""
    if cell := b.scope.cell:
        maps = [range(buffer.rank), []]
        generic(b, [buffer], [cell], maps, "r" * buffer.rank, lambda xs, old: decay(b, xs, old))
    elif b.depth == 0 and b.choices.chance(50):
        linalg.copy(b, buffer, b.output(buffer.shape, buffer.element))
    else:
        maps, output = [range(buffer.rank)] * 2, b.output(buffer.shape, "f32")
        generic(b, [buffer], [output], maps, "p" * buffer.rank, lambda xs, old: decay(b, xs, old))


STEPS = {chain: 10, named_elementwise: 5, convert: 4, mapped: 5, update: 3, with_index: 3}
STEPS |= {gather: 2, transpose: 4, broadcast: 3, reduce: 4, fill: 2, copy: 5, diagonal: 1}
STEPS |= {poke: 2, vectors: 1}
