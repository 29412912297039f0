"""A step whose buffers have computed lengths, such as `n + 2` and `ceildiv(n, 2)`.

It is valid at every length, 0 included.
"""

from fuzz import linalg
from fuzz.buffers import Buffer, Dynamic
from fuzz.elementwise import decay
from fuzz.hourglasses import narrow, widen
from fuzz.linalg import generic, mix


def signal(b):
    """Filters along a dynamic length, each over a padded copy, and then a sum."""
    x = widen(b, Dynamic(b.choices.one_of([21, 40, 9])))
    for _ in range(b.choices.integer(1, 4)):
        x = b.choices.weighted({_filtered: 4, _gram: 1})(b, x)
    narrow(b, x, axis=0)


def _length(b, x):
    return b.value(f"memref.dim {x}, {b.constant(0)} : {x.type}")


def _allocate(b, lengths, shape):
    """Out of the pool, since another step would take its sizes for those of an argument."""
    name = b.name()
    buffer = Buffer(name, tuple(shape), "f32", frozenset([name]))
    b.emit(f"{name} = memref.alloc({', '.join(lengths)}) : {buffer.type}")
    b.scope.owned.append(buffer)
    return buffer


def _filtered(b, x):
    rows, *row = x.shape
    taps, stride, length = b.choices.integer(1, 4), 1 + b.choices.chance(35), _length(b, x)
    count = length
    if stride > 1 and b.choices.chance(50):
        count = b.value(f"affine.apply affine_map<(n) -> (n ceildiv {stride})>({length})")
    elif stride > 1:
        count = b.value(f"arith.ceildivui {length}, {b.constant(stride)} : index")
    longer = b.value(f"arith.addi {length}, {b.constant(taps - 1)} : index")
    padded = _allocate(b, [longer], (Dynamic(int(rows) + taps - 1), *row))
    b.emit(f"linalg.fill ins({b.constant('0.25', 'f32')} : f32) outs({padded} : {padded.type})")
    linalg.named(b, "copy", [x], _rows_from(b, padded, b.choices.integer(0, taps - 1), length))
    output = _allocate(b, [count], (Dynamic(-(-int(rows) // stride)), *row))
    b.emit(f"linalg.fill ins({b.constant('0.5', 'f32')} : f32) outs({output} : {output.type})")
    loops, tap = list(range(x.rank)), x.rank
    maps = [[f"d0 * {stride} + d{tap}", *loops[1:]], [tap], loops]
    inputs = [padded, b.input((taps,), "f32")]
    generic(b, inputs, [output], maps, "p" * x.rank + "r", lambda xs, o: decay(b, [mix(b, xs)], o))
    return output


def _rows_from(b, x, first, length):
    view = x.window([first] + [0] * (x.rank - 1), x.shape, [1] * x.rank)
    rest = "".join(f", {size}" for size in x.shape[1:])
    offsets, steps = ", 0" * (x.rank - 1), ", 1" * (x.rank - 1)
    op = f"memref.subview {x}[{first}{offsets}] [{length}{rest}] [1{steps}]"
    return b.define(view, f"{op} : {x.type} to {{}}")


def _gram(b, x):
    """As attention: a square table of the rows, which then weighs them."""
    length, inner = _length(b, x), list(range(2, x.rank + 1))
    table, output = _allocate(b, [length] * 2, x.shape[:1] * 2), _allocate(b, [length], x.shape)
    for inputs, target, maps, loops in (
        ([x, x], table, [[0, *inner], [1, *inner], [0, 1]], "pp" + "r" * len(inner)),
        ([table, x], output, [[0, 1], [1, *inner], [0, *inner]], "pr" + "p" * len(inner)),
    ):
        b.emit(f"linalg.fill ins({b.constant('0.5', 'f32')} : f32) outs({target} : {target.type})")
        generic(b, inputs, [target], maps, loops, lambda xs, o: decay(b, [mix(b, xs)], o))
    return output


STEPS = {signal: 1}
