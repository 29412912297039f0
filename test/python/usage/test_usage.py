"""The reported figures against runs under the metered heap."""

import pytest
from harness import optimize
from mlir import ir

from mlir_memopt.execution import Sandbox, Settings
from mlir_memopt.report import analyze
from mlir_memopt.report.amounts import add_up

CONSTANTS = "\n".join(f"%c{n} = arith.constant {n} : index" for n in (0, 1, 2, 5))


def main(body, arguments="", others=""):
    return f"{others}\nfunc.func @main({arguments}) {{\n{CONSTANTS}\n{body}\nreturn\n}}"


def report(text, shapes=None):
    with ir.Context():
        return analyze(ir.Module.parse(text), shapes=shapes)["main"]


@pytest.fixture(scope="module")
def run():
    with Sandbox() as sandbox:
        yield lambda text, **settings: sandbox.measure(text, "main", Settings(**settings))


def assert_consistent(function):
    assert add_up(buffer.at_peak for buffer in function.buffers) == function.peak
    assert max(level for _, level in function.timeline) == function.peak_bytes


def test_the_global_arena_of_a_callee_counts_even_if_its_call_never_runs():
    callee = """func.func @callee(%x: memref<8xf32>) {
        %t = memref.alloc() : memref<8xf32>
        linalg.exp ins(%x : memref<8xf32>) outs(%t : memref<8xf32>)
        linalg.exp ins(%t : memref<8xf32>) outs(%x : memref<8xf32>)
        return }"""
    body = "scf.for %i = %c0 to %c0 step %c1 { func.call @callee(%x) : (memref<8xf32>) -> () }"
    planned = optimize(main(body, "%x: memref<8xf32>", callee), "memopt-plan{arena=global}")
    assert report(planned).peak_bytes == 32


@pytest.mark.parametrize("between", ["", "cf.br ^b{n}\n^b{n}:"], ids=["ops", "blocks"])
@pytest.mark.parametrize("free", ["", "memref.dealloc %a{n} : memref<?xi8>"], ids=["kept", "freed"])
def test_a_formula_does_not_grow_with_the_function(free, between):
    def peak(count):
        step = f"%a{{n}} = memref.alloc(%n{{n}}) : memref<?xi8>\n{free}\n{between}"
        body = "\n".join(step.format(n=n) for n in range(count))
        return report(main(body, ", ".join(f"%n{n}: index" for n in range(count)))).peak

    assert peak(2).formula == ("max(arg0, arg1)" if free else "arg0 + arg1")
    assert peak(300).formula is None
    assert "too intricate" in peak(300).reason


EXACT = {
    "padding": main("""
        %a = memref.alloc() {alignment = 256} : memref<3xf32>
        %b = memref.alloc() : memref<5xvector<3xf32>>
        memref.dealloc %a : memref<3xf32>
        %c = memref.alloc() : memref<7xcomplex<f64>>"""),
    "leak in nested loops": main("""
        scf.for %i = %c0 to %c5 step %c2 {
          affine.for %j = 0 to 4 {
            %kept = memref.alloc() : memref<10xi8>
            %freed = memref.alloc() : memref<100xi8>
            memref.dealloc %freed : memref<100xi8>
          }
        }"""),
    "buffer handed on by a loop": main("""
        %first = memref.alloc() : memref<8xi64>
        %last = scf.for %i = %c0 to %c5 step %c1 iter_args(%old = %first) -> memref<8xi64> {
          %new = memref.alloc() : memref<8xi64>
          memref.dealloc %old : memref<8xi64>
          scf.yield %new : memref<8xi64>
        }
        memref.dealloc %last : memref<8xi64>
        %after = memref.alloc() : memref<100xi8>"""),
    "constant conditions": main("""
        %no = arith.cmpi sgt, %c1, %c2 : index
        scf.if %no { %never = memref.alloc() : memref<999xi8> }
        scf.index_switch %c2
        case 2 { %a = memref.alloc() : memref<10xi8>  scf.yield }
        default { %b = memref.alloc() : memref<999xi8> }"""),
    "branch below the peak": main(
        """
        scf.if %flag {
          %small = memref.alloc() : memref<10xi8>
          memref.dealloc %small : memref<10xi8>
        }
        %large = memref.alloc() : memref<100xi8>""",
        "%flag: i1",
    ),
    "callee returns a view of more": main(
        """
        %r = call @make(%c5) : (index) -> memref<2xi8>
        memref.dealloc %r : memref<2xi8>
        %s = call @make(%c2) : (index) -> memref<2xi8>
        %after = memref.alloc() : memref<600xi8>""",
        others="""
        func.func private @make(%n: index) -> memref<2xi8> {
          %c2 = arith.constant 2 : index
          %half = arith.divui %n, %c2 : index
          %scratch = memref.alloc(%half) : memref<?x64xi8>
          %all = memref.alloc() {alignment = 64} : memref<100xi8>
          %part = memref.reinterpret_cast %all to offset: [0], sizes: [2], strides: [1]
              : memref<100xi8> to memref<2xi8>
          memref.dealloc %scratch : memref<?x64xi8>
          return %part : memref<2xi8>
        }""",
    ),
    "realloc grows": main("""
        %small = memref.alloc() {alignment = 64} : memref<4xf32>
        %large = memref.realloc %small : memref<4xf32> to memref<9xf32>
        memref.dealloc %large : memref<9xf32>"""),
    "blocks out of order": main("""
        cf.br ^first
      ^second:
        memref.dealloc %a : memref<40xi8>
        %b = memref.alloc() : memref<30xi8>
        cf.br ^end
      ^first:
        %a = memref.alloc() : memref<40xi8>
        cf.br ^second
      ^end:"""),
}


