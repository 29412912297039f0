"""The sizes and offsets of dynamic arenas, asked for directly."""

import random
import re
from contextlib import contextmanager

import pytest
from harness import optimize
from mlir import ir

from mlir_memopt.analysis.program import Program
from mlir_memopt.model.sizes import Symbol, substitute, symbols_of, variable
from mlir_memopt.solvers.offsets import place, round_up
from mlir_memopt.solvers.problem import Item
from mlir_memopt.transforms.arena.early_sizes import EarlySizes
from mlir_memopt.transforms.arena.run_time_offsets import heights
from mlir_memopt.transforms.arena.scopes import Scopes

USE = "%t = memref.alloc(%size) : !d\nlinalg.fill ins(%x : f32) outs(%t : !d)\n"
LOAD = "%loaded = memref.load %counts[] : memref<index>\n"


@contextmanager
def analysed(body):
    """The memory of a function, what is known at its `math.exp`, and its last heap buffer."""
    text = f"""
    !d = memref<?xf32>
    func.func @main(%a: !d, %k: index, %x: f32, %flag: i1, %counts: memref<index>) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %n = memref.dim %a, %c0 : !d
      {body.replace("START", "math.exp %x : f32")}
      return
    }}"""
    with ir.Context(), ir.Location.unknown():
        module = ir.Module.parse(text)
        program = Program(module.operation)
        memory = program.memory(program.functions[0])
        start = next(op for op in memory.function.ops if op.name == "math.exp")
        yield memory, EarlySizes(memory, start), (memory.heap or [None])[-1]


def test_a_bound_that_no_machine_can_allocate_is_none():
    body = f"""START {LOAD}
    %most = arith.constant 9223372036854775807 : index
    %size = arith.minsi %loaded, %most : index {USE}"""
    with analysed(body) as (_, early, buffer):
        assert early.bytes_of(buffer) is None


@pytest.mark.parametrize(
    "body",
    [
        pytest.param(f"START {LOAD} %size = arith.addi %loaded, %c1 : index {USE}", id="loaded"),
        pytest.param(f"START %size = arith.remui %n, %k : index {USE}", id="may trap"),
        pytest.param(
            f"""%v = memref.cast %a : !d to memref<*xf32>
            %w = memref.cast %v : memref<*xf32> to !d
            START %size = memref.dim %w, %c0 : !d {USE}""",
            id="size of a view, which may sink",
        ),
        pytest.param(f"START %size = arith.remui %n, %c0 : index {USE}", id="traps"),
        pytest.param(
            f"""scf.if %flag {{ %size = memref.load %counts[] : memref<index> {USE} }} START""",
            id="in another block",
        ),
    ],
)
def test_sizes_that_are_not_known_at_the_start(body):
    with analysed(body) as (_, early, buffer):
        assert not early.knows(buffer.bytes)


@pytest.mark.parametrize(
    "body",
    [
        f"START scf.if %flag {{ %size = arith.addi %k, %c0 : index {USE} }}",
        f"START {LOAD} %size = arith.minsi %loaded, %k : index {USE}",
    ],
)
def test_room_may_be_zero_where_a_negative_bound_is_no_error(body):
    with analysed(body) as (memory, early, buffer):
        [symbol] = symbols_of(early.bytes_of(buffer))
        assert 0 in memory.ranges.cases(symbol)


@pytest.mark.parametrize(
    "body",
    [
        pytest.param(
            f"""START scf.for %i = %c0 to %n step %c1 {{
              %square = arith.muli %i, %k : index
              %size = arith.addi %square, %c0 : index {USE} }}""",
            id="size has no bound",
        ),
        pytest.param(
            f"""START scf.for %i = %c0 to %n step %c1 {{
              %end = arith.muli %i, %k : index
              scf.for %j = %c0 to %end step %c1 {{
                %size = arith.addi %k, %c0 : index {USE} }} }}""",
            id="trips have no bound",
        ),
        pytest.param(
            f"""START scf.for %i = %c0 to %n step %c1 iter_args(%carried = %c1) -> index {{
              %size = arith.minsi %carried, %k : index {USE} scf.yield %size : index }}""",
            id="carried value is no counter",
        ),
    ],
)
def test_needs_that_are_not_known_at_the_start(body):
    with analysed(body) as (_, early, buffer):
        assert early.needed_bytes(buffer) is None


