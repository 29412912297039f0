"""The library's interface: what C sees, what it may rely on, and what is refused."""

import ctypes
import re
import subprocess
from ctypes.util import find_library

import numpy as np
import pytest
from c_library import build
from mlir import ir

from mlir_memopt import MemoptError, compile_model
from mlir_memopt.deploy.blobs import Blobs
from mlir_memopt.toolchain import run_tool

X = np.linspace(-2, 2, 256, dtype=np.float32)
BOTH = pytest.mark.parametrize("io", ["arena", "pointers"])

CHAIN = """
func.func @main(%x: tensor<256xf32>) -> tensor<256xf32> {
  %a = arith.mulf %x, %x : tensor<256xf32>
  %b = arith.addf %a, %a : tensor<256xf32>
  return %b : tensor<256xf32>
}"""

LOOKUP = """
func.func private @at(%table: tensor<256xf32>, %i: i32) -> f32 attributes {no_inline} {
  %limit = arith.constant 256 : i32
  %ok = arith.cmpi ult, %i, %limit : i32
  cf.assert %ok, "no \\"such\\" row */ ??/"
  %index = arith.index_cast %i : i32 to index
  %value = tensor.extract %table[%index] : tensor<256xf32>
  return %value : f32
}
func.func @main(%table: tensor<256xf32>, %i: i32) -> f32 {
  %value = call @at(%table, %i) : (tensor<256xf32>, i32) -> f32
  %zero = arith.constant 0.0 : f32
  %ok = arith.cmpf ogt, %value, %zero : f32
  cf.assert %ok, "not positive"
  return %value : f32
}"""


def compile_text(text, directory, **options):
    return compile_model(ir.Module.parse(text, ir.Context()), directory, **options)


def test_the_output_takes_the_bytes_of_the_input(tmp_path):
    library = build(CHAIN, tmp_path)
    assert library.library.arena_bytes == X.nbytes
    assert library(X)[0].tobytes() == (2 * X * X).tobytes()


def test_an_input_that_holds_later_values_lends_the_rest_of_its_bytes(tmp_path):
    text = """
    !row = memref<128xf32>
    !upper = memref<128xf32, strided<[1], offset: 128>>
    !half = memref<128xf32, strided<[1]>>
    func.func @main(%x: memref<256xf32> {memopt.donate}, %y: memref<f32> {bufferize.result}) {
      %zero = arith.constant 0.0 : f32
      %low = memref.subview %x[0] [128] [1] : memref<256xf32> to !half
      %high = memref.subview %x[128] [128] [1] : memref<256xf32> to !upper
      linalg.add ins(%low, %high : !half, !upper) outs(%low : !half)
      %turned = memref.alloc() : !row
      affine.for %i = 0 to 128 {
        %old = affine.load %low[%i] : !half
        affine.store %old, %turned[127 - %i] : !row
        affine.store %old, %low[0] : !half
      }
      linalg.fill ins(%zero : f32) outs(%y : memref<f32>)
      linalg.dot ins(%turned, %low : !row, !half) outs(%y : memref<f32>)
      return
    }"""
    library, x = build(text, tmp_path), np.arange(256, dtype=np.float32) % 5
    low = x[:128] + x[128:]
    assert library.library.arena_bytes < x.nbytes + low.nbytes
    assert library(x)[0] == low[::-1] @ np.concatenate([low[-1:], low[1:]])


def test_an_input_behind_a_pointer_is_not_changed(tmp_path):
    library, x = build(CHAIN, tmp_path, io="pointers"), X.copy()
    assert library(x)[0].tobytes() == (2 * X * X).tobytes()
    assert (x.tobytes(), library.library.arena_bytes) == (X.tobytes(), 0)
    assert "int model_run(const float *input_0, float *output_0, void *arena);" in library.header