@pytest.mark.parametrize("name", EXACT)
def test_an_exact_peak_is_the_metered_one(name, run):
    function, metered = report(EXACT[name]), run(EXACT[name])
    assert function.peak_is_exact, function.peak_caveats
    assert function.peak_requested_bytes == metered.peak
    assert function.allocations.value >= metered.mallocs
    assert_consistent(function)


BOUNDED = {
    "the worse way through 'scf.if'": main(
        """
        scf.if %flag { %a = memref.alloc() : memref<10xi8> }
        else { %b = memref.alloc() : memref<70xi8> }
        %c = memref.alloc() : memref<5xi8>""",
        "%flag: i1",
    ),
    "the smallest buffer that may be freed": main(
        """
        %a = memref.alloc(%c1) : memref<?xi64>
        %b = memref.alloc(%c5) : memref<?xi64>
        %either = arith.select %flag, %a, %b : memref<?xi64>
        memref.dealloc %either : memref<?xi64>
        %c = memref.alloc() : memref<100xi8>""",
        "%flag: i1",
    ),
    "a size that varies": main(
        """
        affine.for %i = 0 to 12 step 4 {
          %n = affine.min affine_map<(i) -> (4, 12 - i)>(%i)
          %m = arith.select %flag, %i, %c2 : index
          %tile = memref.alloc(%n, %m) : memref<?x?xf32>
          memref.dealloc %tile : memref<?x?xf32>
        }""",
        "%flag: i1",
    ),
    "the worst path through the blocks": main(
        """
        %outer = memref.alloc() : memref<10xi8>
        cf.br ^head(%flag : i1)
      ^head(%again: i1):
        cf.cond_br %again, ^body, ^end
      ^body:
        %inner = memref.alloc() : memref<50xi8>
        memref.dealloc %inner : memref<50xi8>
        %false = arith.constant false
        cf.br ^head(%false : i1)
      ^end:""",
        "%flag: i1",
    ),
}


@pytest.mark.parametrize("reason", BOUNDED)
def test_a_bound_is_the_worst_run_and_says_why(reason, run):
    function = report(BOUNDED[reason])
    peaks = [run(BOUNDED[reason], arguments={0: flag}).peak for flag in "01"]
    assert function.peak_requested_bytes == max(peaks) > min(peaks)
    assert not function.peak_is_exact
    assert reason in function.peak_caveats[0]
    assert_consistent(function)