def test_a_long_chain_of_definitions_is_not_followed_to_its_end():
    links = "".join(f"%s{i + 1} = arith.maxsi %s{i}, %k : index\n" for i in range(60))
    body = f"""START %s0 = arith.maxsi %k, %c1 : index {links}
    %size = arith.maxsi %s60, %k : index {USE}"""
    with analysed(body) as (_, early, buffer):
        assert not early.knows(buffer.bytes)


@pytest.mark.parametrize(
    ("body", "leaves"),
    [
        ("scf.execute_region { USE scf.yield }", True),
        ("scf.execute_region { cf.cond_br %flag, ^a, ^b ^a: USE scf.yield ^b: scf.yield }", False),
        ("scf.parallel (%i) = (%c0) to (%n) step (%c1) { USE }", False),
    ],
)
def test_which_regions_a_dynamic_buffer_leaves(body, leaves):
    body = "START %size = arith.addi %n, %c0 : index " + body.replace("USE", USE)
    with analysed(body) as (memory, _, buffer):
        assert (Scopes(memory).of(buffer) is memory.function.entry) == leaves


def test_a_static_buffer_leaves_all_but_its_thread():
    body = f"""START scf.parallel (%i) = (%c0) to (%n) step (%c1) {{ scf.execute_region {{
      cf.br ^next ^next: %size = arith.constant 9 : index {USE} scf.yield }} }}"""
    with analysed(body) as (memory, _, buffer):
        assert Scopes(memory).of(buffer).parent.name == "scf.parallel"


@pytest.mark.parametrize(("count", "has_arena"), [(3, True), (257, False)])
def test_no_heap_arena_where_sizes_are_too_many_for_a_proof(count, has_arena):
    arguments = "".join(f", %a{i}: !d" for i in range(count))
    step = "%size = memref.dim %aN, %c0 : !d " + USE
    body = "".join(re.sub(r"(%size|%t|%a)N?", rf"\g<1>{i}", step) for i in range(count))
    text = f"""!d = memref<?xf32> func.func @main(%x: f32{arguments}) {{
      %c0 = arith.constant 0 : index {body} return }}"""
    assert ("memopt.arena" in str(optimize(text, "memopt-plan"))) == has_arena


@pytest.mark.parametrize("seed", range(4))
def test_buffers_that_are_live_together_overlap_at_no_size(seed):
    draw = random.Random(seed)
    with analysed("START") as (memory, _, _):
        a, k = memory.function.arguments[:2]
        n, m = Symbol(a.id, "size"), Symbol(k.id, "size")
        sizes, items = [], []
        for _ in range(24):
            sizes.append(sum(draw.randrange(9) * term for term in (variable(n), variable(m), 5)))
            first = draw.randrange(20)
            items.append(Item(first, first + draw.randrange(6), 64, draw.choice([1, 4, 64])))
        starts, top = heights(memory.ranges, items, sizes, place(items).offsets)

        def value(size, given):
            def of(symbol):
                if symbol in given:
                    return given[symbol]
                return max(value(each, given) for each in memory.ranges.cases(symbol))

            return substitute(size, of)

        for given in ({n: i, m: j} for i in (0, 1, 77) for j in (0, 3, 1000)):

            def height(of, given=given):
                return value(of.as_size(memory.ranges), given) + of.padding

            placed = []
            for item, start, size in zip(items, starts, sizes, strict=True):
                low = round_up(height(start), item.alignment)
                high = low + value(size, given)
                assert high <= height(top)
                for other, other_low, other_high in placed:
                    if item.first <= other.last and other.first <= item.last:
                        assert high <= other_low or other_high <= low
                placed.append((item, low, high))
