"""A buffer gives up its storage within a loop only if each iteration provably sets all of it."""

import pytest
from harness import optimize

SPACE = "#gpu.address_space<workgroup>"
STORE = "memref.store %v, %a[{}] : !a".format
TILE = "%p = arith.{} %t, {} : index\n%q = arith.{} %t, {} : index\n".format
TURNS = "scf.for %j = {} to {} step {} {{ {} }}".format
VECTOR = """%w = vector.broadcast %v : f32 to vector<{0}xf32>
    %j = arith.muli %t, %c2 : index
    vector.store %w, %a[%j] : !a, vector<{0}xf32>""".format


def is_shared(shape, stores, threads=None):
    """`stores` fill `%a` in each iteration, on 8 threads or in a `gpu.launch` of `threads`."""
    constants = "\n".join(f"%c{n} = arith.constant {n} : index" for n in (0, 1, 2, 3, 4, 8, 16))
    first = ", ".join(["%c0"] * shape.partition("<")[0].count("x"))
    loop = f"""scf.for %k = %c0 to %n step %c1 {{
        {stores}
        gpu.barrier
        memref.load %a[{first}] : !a
        gpu.barrier
        linalg.fill ins(%v : f32) outs(%b : !b)
        gpu.barrier }}"""
    workgroup = "workgroup(%a: !a, %b: !b)"
    if threads:
        kernel = f"""func.func @k(%v: f32, %n: index) {{ {constants}
            gpu.launch blocks(%bx, %by, %bz) in (%gx = %c8, %gy = %c1, %gz = %c1)
            threads(%t, %ty, %tz) in (%sx = {threads}, %sy = %c1, %sz = %c1) {workgroup} {{
            {loop} gpu.terminator }} return }}"""
    else:
        kernel = f"""gpu.module @m {{ gpu.func @k(%v: f32, %n: index) {workgroup} kernel
            attributes {{known_block_size = array<i32: 8, 1, 1>}} {{ {constants}
            %t = gpu.thread_id x
            {loop} gpu.return }} }}"""
    types = f"!a = memref<{shape}, {SPACE}>\n!b = memref<64xf32, {SPACE}>\n"
    return "memref.view" in optimize(types + kernel, "memopt-plan")