UNKNOWN = {
    "how often 'scf.while' runs": main(
        """
        scf.while : () -> () { scf.condition(%flag) } do {
          %leak = memref.alloc() : memref<4xi8>
          scf.yield
        }""",
        "%flag: i1",
    ),
    "a cycle of blocks may allocate": main(
        """
        cf.br ^loop
      ^loop:
        %leak = memref.alloc() : memref<4xi8>
        cf.cond_br %flag, ^loop, ^end
      ^end:""",
        "%flag: i1",
    ),
    "the depth of the recursion": main("""
        %frame = memref.alloc() : memref<4xi8>
        call @main() : () -> ()
        memref.dealloc %frame : memref<4xi8>"""),
    "the callee is chosen at run time": main(
        """
        %f = func.constant @leaks : () -> ()
        func.call_indirect %f() : () -> ()""",
        others="func.func @leaks() { %leak = memref.alloc() : memref<4xi8>  return }",
    ),
    "the size of its element type": main("%odd = memref.alloc() : memref<4xi65>"),
    "too large": main(
        "".join(f"affine.for %i{n} = 0 to 1000000000000 {{\n" for n in range(40))
        + "%leak = memref.alloc() : memref<4xi8>"
        + "}" * 40
    ),
}


@pytest.mark.parametrize("reason", UNKNOWN)
def test_an_unknown_peak_is_none_with_a_reason(reason):
    function = report(UNKNOWN[reason])
    assert (function.peak_bytes, function.peak.formula) == (None, None)
    assert reason in function.peak.reason
    assert not function.peak_is_exact


def test_recursion_that_allocates_nothing_spoils_nothing():
    recursive = "func.func private @spin() { call @spin() : () -> ()  return }"
    text = main("%a = memref.alloc() : memref<4xi8>  call @spin() : () -> ()", others=recursive)
    assert report(text).peak_bytes == 4


def test_an_external_callee_is_a_caveat():
    function = report(main("call @io() : () -> ()", others="func.func private @io()"))
    assert function.peak_bytes == 0
    assert "@io has no body" in function.peak_caveats[0]


UNSEEN = {
    "'func.call_indirect' allocates": main(
        "%f = func.constant @far : () -> () \n func.call_indirect %f() : () -> ()",
        others="func.func private @far()",
    ),
    "one at a time": main("""omp.parallel {
        %a = memref.alloc() : memref<8xi8>
        memref.dealloc %a : memref<8xi8>
        omp.terminator }"""),
}


@pytest.mark.parametrize("caveat", UNSEEN)
def test_what_is_not_counted_is_a_caveat(caveat):
    assert caveat in str(report(UNSEEN[caveat]))


@pytest.mark.parametrize(("start", "peak"), [(0, 400), (2, None)])
def test_a_callees_formula_is_not_used_for_a_negative_trip_count(start, peak):
    leaking = f"""func.func @leak(%n: index) {{
        %start = arith.constant {start} : index
        %c1 = arith.constant 1 : index
        scf.for %i = %start to %n step %c1 {{ %a = memref.alloc() : memref<100xi8> }}
        return }}
    func.func @between(%n: index) {{ func.call @leak(%n) : (index) -> () \n return }}"""
    body = """%c3 = arith.constant 3 : index
    scf.for %i = %c1 to %c3 step %c1 { func.call @between(%i) : (index) -> () }"""
    assert report(main(body, others=leaking)).peak_bytes == peak


@pytest.mark.parametrize(("start", "peak"), [(0, 16), (-10, None)])
def test_a_product_of_negative_factors_is_not_taken_for_a_small_one(start, peak):
    body = f"""%start = arith.constant {start} : index
    scf.for %i = %start to %c5 step %c1 {{
        %square = arith.muli %i, %i : index
        %a = memref.alloc(%square) : memref<?xi8>
        memref.dealloc %a : memref<?xi8>
    }}"""
    assert report(main(body)).peak_bytes == peak


def test_a_callee_may_free_its_argument(run):
    text = main(
        """
        %a = memref.alloc() : memref<40xi8>
        call @drop(%a) : (memref<40xi8>) -> ()
        %b = memref.alloc() : memref<50xi8>""",
        others="func.func @drop(%m: memref<40xi8>) { memref.dealloc %m : memref<40xi8>  return }",
    )
    assert report(text).peak_bytes == run(text).peak == 50