@BOTH
def test_results_that_are_inputs_constants_or_each_other(tmp_path, io):
    text = """
    func.func @f(%unused: tensor<256xf32>, %x: tensor<256xf32>)
        -> (tensor<256xf32>, tensor<2xi8>, tensor<256xf32>, tensor<256xf32>, tensor<4xf32>) {
      %c = arith.constant dense<[3, -4]> : tensor<2xi8>
      %y = arith.mulf %x, %x : tensor<256xf32>
      %part = tensor.extract_slice %y[1] [4] [2] : tensor<256xf32> to tensor<4xf32>
      return %x, %c, %y, %y, %part
        : tensor<256xf32>, tensor<2xi8>, tensor<256xf32>, tensor<256xf32>, tensor<4xf32>
    }"""
    library = build(text, tmp_path, io=io)
    expected = [X, np.array([3, -4]), X * X, X * X, (X * X)[1:9:2]]
    assert [each.tolist() for each in library(-X, X)] == [each.tolist() for each in expected]
    if io == "arena":
        assert not np.shares_memory(library.tensor("INPUT_0"), library.tensor("INPUT_1"))


@BOTH
def test_donated_state_stays_in_one_place(tmp_path, io):
    text = """
    func.func @main(%a: tensor<256xf32> {memopt.donate}, %b: tensor<256xf32> {memopt.donate})
        -> (tensor<256xf32>, tensor<256xf32>) {
      %sum = arith.addf %a, %b : tensor<256xf32>
      return %b, %sum : tensor<256xf32>, tensor<256xf32>
    }"""
    library = build(text, tmp_path, io=io)
    a, b = library.tensor("INPUT_0"), library.tensor("INPUT_1")
    a[:], b[:] = 0, np.arange(256)
    for _ in range(6):
        assert (library.call(a, b) if io == "pointers" else library.call()) == 0
    assert (a.tolist(), b.tolist()) == ([*range(0, 8 * 256, 8)], [*range(0, 13 * 256, 13)])


@BOTH
def test_state_stays_paired_when_its_shape_is_fixed(tmp_path, io):
    text = """
    func.func private @twice(%x: tensor<?xf32>) -> tensor<?xf32> {
      %y = arith.addf %x, %x : tensor<?xf32>
      return %y : tensor<?xf32>
    }
    func.func @main(%x: tensor<?xf32> {memopt.donate = 0}) -> tensor<?xf32> {
      %y = call @twice(%x) : (tensor<?xf32>) -> tensor<?xf32>
      return %y : tensor<?xf32>
    }"""
    library = build(text, tmp_path, io=io, shapes={0: [256]})
    x = library.tensor("INPUT_0")
    x[:] = X
    assert [library.call(*[x] * (io == "pointers")) for _ in range(2)] == [0, 0]
    assert (x.tolist(), library.macros["OUTPUT_0_REPLACES_INPUT"]) == ((4 * X).tolist(), "0")


def test_the_iterations_of_a_parallel_loop_share_their_buffers(tmp_path):
    text = """
    func.func @main(%x: memref<4x64xf32>) {
      scf.forall (%i) in (4) {
        %row = memref.subview %x[%i, 0] [1, 64] [1, 1]
          : memref<4x64xf32> to memref<64xf32, strided<[1], offset: ?>>
        %old = memref.alloc() : memref<64xf32>
        memref.copy %row, %old : memref<64xf32, strided<[1], offset: ?>> to memref<64xf32>
        linalg.generic {iterator_types = ["parallel"],
            indexing_maps = [affine_map<(j) -> (63 - j)>, affine_map<(j) -> (j)>]}
            ins(%old : memref<64xf32>) outs(%row : memref<64xf32, strided<[1], offset: ?>>) {
        ^bb0(%value: f32, %unused: f32):
          linalg.yield %value : f32
        }
      }
      return
    }"""
    x = X.reshape(4, 64)
    assert build(text, tmp_path)(x)[0].tolist() == x[:, ::-1].tolist()


def test_a_model_with_vectors_of_its_own(tmp_path):
    text = """
    func.func @main(%x: memref<7xf32>) {
      %c0 = arith.constant 0 : index
      %c4 = arith.constant 4 : index
      %pad = arith.constant 9.0 : f32
      %tail = vector.transfer_read %x[%c4], %pad : memref<7xf32>, vector<4xf32>
      vector.transfer_write %tail, %x[%c0] : vector<4xf32>, memref<7xf32>
      return
    }"""
    assert build(text, tmp_path)(np.arange(7))[0].tolist() == [4, 5, 6, 9, 4, 5, 6]
    with pytest.raises(MemoptError, match=r"cannot compile 'vector\.transfer_"):
        compile_text(text, tmp_path, target="cortex-m4")


