"""Atomic regions on real threads.

A short loop hardly ever loses an update, even unlocked. Here two threads meet, and then each
loads, dawdles and stores, so every program loses an update unless the pass protects it.
"""

import itertools
import re
from pathlib import Path

import numpy as np
import pytest
from harness import assert_same, optimize

from mlir_memopt.execution import Sandbox, Settings

PRELUDE = """
func.func private @usleep(i32) -> i32

// Counts this thread in, and waits up to half a second for the other.
func.func private @meet(%arrived: memref<i32>) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %limit = arith.constant 500 : i32
  memref.atomic_rmw addi %one, %arrived[] : (i32, memref<i32>) -> i32
  scf.while (%waits = %zero) : (i32) -> i32 {
    %count = memref.atomic_rmw addi %zero, %arrived[] : (i32, memref<i32>) -> i32
    %alone = arith.cmpi slt, %count, %two : i32
    %patient = arith.cmpi slt, %waits, %limit : i32
    %again = arith.andi %alone, %patient : i1
    scf.condition(%again) %waits : i32
  } do {
  ^bb0(%waits: i32):
    %pause = arith.addi %limit, %limit : i32
    func.call @usleep(%pause) : (i32) -> i32
    %next = arith.addi %waits, %one : i32
    scf.yield %next : i32
  }
  return
}

// The identity, in many times the length of a scheduler's time slice.
func.func private @slowly(%x: i64) -> i64 {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %steps = arith.constant 20000000 : i64
  %sum = scf.for %i = %zero to %steps step %one iter_args(%s = %x) -> i64 : i64 {
    %next = arith.addi %s, %one : i64
    scf.yield %next : i64
  }
  %same = arith.subi %sum, %steps : i64
  return %same : i64
}
"""
CONSTANTS = """
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %first = arith.constant 0 : i32
"""
ATOMIC = r"scf.execute_region no_inline {\1\nscf.yield } {memopt.atomic}"
SLOWLY = ": (i64) -> i64"
VIEW = "memref<2xi64, strided<[1], offset: ?>>"


def program(body, functions="", before="", aliased=False):
    """`body` runs on two threads, `%i` = 0 and 1. `%a` and `%b` are zeroed, and end up in `%out`.

    With `aliased`, the body's `%a` and `%b` are arguments that get the same buffer.
    """
    loop = f"""{before}
      %arrived = memref.alloc() : memref<i32>
      memref.store %first, %arrived[] : memref<i32>
      scf.parallel (%i) = (%c0) to (%c2) step (%c1) {{
        %other = arith.subi %c1, %i : index
        {body if "@meet" in body else "func.call @meet(%arrived) : (memref<i32>) -> ()" + body}
      }}
      memref.dealloc %arrived : memref<i32>"""
    if aliased:
        functions += f"func.func private @run(%a: T, %b: T) {{ {CONSTANTS} {loop}\nreturn }}"
        loop = "func.call @run(%a, %a) : (T, T) -> ()"
    text = f"""{PRELUDE} {functions}
    func.func @main(%out: T) {{ {CONSTANTS}
      %a = memref.alloc() : T
      %b = memref.alloc() : T
      linalg.fill ins(%zero : i64) outs(%a : T)
      linalg.fill ins(%zero : i64) outs(%b : T)
      {loop}
      linalg.add ins(%a, %b : T, T) outs(%out : T)
      memref.dealloc %a : T
      memref.dealloc %b : T
      return
    }}"""
    text = re.sub(r"atomic \{(.*?)\} end", ATOMIC, text, flags=re.DOTALL)
    return re.sub(r"\bT\b", "memref<4xi64>", text)


def increment(source, target, type="T", target_type=None):
    return f"""
      %x = memref.load {source} : {type}
      %slow = func.call @slowly(%x) {SLOWLY}
      %y = arith.addi %slow, %one : i64
      memref.store %y, {target} : {target_type or type}"""


