"""Steps with regions, branches and calls, whose bodies are made of further steps."""

from dataclasses import replace

from fuzz import linalg
from fuzz.buffers import commas, typed
from fuzz.builder import Builder
from fuzz.elementwise import observe
from fuzz.views import subview

MAX_DEPTH = 2


def steps(b, most=2):
    def step():
        allowed = {s: w for s, w in b.module.steps.items() if s not in STEPS or b.depth < MAX_DEPTH}
        chosen = b.choices.weighted(allowed)
        b.module.features.add(chosen.__name__)
        chosen(b)
        if b.module.deallocs == "early":
            for buffer in b.scope.owned[:-1]:
                if not buffer.roots & b.unread and b.choices.chance(40):
                    b.free(buffer)

    b.choices.repeat(step, most)


def close_scope(b):
    """Show what nothing has read, all but a little dead code, and free what the scope owns."""
    owned = list(b.scope.owned)
    for buffer in owned:
        if buffer.roots & b.unread and not b.choices.chance(8):
            observe(b, buffer)
    for buffer in owned:
        b.free(buffer)


def body(b):
    steps(b)
    close_scope(b)


def condition(b):
    b.module.features.add("untaken paths")
    if b.scope.counters and b.choices.chance(60):
        bit = b.value(f"arith.andi {b.scope.counters[-1]}, {b.constant(1)} : index")
        return b.value(f"arith.cmpi eq, {bit}, {b.constant(0)} : index")
    return b.scalar("i1", b.choices.integer(0, 1))


def trips(b):
    count = b.choices.one_of([2, 3, 1, 0])
    if count == 0:
        b.module.features.add("untaken paths")
    if b.choices.chance(35):
        return b.scalar("index", count)
    b.module.features.update(["dead loops"] * (count == 0))
    return b.constant(count)


def for_header(b, counter):
    return f"scf.for {counter} = {b.constant(0)} to {trips(b)} step {b.constant(1)}"


def plain_pair(b):
    """Two buffers of one type."""
    first = b.source(where=lambda x: not x.layout)
    others = [x for x in b.matching(first.shape, first.element) if not x.layout and x != first]
    return first, b.choices.one_of(others) if others else fresh_from(b, first)


def fresh_from(b, x):
    return b.written(linalg.pointwise(b, [x], b.allocate(x.shape, x.element)))


def either(first, second, name):
    writable = first.writable and second.writable
    return replace(first, name=name, roots=first.roots | second.roots, writable=writable)


def give_away(b, like):
    """A new buffer of the type of `like` that outlives the scope, which ends here."""
    steps(b)
    x = b.operand(like.shape, like.element)
    buffer = linalg.pointwise(b, [x], b.allocate(like.shape, like.element))
    b.disown(buffer)
    close_scope(b)
    return buffer


def loop(b):
    counter = b.name()
    if b.choices.chance(25):
        count = b.choices.one_of([2, 3, 0])
        b.module.features.update(["untaken paths", "dead loops"] * (count == 0))
        b.emit(f"affine.for {counter} = 0 to {count} {{")
    else:
        b.emit(f"{for_header(b, counter)} {{")
    with b.nested(counter):
        body(b)
    b.emit("}")


def ping_pong(b):
    """Two buffers that change places in every iteration."""
    first, second = plain_pair(b)
    counter, results = b.name(), b.name()
    old, new = either(first, second, b.name()), either(first, second, b.name())
    carried = f"iter_args({old} = {first}, {new} = {second}) -> ({first.type}, {first.type})"
    b.emit(f"{results}:2 = {for_header(b, counter)} {carried} {{")
    with b.nested(counter):
        if new.writable and not first.overlaps(second):
            b.written(linalg.pointwise(b, [old], new))
        b.offer(old)
        body(b)
        b.emit(f"scf.yield {typed([new, old])}")
    b.emit("}")
    b.offer(either(first, second, f"{results}#0"))


def generations(b):
    """Each iteration makes the next one's buffer and frees its own."""
    first = fresh_from(b, b.source())
    b.disown(first)
    counter, result, name = b.name(), b.name(), b.name()
    carried = f"iter_args({name} = {first}) -> {first.type}"
    b.emit(f"{result} = {for_header(b, counter)} {carried} {{")
    with b.nested(counter):
        b.adopt(first, name)
        b.emit(f"scf.yield {typed([give_away(b, first)])}")
    b.emit("}")
    b.adopt(first, result)


def while_loop(b):
    limit, before, after = trips(b), b.name(), b.name()
    b.emit(f"scf.while ({before} = {b.constant(0)}) : (index) -> index {{")
    with b.nested(before):
        if b.choices.chance(30):
            body(b)
        more = b.value(f"arith.cmpi ult, {before}, {limit} : index")
        b.emit(f"scf.condition({more}) {before} : index")
    b.emit("} do {")
    b.emit(f"^bb0({after}: index):")
    with b.nested(after):
        body(b)
        b.emit(f"scf.yield {b.value(f'arith.addi {after}, {b.constant(1)} : index')} : index")
    b.emit("}")


def branch(b):
    b.emit(f"scf.if {condition(b)} {{")
    with b.nested():
        body(b)
    if b.choices.chance(50):
        b.emit("} else {")
        with b.nested():
            body(b)
    b.emit("}")