def test_a_memref_that_is_written_is_an_output_too(tmp_path):
    text = """
    func.func @main(%x: memref<256xf32>, %sum: memref<256xf32>) {
      linalg.add ins(%x, %sum : memref<256xf32>, memref<256xf32>) outs(%sum : memref<256xf32>)
      return
    }"""
    assert [each.tolist() for each in build(text, tmp_path)(X, X)] == [(2 * X).tolist()]


def test_a_failed_check_is_a_code(tmp_path):
    library, value = build(LOOKUP, tmp_path, io="pointers"), np.zeros((), np.float32)
    codes = [library.call(X, ctypes.c_int32(i), value) for i in (2**30, 0, 255)]
    assert (sorted(codes[:2]), codes[2], value) == ([1, 2], 0, 2)
    assert f'case {codes[1]}: return "not positive"' in library.header


def test_scalars_live_in_the_arena_too(tmp_path):
    assert build(LOOKUP, tmp_path)(X, 255) == [2]


def test_a_mask_of_booleans(tmp_path):
    text = """
    func.func @main(%mask: tensor<256xi1>, %x: tensor<256xf32>)
        -> (tensor<256xf32>, tensor<256xi1>) {
      %low = arith.constant dense<-1.0> : tensor<256xf32>
      %y = arith.select %mask, %x, %low : tensor<256xi1>, tensor<256xf32>
      %above = arith.cmpf ogt, %y, %low : tensor<256xf32>
      return %y, %above : tensor<256xf32>, tensor<256xi1>
    }"""
    mask = np.arange(256) % 3 == 0
    y, above = build(text, tmp_path)(mask, X)
    assert (y.tolist(), above.tolist()) == (np.where(mask, X, -1).tolist(), (y > -1).tolist())


def test_calls_to_libm_are_not_rewritten(tmp_path):
    """LLVM would make these `x * x` and `exp2f(3 * x)`."""
    text = """
    func.func @main(%x: tensor<4096xf32>) -> (tensor<4096xf32>, tensor<4096xf32>) {
      %two = arith.constant dense<2.0> : tensor<4096xf32>
      %eight = arith.constant dense<8.0> : tensor<4096xf32>
      %a = math.powf %x, %two : tensor<4096xf32>
      %b = math.powf %eight, %x : tensor<4096xf32>
      return %a, %b : tensor<4096xf32>, tensor<4096xf32>
    }"""
    powf = ctypes.CFUNCTYPE(*[ctypes.c_float] * 3)(("powf", ctypes.CDLL(find_library("m"))))
    x = np.random.default_rng(0).random(4096, np.float32)
    expected = [[powf(v, 2) for v in x], [powf(8, v) for v in x]]
    assert [each.tolist() for each in build(text, tmp_path)(x)] == expected


def test_powers_that_llvm_has_no_code_for(tmp_path):
    text = """
    func.func @main(%x: tensor<9xi64>) -> (tensor<9xi64>, tensor<9xf32>) {
      %half = arith.constant dense<0.5> : tensor<9xf32>
      %a = math.ipowi %x, %x : tensor<9xi64>
      %b = math.fpowi %half, %x : tensor<9xf32>, tensor<9xi64>
      return %a, %b : tensor<9xi64>, tensor<9xf32>
    }"""
    x = np.arange(9)
    whole, halves = build(text, tmp_path)(x)
    assert (whole.tolist(), halves.tolist()) == ((x**x).tolist(), (0.5**x).tolist())


def test_what_a_library_cannot_promise_is_said(tmp_path):
    text = """
    memref.global "private" @last : memref<f32> = dense<0.0>
    func.func private @log_it(f32)
    func.func @main(%x: f32) {
      %last = memref.get_global @last : memref<f32>
      %old = memref.load %last[] : memref<f32>
      memref.store %x, %last[] : memref<f32>
      call @log_it(%old) : (f32) -> ()
      return
    }"""
    library = compile_text(text, tmp_path)
    assert "calls must not run at the same time" in library.header.read_text()
    assert ["calls @log_it" in each.message for each in library.diagnostics] == [True]
    with pytest.raises(MemoptError, match="cannot use MLIR's run-time library"):
        compile_text(text.replace("return", "vector.print %x : f32 return"), tmp_path)