def exchange(left, right, type="T"):
    """(left, right) <- (right + 1, left + 1): their sum grows by two in any order."""
    return f"""atomic {{
      %x = memref.load {left} : {type}
      %y = memref.load {right} : {type}
      %step = func.call @slowly(%one) {SLOWLY}
      %p = arith.addi %y, %step : i64
      %q = arith.addi %x, %step : i64
      memref.store %p, {left} : {type}
      memref.store %q, {right} : {type} }} end"""


SIMPLE = f"""atomic {{
  %x = memref.load %a[%c0] : T
  %step = func.call @slowly(%one) {SLOWLY}
  %y = arith.addi %x, %step : i64
  memref.store %y, %a[%c0] : T }} end"""

# Each with the text that shows its form, and the sum of all elements afterwards.
CASES = {
    "read-modify-write": (program(SIMPLE), "(i64, memref<4xi64>) -> i64", 2),
    "compare-and-swap": (
        program(f"atomic {{ {increment('%a[%c0]', '%a[%c0]')} }} end"),
        "generic_atomic_rmw",
        2,
    ),
    "conditional float swap": (
        program(
            f"""%seen = memref.alloca() : memref<i64>
            atomic {{
              %x = memref.load %f[] : memref<f32>
              %n = arith.fptosi %x : f32 to i64
              %slow = func.call @slowly(%n) {SLOWLY}
              %is_first = arith.cmpi eq, %slow, %zero : i64
              scf.if %is_first {{ memref.store %three, %f[] : memref<f32> }}
              memref.store %n, %seen[] : memref<i64> }} end
            %n = memref.load %seen[] : memref<i64>
            memref.store %n, %a[%i] : T""",
            before="""%f = memref.alloca() : memref<f32>
              %none = arith.constant 0.0 : f32
              %three = arith.constant 3.0 : f32
              memref.store %none, %f[] : memref<f32>""",
        ),
        "generic_atomic_rmw",
        3,
    ),
    "locks in opposite orders": (program(exchange("%a[%i]", "%a[%other]")), "minui", 4),
    "two views of one element": (
        program(
            f"""%view = memref.subview %a[%i] [2] [1] : T to {VIEW}
            atomic {{ {increment("%view[%other]", "%b[%c0]", VIEW, "T")}
              memref.store %y, %view[%other] : {VIEW} }} end"""
        ),
        "atomic_rmw assign",
        4,
    ),
    "arguments that are one buffer": (
        program(
            f"""%flag = arith.cmpi eq, %i, %c0 : index
            scf.if %flag {{ atomic {{ {increment("%a[%c0]", "%b[%c1]")} }} end }}
            else {{ atomic {{ {increment("%a[%c1]", "%b[%c0]")} }} end }}""",
            aliased=True,
        ),
        "extract_aligned_pointer",
        3,
    ),
    "an index table that is the counter": (
        program(
            f"""atomic {{
              %n = memref.load %a[%c0] : T
              %slow = func.call @slowly(%n) {SLOWLY}
              %next = arith.addi %slow, %one : i64
              %slot = arith.index_cast %next : i64 to index
              memref.store %one, %list[%slot] : T
              memref.store %next, %b[%c0] : T }} end""",
            before="%list = memref.alloca() : T",
            aliased=True,
        ),
        "scf.while",
        2,
    ),
    "one element locked twice": (
        program(f"atomic {{ {increment('%a[%c0]', '%b[%c0]')} }} end", aliased=True),
        "arith.cmpi ne",
        2,
    ),
    "a callee and its caller": (
        program(
            f"""%flag = arith.cmpi eq, %i, %c0 : index
            scf.if %flag {{ func.call @pair(%a) : (T) -> () }} else {{ {SIMPLE} }}""",
            f"""func.func private @pair(%a: T) {{ {CONSTANTS}
              {exchange("%a[%c0]", "%a[%c1]")}
              return }}""",
        ),
        "@memopt_locks",
        3,
    ),
    "waiting for the other thread": (
        program(
            """atomic {
              %x = memref.load %a[%c0] : T
              func.call @meet(%arrived) : (memref<i32>) -> ()
              %y = arith.addi %x, %one : i64
              memref.store %y, %a[%c0] : T } end"""
        ),
        "atomic_rmw assign",
        2,
    ),
}
COUPLED = program(exchange("%a[%c0]", "%b[%c0]"))