@pytest.mark.parametrize("initial", ["%given", "%own"])
def test_upstreams_ownership_flags_are_followed_round_a_loop(initial, run):
    text = main(
        f"""
        %own = memref.alloc() : memref<16xf32>
        memref.copy %given, %own : memref<16xf32> to memref<16xf32>
        %last = scf.for %i = %c0 to %c5 step %c1 iter_args(%old = {initial}) -> memref<16xf32> {{
          %new = memref.alloc() : memref<16xf32>
          linalg.exp ins(%old : memref<16xf32>) outs(%new : memref<16xf32>)
          scf.yield %new : memref<16xf32>
        }}
        memref.copy %last, %given : memref<16xf32> to memref<16xf32>""",
        "%given: memref<16xf32>",
    )
    text = optimize(text, "buffer-deallocation-pipeline")
    assert "scf.if" in text
    function = report(text)
    assert function.peak_is_exact, function.peak_caveats
    assert function.peak_requested_bytes == run(text).peak
    assert_consistent(function)


DYNAMIC = main(
    """
    %rows = memref.dim %x, %c0 : memref<?x4xf32>
    %wide = memref.alloc(%rows) : memref<?x100xi8>
    memref.dealloc %wide : memref<?x100xi8>
    scf.for %i = %c0 to %n step %c1 {
      func.call @square(%rows) : (index) -> ()
    }""",
    "%x: memref<?x4xf32>, %n: index",
    "func.func private @square(%n: index) { %m = memref.alloc(%n, %n) : memref<?x?xi8>  return }",
)


@pytest.mark.parametrize(("rows", "trips"), [(3, 2), (40, 7)])
def test_a_formula_and_given_shapes_agree_with_a_run(rows, trips, run):
    formula = report(DYNAMIC).peak.formula
    assert formula == "max(100 * arg0.shape[0], arg0.shape[0] * arg0.shape[0] * arg1)"
    names = {"arg0": type("Array", (), {"shape": (rows, 4)}), "arg1": trips}
    metered = run(DYNAMIC, arguments={0: f"{rows}x4", 1: str(trips)})
    given = report(DYNAMIC, {0: (rows, 4), 1: trips})
    assert eval(formula, names) == given.peak_bytes == metered.peak
    assert (given.allocated.value, given.allocations.value) == (metered.allocated, metered.mallocs)


def test_a_loop_over_a_last_short_slice_is_bounded(run):
    text = main("""
        affine.for %i = 0 to 9 step 4 {
          %n = affine.min affine_map<(i) -> (4, 9 - i)>(%i)
          scf.for %j = %c0 to %n step %c2 { %leak = memref.alloc() : memref<10xi8> }
        }""")
    function = report(text)
    assert (function.peak_bytes, run(text).peak) == (60, 50)
    assert "its most iterations" in function.peak_caveats[0]


def test_the_stack_grows_in_loops_unless_it_is_scoped():
    scoped = "memref.alloca_scope { %b = memref.alloca() : memref<100xi8> }"
    loop = f"affine.for %i = 0 to 3 {{ %a = memref.alloca() : memref<8xi8>  {scoped} }}"
    function = report(main(loop))
    assert function.stack.value == 3 * 8 + 100
    assert [buffer.count.value for buffer in function.buffers] == [3, 1]


def test_each_memory_space_has_its_own_peak():
    function = report(
        main("""
        %a = memref.alloc() : memref<10xi8, 1>
        memref.dealloc %a : memref<10xi8, 1>
        %b = memref.alloc() : memref<7xi8>
        %c = memref.alloc() : memref<2xi8, 1>""")
    )
    figures = {each.space: (each.peak.value, each.allocated.value) for each in function.spaces}
    assert figures == {"": (7, 7), "1": (10, 12)}
    assert function.peak_bytes == 10


@pytest.mark.parametrize("arena", ["heap", "global", "argument"])
def test_a_planned_arena_counts_once(arena, run):
    text = main(
        """
        %a = memref.alloc() : memref<8x8xf32>
        %b = memref.alloc() : memref<8x8xf32>
        linalg.transpose ins(%x : memref<8x8xf32>) outs(%a : memref<8x8xf32>) permutation = [1, 0]
        linalg.transpose ins(%a : memref<8x8xf32>) outs(%b : memref<8x8xf32>) permutation = [1, 0]
        memref.copy %b, %x : memref<8x8xf32> to memref<8x8xf32>""",
        "%x: memref<8x8xf32>",
    )
    planned = optimize(text, f"memopt-plan{{arena={arena}}}")
    function = report(planned)
    assert function.peak_requested_bytes == run(planned).peak
    assert [each.at_peak.value for each in function.buffers if each.kind == "slot"] == [256, 256]
    assert [each.lower_bound for each in function.buffers if each.is_arena] == [512]
    assert_consistent(function)
