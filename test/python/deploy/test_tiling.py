"""Tiled, vectorised and fused ops give the bits of plain loops, and others are left alone."""

import os
import platform
import re

import numpy as np
import pytest
from c_library import build
from fuzz.programs import programs
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st
from mlir import ir

from mlir_memopt import optimize
from mlir_memopt.deploy.processors import Processor
from mlir_memopt.deploy.tiling.outlining import outline_nests
from mlir_memopt.execution import Sandbox, Settings, differences

# The JIT runs the code for any of these, since LLVM splits vectors that it has no registers for.
PROCESSORS = {size: Processor("x86_64-linux-gnu", (), 64, size) for size in (64, 16, 0)}
RANDOM = np.random.default_rng(0)


def constant(name, shape, element, low=-100, high=100):
    type = f"memref<{'x'.join(map(str, shape))}x{element}>"
    values = RANDOM.integers(low, high, shape).astype({"f32": "f4", "i8": "i1"}[element])
    return (
        f'memref.global "private" constant @{name} : {type} = dense<"0x{values.tobytes().hex()}">'
    )


def function(body, before="", **arguments):
    listed = ", ".join(
        f"%{name}: memref<{type}> {{llvm.noalias}}" for name, type in arguments.items()
    )
    for name, type in arguments.items():
        body = re.sub(rf"\${name}\b", f"memref<{type}>", body)
    return f"{before}\nfunc.func @main({listed}) {{\n{body}\nreturn\n}}"


def generic(maps, iterators, operands, block):
    """`maps` are results over the loops i, j and k; `iterators` has a p or an r for each loop."""
    loops = ", ".join("ijk"[: len(iterators)])
    listed = ", ".join(f"affine_map<({loops}) -> ({each})>" for each in maps)
    kinds = ", ".join('"parallel"' if each == "p" else '"reduction"' for each in iterators)
    attributes = f"{{indexing_maps = [{listed}], iterator_types = [{kinds}]}}"
    return f"linalg.generic {attributes} {operands} {{ {block} }}"