def weighted(constant, resources=""):
    return f"""
    func.func @main(%x: tensor<256xf32>) -> tensor<256xf32> {{
      %w = arith.constant {constant} : tensor<256xf32>
      %y = arith.mulf %x, %w : tensor<256xf32>
      return %y : tensor<256xf32>
    }}
    {{-# dialect_resources: {{ builtin: {{ {resources} }} }} #-}}"""


AS_RESOURCE = weighted("dense_resource<w>", f'w: "0x04000000{X.tobytes().hex()}"')


@pytest.mark.parametrize(
    "text", [AS_RESOURCE, weighted(f'dense<"0x{X.tobytes().hex()}">')], ids=["resource", "dense"]
)
def test_weights_reach_the_object(tmp_path, text):
    (tmp_path / "model.mlir").write_text(text)
    library = build(tmp_path / "model.mlir", tmp_path)
    assert library(X)[0].tobytes() == (X * X).tobytes()
    assert "memopt.weight.0" in run_tool("llvm-nm", str(library.library.archive)).stdout


@pytest.mark.parametrize("order", ["lsl", "lls", "sll"])
def test_large_resources_are_read_from_their_file(tmp_path, order):
    sizes = [{"l": 9000, "s": 3}[each] for each in order]
    values = [np.arange(size, dtype=np.int32) * (at + 2) for at, size in enumerate(sizes)]
    types = ", ".join(f"tensor<{size}xi32>" for size in sizes)
    body = "".join(
        f"%w{at} = arith.constant dense_resource<w{at}> : tensor<{size}xi32>\n"
        for at, size in enumerate(sizes)
    )
    blobs = ",".join(f'w{at}: "0x04000000{v.tobytes().hex()}"' for at, v in enumerate(values))
    text = f"""func.func @main() -> ({types}) {{ {body} return %w0, %w1, %w2 : {types} }}
      {{-# dialect_resources: {{ builtin: {{ {blobs} }} }} #-}}"""
    path = tmp_path / "model.mlir"
    path.write_text(printed := str(ir.Module.parse(text, ir.Context())))
    with path.open("rb") as file:
        rest = b"".join(Blobs(file).rest())
    assert len(rest) < 1000
    assert ir.Module.parse(rest, ir.Context())
    assert [each.tolist() for each in build(path, tmp_path)()] == [each.tolist() for each in values]

    path.write_text(printed.replace("xi32", "xf80"))
    with pytest.raises(MemoptError, match=r"model.mlir:2:3: error: C has no type"):
        compile_model(path, tmp_path)


def test_two_models_link_into_one_cpp_program(tmp_path):
    for name, text in (("first", AS_RESOURCE), ("second", AS_RESOURCE), ("third", LOOKUP)):
        archive = compile_text(text, tmp_path, name=name, io="pointers").archive
        symbols = run_tool("llvm-nm", "--extern-only", "--just-symbol-name", str(archive)).stdout
        assert {*symbols.split()[1:]} - {"memcpy", "memset"} == {f"{name}_run"}
    (tmp_path / "main.cpp").write_text("""
      #include "first.h"
      #include "second.h"
      #include "third.h"
      int main() {
        static float x[256] = {3}, y[256], z[256];
        alignas(64) static char arena[FIRST_ARENA_BYTES + THIRD_ARENA_BYTES];
        if (first_run(x, y, arena) || second_run(y, z, arena) || z[0] != 12) return 1;
        return third_message(third_run(z, 256, x, arena))[3] != '"';
      }""")
    libraries = ["-L.", "-lfirst", "-lsecond", "-lthird"]
    command = ["c++", "-Wall", "-Wextra", "-Werror", "main.cpp", *libraries]
    subprocess.run(command, cwd=tmp_path, check=True)
    subprocess.run(tmp_path / "a.out", check=True)


