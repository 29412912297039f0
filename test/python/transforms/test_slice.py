"""Choices of memopt-slice that take long programs to show."""

from mlir import ir

from mlir_memopt import optimize
from mlir_memopt.execution import differences, measure

ROWS, WIDE = "memref<64x32xf32>", "memref<64x256xf32>"
UP, DOWN = "memref<32x256xf32>", "memref<256x32xf32>"


def test_layers_whose_outputs_are_all_returned_share_one_small_arena():
    layers = [
        f"""%h{n} = memref.alloc() : {WIDE}
        linalg.fill ins(%zero : f32) outs(%h{n} : {WIDE})
        linalg.matmul ins(%x{n}, %up : {ROWS}, {UP}) outs(%h{n} : {WIDE})
        %x{n + 1} = memref.alloc() : {ROWS}
        linalg.fill ins(%zero : f32) outs(%x{n + 1} : {ROWS})
        linalg.matmul ins(%h{n}, %down : {WIDE}, {DOWN}) outs(%x{n + 1} : {ROWS})"""
        for n in range(12)
    ]
    results, types = ", ".join(f"%x{n + 1}" for n in range(12)), ", ".join([ROWS] * 12)
    text = f"""func.func @main(%x0: {ROWS}, %up: {UP}, %down: {DOWN}) -> ({types}) {{
      %zero = arith.constant 0.0 : f32
      {" ".join(layers)}
      return {results} : {types}
    }}"""
    module = ir.Module.parse(text, ir.Context())
    optimize(module)
    before, after = measure(text), measure(str(module))
    assert not differences(before, after)
    assert after.mallocs <= 13 and after.peak <= 14 * 64 * 32 * 4