CASES = {
    "matmul-with-remainders": function(
        "linalg.matmul ins(%a, %b : $a, $b) outs(%c : $c)",
        a="13x37xf32",
        b="37x71xf32",
        c="13x71xf32",
    ),
    "matmul-through-transposed-panels": function(
        """%t = memref.transpose %b (i, j) -> (j, i) : $b to memref<410x40xf32, strided<[1, 410]>>
        linalg.matmul ins(%a, %t : $a, memref<410x40xf32, strided<[1, 410]>>) outs(%c : $c)""",
        a="48x410xf32",
        b="40x410xf32",
        c="48x40xf32",
    ),
    "strided-convolution": function(
        """linalg.conv_2d_nchw_fchw {strides = dense<2> : vector<2xi64>}
          ins(%x, %w : $x, $w) outs(%y : $y)""",
        x="1x3x7x39xf32",
        w="5x3x3x3xf32",
        y="1x5x3x19xf32",
    ),
    "quantised-convolution-with-laid-out-weights": function(
        """%w = memref.get_global @w : memref<32x2x3x5xi8>
        %zero = arith.constant -7 : i32
        linalg.conv_2d_nhwc_fhwc_q ins(%x, %w, %zero, %zero : $x, memref<32x2x3x5xi8>, i32, i32)
          outs(%y : $y)""",
        constant("w", (32, 2, 3, 5), "i8"),
        x="1x3x9x5xi8",
        y="1x2x7x32xi32",
    ),
    "a-weight-that-is-also-read-as-it-is": function(
        """%w = memref.get_global @w : $y
        linalg.matvec ins(%w, %x : $y, $x) outs(%z : $z)
        linalg.add ins(%w, %y : $y, $y) outs(%y : $y)""",
        constant("w", (32, 9), "f32"),
        x="9xf32",
        y="32x9xf32",
        z="32xf32",
    ),
    "maximum-and-its-position": function(
        generic(
            ["i, j", "i", "i"],
            "pr",
            "ins(%x : $x) outs(%most, %at : $most, $at)",
            """^bb0(%v: f32, %m: f32, %p: i64):
            %j = linalg.index 1 : index
            %here = arith.index_cast %j : index to i64
            %more = arith.cmpf ogt, %v, %m : f32
            %n = arith.select %more, %v, %m : f32
            %q = arith.select %more, %here, %p : i64
            linalg.yield %n, %q : f32, i64""",
        ),
        x="21x50xf32",
        most="21xf32",
        at="21xi64",
    ),
    "a-fused-chain-with-a-reshape": function(
        """linalg.mul ins(%x, %x : $x, $x) outs(%y : $y)
        %flat = memref.collapse_shape %y [[0, 1]] : $y into $z
        linalg.exp ins(%flat : $z) outs(%z : $z)
        linalg.add ins(%y, %x : $y, $x) outs(%y : $y)""",
        x="3x23xf32",
        y="3x23xf32",
        z="69xf32",
    ),
    "a-chain-that-reads-its-result-transposed": function(
        """linalg.mul ins(%x, %x : $x, $x) outs(%y : $y)
        linalg.transpose ins(%y : $y) outs(%x : $x) permutation = [1, 0]""",
        x="19x19xf32",
        y="19x19xf32",
    ),
    "operands-that-overlap": function(
        """%low = memref.subview %x[0] [40] [1] : $x to memref<40xf32, strided<[1]>>
        %high = memref.subview %x[1] [40] [1] : $x to memref<40xf32, strided<[1], offset: 1>>
        linalg.add ins(%low, %y : memref<40xf32, strided<[1]>>, $y)
          outs(%high : memref<40xf32, strided<[1], offset: 1>>)""",
        x="41xf32",
        y="40xf32",
    ),
    "an-output-that-is-met-twice": function(
        generic(
            ["i", "j", "i + j"],
            "pp",
            "ins(%x, %w : $x, $w) outs(%y : $y)",
            """^bb0(%a: f32, %b: f32, %sum: f32):
            %product = arith.mulf %a, %b : f32
            %new = arith.addf %sum, %product : f32
            linalg.yield %new : f32""",
        ),
        x="20xf32",
        w="5xf32",
        y="24xf32",
    ),
    "a-gather-and-a-mask": function(
        generic(
            ["i, j", "i, j", "i, j"],
            "pp",
            "ins(%at : $at) outs(%y, %mask : $y, $mask)",
            """^bb0(%row: i32, %unused: f32, %bit: i1):
            %i = arith.index_cast %row : i32 to index
            %j = linalg.index 1 : index
            %v = memref.load %table[%i, %j] : $table
            %zero = arith.constant 0.0 : f32
            %above = arith.cmpf ogt, %v, %zero : f32
            %flipped = arith.xori %above, %bit : i1
            linalg.yield %v, %flipped : f32, i1""",
        ),
        at="3x27xi32",
        table="8x27xf32",
        y="3x27xf32",
        mask="3x27xi1",
    ),
    "a-gather-from-its-own-output": function(
        generic(
            ["i", "i"],
            "p",
            "ins(%at : $at) outs(%y : $y)",
            """^bb0(%row: i32, %old: f32):
            %i = arith.index_cast %row : i32 to index
            %v = memref.load %y[%i] : $y
            %sum = arith.addf %v, %old : f32
            linalg.yield %sum : f32""",
        ),
        at="32xi32",
        y="32xf32",
    ),
    "shifts-by-constants": function(
        "%s = memref.get_global @s : memref<37xi8>\n"
        + generic(
            ["i", "i"],
            "p",
            "ins(%s : memref<37xi8>) outs(%y : $y)",
            """^bb0(%by: i8, %v: i64):
            %wide = arith.extui %by : i8 to i64
            %shifted = arith.shli %v, %wide : i64
            linalg.yield %shifted : i64""",
        ),
        constant("s", (37,), "i8", 25, 45),
        y="37xi64",
    ),
    "bytes-that-are-filled-and-copied": function(
        """%seven = arith.constant 7 : i8
        %part = memref.subview %y[0, 2] [3, 11] [1, 1]
          : $y to memref<3x11xi8, strided<[15, 1], offset: 2>>
        linalg.fill ins(%seven : i8) outs(%y : $y)
        memref.copy %x, %part : $x to memref<3x11xi8, strided<[15, 1], offset: 2>>""",
        x="3x11xi8",
        y="3x15xi8",
    ),
    "a-weight-that-is-a-view-of-bytes": function(
        """%bytes = memref.get_global @w : memref<1152xi8>
        %c0 = arith.constant 0 : index
        %w = memref.view %bytes[%c0][] : memref<1152xi8> to memref<32x9xf32>
        linalg.matvec ins(%w, %x : memref<32x9xf32>, $x) outs(%y : $y)""",
        constant("w", (1152,), "i8", 0, 60),
        x="9xf32",
        y="32xf32",
    ),
    "a-whole-power": function(
        generic(
            ["i"],
            "p",
            "outs(%y : $y)",
            """^bb0(%v: f32):
            %three = arith.constant 3 : i64
            %cube = math.fpowi %v, %three : f32, i64
            linalg.yield %cube : f32""",
        ),
        y="37xf32",
    ),
    "a-size-that-comes-out-negative": function(
        """%word = memref.load %n[] : $n
        %some = arith.index_cast %word : i32 to index
        %nine = arith.constant 9 : index
        %k = arith.subi %some, %nine : index
        %p = memref.subview %x[40] [%k] [1] : $x to memref<?xf32, strided<[1], offset: 40>>
        %one = arith.constant 1.0 : f32
        linalg.fill ins(%one : f32) outs(%p : memref<?xf32, strided<[1], offset: 40>>)""",
        n="i32",
        x="50xf32",
    ),
    "sizes-known-at-run-time": function(
        """%word = memref.load %n[] : $n
        %some = arith.index_cast %word : i32 to index
        %nine = arith.constant 9 : index
        %k = arith.muli %some, %nine : index
        %p = memref.subview %a[0, 0] [%k, %k] [1, 1] : $a to memref<?x?xf32, strided<[63, 1]>>
        %q = memref.reinterpret_cast %c to offset: [0], sizes: [%k, %k], strides: [%k, 1]
          : $c to memref<?x?xf32, strided<[?, 1]>>
        linalg.matmul
          ins(%p, %p : memref<?x?xf32, strided<[63, 1]>>, memref<?x?xf32, strided<[63, 1]>>)
          outs(%q : memref<?x?xf32, strided<[?, 1]>>)""",
        a="63x63xf32",
        n="i32",
        c="63x63xf32",
    ),
}