def test_an_open_batch_is_taken_as_one(tmp_path):
    library = build(CHAIN.replace("256x", "?x256x"), tmp_path)
    assert library.macros["OUTPUT_0_SHAPE"] == "{1, 256}"
    assert ["taken as 1" in each.message for each in library.library.diagnostics] == [True]
    assert library(X)[0].tobytes() == (2 * X * X).tobytes()


def test_a_shape_can_be_given(tmp_path):
    library = build(CHAIN.replace("256x", "?x?x"), tmp_path, shapes={0: (4, 64)})
    assert library(X.reshape(4, 64))[0].tobytes() == (2 * X * X).tobytes()


def test_the_budget_covers_inputs_in_the_arena(tmp_path):
    assert compile_text(CHAIN, tmp_path, budget="1KiB").arena_bytes == 1024
    with pytest.raises(MemoptError, match="does not fit the budget"):
        compile_text(CHAIN, tmp_path, budget=1000)


UNBOUNDED = """
func.func @main(%n: index) -> tensor<f32> {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1.0 : f32
  %empty = tensor.empty(%n) : tensor<?xf32>
  %ones = linalg.fill ins(%one : f32) outs(%empty : tensor<?xf32>) -> tensor<?xf32>
  %changed = tensor.insert %one into %ones[%c0] : tensor<?xf32>
  %start = arith.constant dense<0.0> : tensor<f32>
  %sum = linalg.reduce { arith.addf } ins(%changed : tensor<?xf32>) outs(%start : tensor<f32>)
    dimensions = [0]
  return %sum : tensor<f32>
}"""


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CHAIN, {"name": "my-model"}, "no C identifier"),
        (CHAIN, {"target": "riscv32"}, "cannot compile for 'riscv32'"),
        (CHAIN, {"cpu": "z80"}, "knows no CPU 'z80'"),
        (CHAIN, {"hard_float": True}, "an option of cortex-m4"),
        (CHAIN, {"function": "other"}, "no function @other"),
        (CHAIN, {"shapes": {0: (7,)}}, "'7' is not a shape for input 0"),
        (CHAIN.replace("256x", "?x"), {"shapes": {0: [2**62]}}, "too large for 64-bit"),
        (CHAIN.replace("256x", "2x?x"), {}, "(?s)no bound.*--shape 0=2x128"),
        (CHAIN.replace("main", "f") + CHAIN.replace("main", "g"), {}, "name one of @f, @g"),
        (CHAIN.replace("f32", "f80"), {}, "C has no type"),
        (weighted("dense_resource<__elided__>"), {}, "lacks the values"),
        (UNBOUNDED, {}, "(?s)cannot call malloc.*run time.*--max-shape"),
    ],
    ids=lambda value: value[-24:].strip() if isinstance(value, str) and "\n" not in value else "",
)
def test_a_refusal_leaves_earlier_files_whole(tmp_path, text, options, message):
    earlier = {tmp_path / "model.h": "header", tmp_path / "libmodel.a": "library"}
    for path, contents in earlier.items():
        path.write_text(contents)
    with pytest.raises(MemoptError, match=message):
        compile_text(text, tmp_path, **options)
    assert {path: path.read_text() for path in tmp_path.iterdir()} == earlier


def test_a_triple_gives_an_object_for_that_machine(tmp_path):
    archive = compile_text(CHAIN, tmp_path, target="aarch64-linux-gnu").archive
    assert "elf64-littleaarch64" in run_tool("llvm-objdump", "-f", str(archive)).stdout


def test_floats_stay_out_of_vectors_that_flush_subnormals(tmp_path):
    def has_vectors(text):
        library = compile_text(text, tmp_path, target="armv7-linux-gnueabihf", cpu="cortex-a9")
        code = run_tool("llvm-objdump", "-d", "--mcpu=cortex-a9", str(library.archive)).stdout
        return bool(re.search(r"vmul.[fi]32\s+[qd]", code))

    integers = CHAIN.replace("f32", "i32").replace("mulf", "muli").replace("addf", "addi")
    assert (has_vectors(CHAIN), has_vectors(integers)) == (False, True)