WHOLE = {
    "one element each": ("8xf32", STORE("%t")),
    "quotient and remainder": ("2x4xf32", TILE("divui", "%c4", "remui", "%c4") + STORE("%p, %q")),
    "turns": ("16xf32", TURNS("%t", "%c16", "%c8", STORE("%j"))),
    "vectors": ("16xf32", VECTOR(2)),
    "in a launch": ("8xf32", STORE("%t"), "%c8"),
    "turns in a launch": ("16xf32", TURNS("%t", "%c16", "%sx", STORE("%j")), "%c8"),
}
PARTIAL = {
    "one element": ("8xf32", STORE("%c1")),
    "an unknown index": ("8xf32", STORE("%n")),
    "a square": ("8xf32", "%j = arith.muli %t, %t : index\n" + STORE("%j")),
    "the workgroup's id": ("8xf32", "%j = gpu.block_id x\n" + STORE("%j")),
    "the workgroup's id in a launch": ("8xf32", STORE("%bx"), "%c8"),
    "a launch of too few": ("8xf32", STORE("%t"), "%c4"),
    "a launch of unknown size": ("8xf32", STORE("%t"), "%n"),
    "a fill on one path": (
        "8xf32",
        """%first = arith.cmpi eq, %k, %c0 : index
        scf.if %first { linalg.fill ins(%v : f32) outs(%a : !a) }""",
    ),
    "a choice of buffers": (
        "64xf32",
        """%first = arith.cmpi eq, %k, %c0 : index
        %other = memref.alloca(%n) : memref<?xf32, #gpu.address_space<workgroup>>
        %sized = memref.cast %other : memref<?xf32, #gpu.address_space<workgroup>> to !a
        %either = arith.select %first, %a, %sized : !a
        affine.for %j = 0 to 64 { memref.store %v, %either[%j] : !a }""",
    ),
    "a masked store": (
        "8xf32",
        """%w = vector.broadcast %v : f32 to vector<1xf32>
        %mask = vector.create_mask %n : vector<1xi1>
        vector.maskedstore %a[%t], %mask, %w : !a, vector<1xi1>, vector<1xf32>""",
    ),
    "scalable vectors": ("16xf32", VECTOR("[2]")),
    "vectors of two dimensions": (
        "1x16xf32",
        """%w = vector.broadcast %v : f32 to vector<2x1xf32>
        %j = arith.muli %t, %c2 : index
        vector.store %w, %a[%c0, %j] : !a, vector<2x1xf32>""",
    ),
    "an iter_arg in a launch": (
        "8xf32",
        """scf.for %j = %c0 to %c1 step %c1 iter_args(%x = %n, %y = %n, %z = %n)
            -> (index, index, index) {
          memref.store %v, %a[%z] : !a
          scf.yield %x, %y, %z : index, index, index }""",
        "%c8",
    ),
    "packed bits": (
        "16xi1",
        """%w = arith.constant dense<true> : vector<2xi1>
        %j = arith.muli %t, %c2 : index
        vector.store %w, %a[%j] : !a, vector<2xi1>""",
    ),
    "vectors as elements": (
        "16xvector<2xf32>",
        """%w = vector.broadcast %v : f32 to vector<2xf32>
        %j = arith.muli %t, %c2 : index
        vector.store %w, %a[%j] : !a, vector<2xf32>""",
    ),
    "an affine remainder": (
        "8xf32",
        "affine.for %j = 0 to 8 { affine.store %v, %a[%j mod 4] : !a }",
    ),
    "a loop that may not run": ("8xf32", TURNS("%c0", "%n", "%c1", STORE("%t"))),
    "a loop that never runs": ("8xf32", TURNS("%c0", "%c0", "%c1", STORE("%t"))),
    "an unknown step": ("8xf32", TURNS("%c0", "%c8", "%n", STORE("%j"))),
    "a late start": ("8xf32", TURNS("%c1", "%c8", "%c1", STORE("%j"))),
    "a thread beside its turns": ("8x8xf32", TURNS("%t", "%c8", "%c8", STORE("%t, %j"))),
    "turns within turns": (
        "8x8xf32",
        f"scf.for %i = %t to %c8 step %c8 {{ {TURNS('%t', '%c8', '%c8', STORE('%i, %j'))} }}",
    ),
    "two ids of one thread": ("8x8xf32", "%j = gpu.thread_id x\n" + STORE("%t, %j")),
    "a remainder by more than all": ("16xf32", "%j = arith.remui %t, %c16 : index\n" + STORE("%j")),
    "an unknown divisor": ("8xf32", "%j = arith.remui %t, %n : index\n" + STORE("%j")),
    "a divisor of zero": ("8xf32", "%j = arith.remui %t, %c0 : index\n" + STORE("%j")),
    "the remainder of even numbers": (
        "8xf32",
        """affine.for %even = 0 to 16 step 2 { affine.for %i = 0 to 2 {
          %r = arith.remui %even, %c4 : index
          %j = arith.addi %r, %i : index
          memref.store %v, %a[%j] : !a } }""",
    ),
    "the remainder of a square": (
        "4xf32",
        "%s = arith.muli %t, %t : index\n%j = arith.remui %s, %c4 : index\n" + STORE("%j"),
    ),
}


@pytest.mark.parametrize("case", WHOLE)
def test_stores_that_set_everything(case):
    assert is_shared(*WHOLE[case])


@pytest.mark.parametrize("case", PARTIAL)
def test_stores_that_may_leave_an_old_element(case):
    assert not is_shared(*PARTIAL[case])


def test_a_function_seen_without_its_callers_may_be_the_body_of_a_loop():
    text = f"""!a = memref<8xf32, {SPACE}>
        func.func @k(%v: f32, %i: index) {{
          %a = memref.alloc() : !a
          %b = memref.alloc() : !a
          memref.store %v, %a[%i] : !a
          gpu.barrier
          memref.store %v, %b[%i] : !a
          return }}"""
    assert "memref.view" in optimize(text, "memopt-plan")
    assert "memref.view" not in optimize(text, "func.func(memopt-plan)")
