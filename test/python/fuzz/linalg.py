"""Writes structured ops, and the scalar arithmetic inside them.

Arithmetic is done in f32 and kept small: the bits of a NaN may depend on register allocation.
"""

from fuzz.buffers import commas, typed

_TO_F32 = {
    "f64": "arith.truncf {} : f64 to f32",
    "f16": "arith.extf {} : f16 to f32",
    "bf16": "arith.extf {} : bf16 to f32",
    "i1": "arith.uitofp {} : i1 to f32",
    "complex<f32>": "complex.re {} : complex<f32>",
}
_FROM_F32 = {
    "f64": "arith.extf {0} : f32 to f64",
    "f16": "arith.truncf {0} : f32 to f16",
    "bf16": "arith.truncf {0} : f32 to bf16",
    "complex<f32>": "complex.create {0}, {0} : complex<f32>",
}


def to_f32(b, value, element):
    if element == "f32":
        return value
    if element == "index":
        value, element = b.value(f"arith.index_cast {value} : index to i32"), "i32"
    return b.value(_TO_F32.get(element, f"arith.sitofp {{}} : {element} to f32").format(value))


def from_f32(b, value, element):
    if element == "f32":
        return value
    if element in _FROM_F32:
        return b.value(_FROM_F32[element].format(value))
    if element == "i1":
        return b.value(f"arith.cmpf ogt, {value}, {b.constant(0.125, 'f32')} : f32")
    if element == "index":
        return b.value(f"arith.index_cast {from_f32(b, value, 'i32')} : i32 to index")
    # Out of range, fptosi gives poison.
    bounded = binary(b, "mulf", b.value(f"math.sin {value} : f32"), b.constant(9.0, "f32"))
    return b.value(f"arith.fptosi {bounded} : f32 to {element}")


def binary(b, op, left, right):
    return b.value(f"arith.{op} {left}, {right} : f32")


def mix(b, values):
    """Some function of all of `values`."""
    result, *others = values or [b.constant(0.75, "f32")]
    for other in others:
        result = binary(b, b.choices.one_of(["subf", "addf", "mulf"]), result, other)
    match b.choices.one_of(["shift", "scale", "tanh", "root", "none"]):
        case "shift":
            return binary(b, "addf", result, b.constant(0.375, "f32"))
        case "scale":
            return binary(b, "mulf", result, b.constant(-0.625, "f32"))
        case "tanh":
            return b.value(f"math.tanh {result} : f32")
        case "root":
            return b.value(f"math.sqrt {b.value(f'math.absf {result} : f32')} : f32")
    return result


def generic(b, inputs, outputs, maps, loops, body):
    """`maps` lists each operand's loop numbers or expressions, and `loops` is like `"ppr"`.

    `body` takes one f32 value for each input, then a function that gives the outputs' old values.
    It returns one f32 value for each output.
    """
    dimensions = commas(f"d{loop}" for loop in range(len(loops)))
    results = (commas(f"d{r}" if isinstance(r, int) else r for r in map) for map in maps)
    maps = commas(f"affine_map<({dimensions}) -> ({result})>" for result in results)
    iterators = commas('"parallel"' if loop == "p" else '"reduction"' for loop in loops)
    attributes = f"{{indexing_maps = [{maps}], iterator_types = [{iterators}]}}"
    b.emit(f"linalg.generic {attributes}")
    b.emit(f"    {operands(inputs, outputs)} {{")
    ins, outs = ([(b.name(), o.element) for o in group] for group in (inputs, outputs))
    b.emit(f"^bb0({commas(f'{name}: {element}' for name, element in ins + outs)}):")
    with b.nested():
        values = body([to_f32(b, *pair) for pair in ins], lambda: [to_f32(b, *o) for o in outs])
        yielded = [from_f32(b, v, o.element) for v, o in zip(values, outputs, strict=True)]
        b.emit(f"linalg.yield {commas(yielded)} : {commas(o.element for o in outputs)}")
    b.emit("}")
    b.read(*inputs)


def pointwise(b, inputs, output, function=None):
    """An op with identity maps. It does not add `output` to the pool."""
    function = function or (lambda values: mix(b, values))
    maps = [range(output.rank)] * (len(inputs) + 1)
    generic(b, inputs, [output], maps, "p" * output.rank, lambda values, _: [function(values)])
    return output


def named(b, op, inputs, output, before="", after=""):
    b.emit(" ".join(filter(None, [f"linalg.{op}", before, operands(inputs, [output]), after])))
    b.read(*inputs)
    return output


def operands(inputs, outputs):
    return f"ins({typed(inputs)}) " * bool(inputs) + f"outs({typed(outputs)})"


def fill(b, output, number=0.0):
    value = from_f32(b, b.constant(number, "f32"), output.element)
    b.emit(f"linalg.fill ins({value} : {output.element}) outs({typed([output])})")
    return output


def copy(b, source, output):
    if b.choices.chance(25):
        return named(b, "copy", [source], output)
    b.emit(f"memref.copy {source}, {output} : {source.type} to {output.type}")
    b.read(source)
    return output


def hand_over(b, x):
    """Copies a result to the caller, so that a fault in it shows. Threads have no such place."""
    if b.scope.cell is None:
        b.written(copy(b, x, b.output(x.shape, x.element)))


def accumulator(b, shape, inputs):
    """Zeros to add into. Bufferization shares one fill, and copies it for all but its last user."""
    shared = [z for z in b.matching(shape, "f32") if z.roots <= b.zeros]
    way = b.choices.weighted({"fill": 3, "copy": 4, "last user": 1})
    if way == "fill":
        return fill(b, b.target(shape, "f32", inputs))
    if shared:
        zeros = shared[0]
    else:
        zeros = fill(b, b.allocate(shape, "f32"))
        b.scope.pool.insert(0, zeros)
        b.zeros |= zeros.roots
    if way == "last user" and zeros.writable and not any(map(zeros.overlaps, inputs)):
        return zeros
    return copy(b, zeros, b.target(shape, "f32", [*inputs, zeros]))