def choose(b):
    """One of two buffers: both old, or both made in the branches."""
    (first, second), flag, name = plain_pair(b), condition(b), b.name()
    way = b.choices.one_of(["select", "old", "new"])
    if way == "select":
        b.emit(f"{name} = arith.select {flag}, {first}, {second} : {first.type}")
    else:
        b.emit(f"{name} = scf.if {flag} -> {first.type} {{")
        for old, closing in ((first, "} else {"), (second, "}")):
            with b.nested():
                b.emit(f"scf.yield {typed([give_away(b, old) if way == 'new' else old])}")
            b.emit(closing)
    if way == "new":
        b.adopt(first, name)
    else:
        b.offer(either(first, second, name))


def region(b):
    b.emit("scf.execute_region {")
    with b.nested():
        body(b)
        b.emit("scf.yield")
    b.emit("}")


def parallel(b):
    """Iterations with private scratch, each of which adds what it finds to its own element."""
    b.module.features.add("parallel")
    count, counter = b.choices.integer(2, 5), b.name()
    cells = linalg.fill(b, b.allocate((count,), "f32"))
    bounds = f"({b.constant(0)}) to ({b.constant(count)}) step ({b.constant(1)})"
    headers = [f"scf.forall ({counter}) in ({count})", f"scf.parallel ({counter}) = {bounds}"]
    b.emit(f"{b.choices.one_of([*headers, f'affine.parallel ({counter}) = (0) to ({count})'])} {{")
    with b.nested(counter, cell=subview(b, cells, [counter], [1], drop=0)):
        body(b)
    b.emit("}")
    b.written(cells)


def task(b):
    """An async region, and other work before the wait for it."""
    if b.depth or b.module.deallocs == "upstream":
        return parallel(b)
    theirs, ours = (linalg.fill(b, b.allocate((), "f32")) for _ in range(2))
    b.module.features.add("concurrency")
    token = b.value("async.execute {")
    with b.nested(cell=theirs):
        body(b)
        b.emit("async.yield")
    b.emit("}")
    with b.nested(cell=ours):
        body(b)
    b.emit(f"async.await {token} : !async.token")
    b.written(ours)
    return b.written(theirs)


def may_add_blocks(b):
    # Upstream's deallocation refuses loops made of branches, and aborts on some other branches.
    return len(b.scopes) == 1 and b.module.deallocs != "upstream"


def diamond(b):
    if not may_add_blocks(b):
        return branch(b)
    first, second = plain_pair(b)
    left, right, join = (b.name("^bb") for _ in range(3))
    b.emit(f"cf.cond_br {condition(b)}, {left}, {right}")
    for label, passed in ((left, first), (right, second)):
        b.emit(f"{label}:")
        with b.nested():
            body(b)
            b.emit(f"cf.br {join}({typed([passed])})")
    joined = either(first, second, b.name())
    b.emit(f"{join}({joined}: {joined.type}):")
    return b.offer(joined)


def back_edge(b):
    if not may_add_blocks(b):
        return loop(b)
    first, second = plain_pair(b)
    head, again, done, counter = b.name("^bb"), b.name("^bb"), b.name("^bb"), b.name()
    carried, limit = either(first, second, b.name()), trips(b)
    b.emit(f"cf.br {head}({b.constant(0)}, {first} : index, {first.type})")
    b.emit(f"{head}({counter}: index, {carried}: {first.type}):")
    b.emit(f"cf.cond_br {b.value(f'arith.cmpi ult, {counter}, {limit} : index')}, {again}, {done}")
    b.emit(f"{again}:")
    b.offer(carried)
    with b.nested(counter):
        body(b)
        following = b.value(f"arith.addi {counter}, {b.constant(1)} : index")
        b.emit(f"cf.br {head}({following}, {second} : index, {first.type})")
    return b.emit(f"{done}:")


def call(b):
    """A new function, whose parameters may alias, and which may free one or return a buffer."""
    if b.scope.cell:
        return loop(b)
    callee, x = Builder(b.module, caller=b), b.source(where=lambda x: not x.layout)
    parameter = callee.offer(callee.parameter_for(x))
    if b.choices.chance(50):
        callee.offer(callee.parameter_for(x))
    way = b.choices.one_of(["nothing", "new", "parameter", "frees"])
    if way == "frees" and b.module.frees:
        gift = fresh_from(b, x)
        b.disown(gift)
        callee.adopt(gift, callee.parameter_for(gift).name)
    if way == "new":
        results = [give_away(callee, x)]
    else:
        results = [parameter] * (way == "parameter")
        body(callee)
    callee.emit(f"return {typed(results)}" if results else "return")
    symbol = b.name("@f")
    b.module.symbols.append(callee.text("private " * (not b.choices.chance(20)) + symbol, results))

    passed = callee.parameters
    type = f"({commas(p.type for p in passed)}) -> ({commas(r.type for r in results)})"
    op = f"func.call {symbol}({commas(p.actual for p in passed)}) : {type}"
    b.unread |= callee.unread
    if way == "new":
        return b.adopt(x, b.value(op))
    if way == "parameter":
        return b.offer(b.define(x, op))
    for _ in range(1 + (way == "nothing" and b.choices.chance(30))):
        b.emit(op)
    return None


STEPS = {loop: 4, ping_pong: 2, generations: 2, while_loop: 1, branch: 3, choose: 3, region: 1}
STEPS |= {parallel: 3, task: 1, diamond: 1, back_edge: 1, call: 4}
