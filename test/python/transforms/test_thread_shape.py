import math
import re

import pytest
from harness import optimize
from mlir import ir

from mlir_memopt import MemoptError, run_pipeline
from mlir_memopt.analysis.program import Program
from mlir_memopt.usage.registers import register_usage

MATMUL = """{indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>,
  affine_map<(m, n, k) -> (m, n)>], iterator_types = ["parallel", "parallel", "reduction"]}"""


def product(m, n, k, element, total):
    """One contraction from and to workgroup memory, as `convert-vector-to-gpu` wants it."""
    shapes = {"a": f"{m}x{k}x{element}", "b": f"{n}x{k}x{element}", "c": f"{m}x{n}x{total}"}
    memrefs = {
        name: f"memref<{shape}, #gpu.address_space<workgroup>>" for name, shape in shapes.items()
    }
    reads = "\n".join(
        f"""%{name}_pad = ub.poison : {shape.split("x")[-1]}
        %{name} = vector.transfer_read %{name}_in[%c0, %c0], %{name}_pad
          {{in_bounds = [true, true]}} : {memrefs[name]}, vector<{shape}>"""
        for name, shape in shapes.items()
    )
    return f"""func.func @f({", ".join(f"%{name}_in: {type}" for name, type in memrefs.items())}) {{
      %c0 = arith.constant 0 : index
      {reads}
      %d = vector.contract {MATMUL} %a, %b, %c
        : vector<{shapes["a"]}>, vector<{shapes["b"]}> into vector<{shapes["c"]}>
      vector.transfer_write %d, %c_in[%c0, %c0] {{in_bounds = [true, true]}}
        : vector<{shapes["c"]}>, {memrefs["c"]}
      return
    }}"""


def count(shape):
    return math.prod(map(int, re.findall(r"\d+", shape)))


@pytest.mark.parametrize(
    "instruction",
    [
        (16, 8, 16, "f16", "f16"),
        (16, 8, 8, "f16", "f16"),
        (16, 8, 16, "f16", "f32"),
        (16, 8, 8, "f32", "f32"),
        (16, 8, 4, "f32", "f32"),
        (8, 8, 4, "f64", "f64"),
        (16, 8, 32, "i8", "i32"),
        (16, 8, 16, "i8", "i32"),
        (16, 8, 64, "i4", "i32"),
        (16, 8, 32, "i4", "i32"),
    ],
    ids=str,
)
def test_nvgpu_counts_are_those_of_upstream(instruction):
    text = product(*instruction)
    lowered = optimize(text, "func.func(convert-vector-to-gpu{use-nvgpu})")
    [types] = re.findall(r"nvgpu\.mma\.sync.* : \((.*?)\) ->", lowered)
    theirs = [count(shape) for shape in re.findall(r"vector<(\d+x\d+)x", types)]
    annotated = optimize(text, "memopt-thread-shape{target=nvgpu}")
    ours = [count(s) for s in re.findall(r"transfer_read.*\[array<i64: (.*?)>\]", annotated)]
    assert ours == theirs


def usage(body, passes="memopt-thread-shape"):
    text = f"""!half = vector<16x16xf16>\n!sums = vector<16x16xf32>
        func.func @f(%a: !half, %b: !half, %c: !sums) -> !sums {{ {body} }}"""
    with ir.Context():
        module = ir.Module.parse(optimize(text, passes))
        found = register_usage(Program(module.operation).functions[0])
        return found and (found.peak, {op.name: count for op, count in found.by_op.items()})


def mma(result, accumulator):
    return f"{result} = vector.contract {MATMUL} %a, %b, {accumulator} : !half, !half into !sums"


def test_a_result_takes_the_registers_of_its_dying_operands():
    body = f"{mma('%d', '%c')}\n%e = math.exp %d : !sums\nreturn %e : !sums"
    assert usage(body) == (8, {"vector.contract": 8, "math.exp": 4, "func.return": 4})
    assert usage(body, "cse") is None


def test_what_a_loop_uses_is_held_through_all_of_it():
    peak, by_op = usage(
        f"""%r = affine.for %i = 0 to 4 iter_args(%x = %c) -> !sums {{
          {mma("%d", "%x")}
          %e = math.exp %d : !sums
          %s = arith.addf %d, %e : !sums
          affine.yield %s : !sums
        }}
        return %r : !sums"""
    )
    assert (peak, by_op["math.exp"], by_op["affine.yield"], by_op["func.return"]) == (12, 12, 8, 4)


def test_a_conflict_leaves_the_module_unannotated():
    bad = f"""func.func @g(%a: vector<16x16xf16>, %c: vector<16x16xf32>) {{
      %h = arith.truncf %c : vector<16x16xf32> to vector<16x16xf16>
      %d = vector.contract {MATMUL} %h, %a, %c
        : vector<16x16xf16>, vector<16x16xf16> into vector<16x16xf32>
      return }}"""
    with ir.Context():
        module = ir.Module.parse(product(16, 16, 16, "f16", "f32") + bad)
        with pytest.raises(MemoptError, match="conflicting thread shapes"):
            run_pipeline(module, "memopt-thread-shape")
        assert "thread_shape" not in str(module)