@pytest.fixture(scope="module")
def total():
    with Sandbox() as sandbox:

        def run(text):
            result = sandbox.measure(text, "main", Settings(threads=True, timeout=60))
            assert not result.faults
            assert not result.leaked
            return np.frombuffer(result.outputs["argument 0"].data, np.int64).sum()

        yield run


@pytest.mark.parametrize("case", CASES)
def test_no_update_is_lost(total, case):
    text, form, expected = CASES[case]
    protected = optimize(text, "memopt-atomic-mutex")
    assert form in protected
    assert total(text) != expected
    assert total(protected) == expected


@pytest.mark.parametrize(
    "passes",
    [
        "memopt-atomic-mutex{max-locks=1}",
        "memopt-atomic-mutex,memopt-pipeline",
        "memopt-pipeline,memopt-atomic-mutex",
        "memopt-atomic-mutex,memopt-split-lifetimes,memopt-alias,canonicalize,cse",
        "canonicalize,memopt-split-lifetimes,memopt-alias,memopt-atomic-mutex,memopt-atomic-mutex",
    ],
)
def test_other_passes_leave_the_protection_whole(total, passes):
    assert total(optimize(COUPLED, passes)) == 4


def test_each_kind_of_update_computes_what_its_operation_does():
    """On all pairs of values, with those on which the minima and maxima of floats differ."""
    groups = {
        "i32": ("addi subi andi ori xori maxsi maxui minsi minui", ["-7", "0", "12"]),
        "f32": ("addf subf maximumf minimumf maxnumf minnumf", ["-7.0", "12.0", "0x7FC00000"]),
    }
    parameters, body = [], []
    for type, (operations, values) in groups.items():
        cases = list(itertools.product(operations.split(), values, values))
        out, memref = f"%{type}", f"memref<{len(cases)}x{type}>"
        parameters.append(f"{out}: {memref}")
        for index, (operation, old, operand) in enumerate(cases):
            if operation == "subf" and operand.startswith("0x"):
                continue  # The sign of the resulting NaN is not specified.
            body.append(f"""scf.forall (%t) in (1) {{
              %i = arith.constant {index} : index
              %old = arith.constant {old} : {type}
              %x = arith.constant {operand} : {type}
              memref.store %old, {out}[%i] : {memref}
              atomic {{
                %y = memref.load {out}[%i] : {memref}
                %z = arith.{operation} %y, %x : {type}
                memref.store %z, {out}[%i] : {memref} }} end }}""")
    text = f"func.func @main({', '.join(parameters)}) {{ {' '.join(body)} return }}"
    text = re.sub(r"atomic \{(.*?)\} end", ATOMIC, text, flags=re.DOTALL)
    assert optimize(text, "memopt-atomic-mutex").count("memref.atomic_rmw") == len(body)
    assert_same(text, "memopt-atomic-mutex")


@pytest.mark.parametrize("name", ["forms", "locks"])
def test_the_lit_examples_lower_and_keep_their_results_on_one_thread(name):
    """One `main` calls them all, each on buffers of its own."""
    text = (Path(__file__).parents[2] / "lit" / "atomic-mutex" / f"{name}.mlir").read_text()
    parameters, calls = [], []
    for function, signature in re.findall(r"^func\.func @(\w+)\((.*)\) \{", text, re.MULTILINE):
        types = re.findall(r"%\w+: (\S+?)(?: \{llvm.noalias\})?(?:, |$)", signature)
        # Random inputs would be out of bounds for these; the rest are too large or oddly typed.
        if not re.search(r"%bins|%count|\?|100000|strided|\*", signature):
            names = [f"%p{len(parameters) + n}" for n in range(len(types))]
            parameters += map("{}: {}".format, names, types)
            calls.append(f"func.call @{function}({', '.join(names)}) : ({', '.join(types)}) -> ()")
    assert len(calls) > 10
    main = f"func.func @main({', '.join(parameters)}) {{ {' '.join(calls)} return }}"
    assert_same(text + main, "memopt-atomic-mutex", size=1)
