"""Steps at the boundaries of functions: a network split into calls, and state that is returned."""

from dataclasses import replace

from fuzz import control, hourglasses, linalg, nests
from fuzz.buffers import Dynamic, commas, typed
from fuzz.builder import Builder
from fuzz.views import slab


def layers(b):
    """Each layer is a function that returns a new buffer, and may be called again on its result."""
    if b.scope.cell:
        return nests.nests(b)
    x = hourglasses.widen(b, b.choices.one_of([24, 19, Dynamic(21)]))
    for _ in range(b.choices.integer(1, 3)):
        callee = Builder(b.module, caller=b)
        parameter = callee.offer(callee.parameter_for(replace(x, writable=False)))
        result = b.choices.one_of([nests.stage, hourglasses.pointwise])(callee, parameter)
        if result not in callee.scope.owned:
            result = hourglasses.pointwise(callee, result)
        callee.disown(result)
        control.close_scope(callee)
        callee.emit(f"return {typed([result])}")
        symbol, passed = b.name("@layer"), callee.parameters
        b.module.symbols.append(callee.text("private " * b.choices.chance(80) + symbol, [result]))
        b.unread |= callee.unread
        type = f"({commas(p.type for p in passed)}) -> {result.type}"
        for _ in range(1 + (result.shape == x.shape and b.choices.chance(40))):
            b.read(x)
            actuals = commas([x, *(p.actual for p in passed[1:])])
            x = b.adopt(result, b.value(f"func.call {symbol}({actuals}) : {type}"))
    return hourglasses.narrow(b, x)


def state(b):
    """A donated argument and the result that replaces it. Other steps go on to use both."""
    if b.depth:
        return
    size = b.size(static=True)
    old = b.offer(b.argument((size, size), "f32", " {memopt.donate}"))
    new = b.allocate(old.shape, "f32")
    match b.choices.one_of(["element-wise", "a row", "transposed", "copied"]):
        case "element-wise":
            linalg.pointwise(b, [old, b.operand(old.shape)], new)
        case "a row":
            linalg.fill(b, slab(b, linalg.copy(b, old, new), 0, size // 2, 1), 0.5)
        case "transposed":
            linalg.named(b, "transpose", [old], new, after="permutation = [1, 0]")
        case "copied":
            linalg.copy(b, old, new)
    b.written(new)
    if b.choices.chance(50):
        b.offer(old)
    control.steps(b)
    if new in b.scope.owned:
        b.disown(new)
        b.results.append(new)


STEPS = {layers: 1, state: 1}