LEFT_ALONE = (
    "operands-that-overlap",
    "an-output-that-is-met-twice",
    "a-gather-from-its-own-output",
)
LAID_OUT = "quantised-convolution-with-laid-out-weights"


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox() as sandbox:
        yield sandbox


def outlined(text, vector_bytes=64, planned=False):
    module = ir.Module.parse(text, ir.Context())
    if planned:
        optimize(module)
    layouts = outline_nests(module, PROCESSORS[vector_bytes])
    module.operation.verify()
    return str(module), layouts


@pytest.mark.parametrize("name", [name for name in CASES if name != LAID_OUT])
def test_each_processor_gets_the_same_bits(sandbox, name):
    before = sandbox.measure(CASES[name])
    for vector_bytes in PROCESSORS:
        text, layouts = outlined(CASES[name], vector_bytes)
        assert ("linalg." in text, layouts) == (name in LEFT_ALONE, {})
        assert differences(before, sandbox.measure(text, settings=before.settings)) == []


@pytest.mark.parametrize("cpu", [None, "x86-64" if platform.machine() == "x86_64" else "generic"])
def test_weights_are_laid_out_for_the_vectors(tmp_path, cpu):
    assert outlined(CASES[LAID_OUT])[1]["w"][-1] == (32, 2 * 3 * 5)
    weights = np.frombuffer(bytes.fromhex(re.search('"0x(.*)"', CASES[LAID_OUT])[1]), np.int8)
    x, y = RANDOM.integers(-128, 128, (1, 3, 9, 5), np.int8), np.ones((1, 2, 7, 32), np.int32)
    assert build(CASES[LAID_OUT], tmp_path, io="pointers", cpu=cpu).call(x, y) == 0
    windows = np.lib.stride_tricks.sliding_window_view(x.astype(int) + 7, (2, 3), (1, 2))
    sums = np.einsum("nhwcij,fijc->nhwf", windows, weights.reshape(32, 2, 3, 5).astype(int) + 7)
    assert y.tolist() == (1 + sums).tolist()


def test_a_matmul_keeps_vectors_in_registers_and_packs_a_transposed_operand():
    text = outlined(CASES["matmul-through-transposed-panels"])[0]
    assert re.search(r"scf.for .* iter_args.* -> \((vector<\d+xf32>, ){16}", text)
    assert "llvm.alloca" in text


@pytest.mark.parametrize(
    ("name", "calls"),
    [("a-fused-chain-with-a-reshape", 1), ("a-chain-that-reads-its-result-transposed", 2)],
)
def test_element_wise_ops_fuse_if_they_meet_at_the_same_elements(name, calls):
    assert outlined(CASES[name])[0].count(" call @") == calls


def test_views_of_an_arena_are_apart_if_they_are_at_their_bounds():
    text = """
    func.func @main(%arena: memref<256xi8>, %n: index {memopt.max_shape = array<i64: BOUND>}) {
      %c0 = arith.constant 0 : index
      %c128 = arith.constant 128 : index
      %a = memref.view %arena[%c0][%n] : memref<256xi8> to memref<?xf32>
      %b = memref.view %arena[%c128][%n] : memref<256xi8> to memref<?xf32>
      linalg.exp ins(%a : memref<?xf32>) outs(%b : memref<?xf32>)
      return
    }"""
    left_alone = ["linalg." in outlined(text.replace("BOUND", n))[0] for n in ("32", "33")]
    assert left_alone == [False, True]


def test_layers_that_are_alike_share_a_function():
    layer = "linalg.matmul ins(%{0}, %{0} : $a, $a) outs(%{1} : $a)\n"
    text = outlined(function(layer.format(*"ab") + layer.format(*"ba"), a="8x8xf32", b="8x8xf32"))[
        0
    ]
    assert (text.count(" call @"), text.count("func.func private")) == (2, 1)


@settings(
    max_examples=int(os.environ.get("MEMOPT_TILING_EXAMPLES", "25")),
    derandomize="MEMOPT_TILING_EXAMPLES" not in os.environ,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(programs(), st.sampled_from([*PROCESSORS]))
def test_random_programs_keep_their_bits_after_planning(sandbox, program, vector_bytes):
    before = sandbox.measure(program.text, settings=Settings(arguments=program.arguments))
    text, layouts = outlined(program.text, vector_bytes, planned=True)
    assume(not layouts and not any(output.has_nan for output in before.outputs.values()))
    after = sandbox.measure(text, settings=before.settings)
    assert (differences(before, after), after.faults) == ([], ()), program.text
