"""Uses the API on one copy of the bindings, named on the command line. Prints what came of it."""

import json
import sys
from importlib import import_module
from pathlib import Path

import mlir_memopt

ir, passmanager = (import_module(f"{sys.argv[1]}.{name}") for name in ("ir", "passmanager"))

ENCODER = (Path(__file__).parents[2] / "examples" / "encoder.mlir").read_text()
BUFFERIZE = (
    "one-shot-bufferize{bufferize-function-boundaries"
    " function-boundary-type-conversion=identity-layout-map},canonicalize,cse,"
    "buffer-results-to-out-params{add-result-attr hoist-static-allocs modify-public-functions}"
)
# Only upstream's deallocation can free a buffer that a branch may or may not have made.
BRANCH = """
func.func @main(%x: tensor<64xf32>, %fresh: i1, %i: index) -> f32 {
  %one = arith.constant 1.0 : f32
  %chosen = scf.if %fresh -> tensor<64xf32> {
    %empty = tensor.empty() : tensor<64xf32>
    %ones = linalg.fill ins(%one : f32) outs(%empty : tensor<64xf32>) -> tensor<64xf32>
    scf.yield %ones : tensor<64xf32>
  } else {
    scf.yield %x : tensor<64xf32>
  }
  %element = tensor.extract %chosen[%i] : tensor<64xf32>
  return %element : f32
}"""
ODD_NAMES = r"""
func.func @main() -> memref<4xf32> {
  %a = memref.alloc() : memref<4xf32> loc(callsite("n\FE"("a\FF":1:2) at fused["b":3:4, "é":5:6]))
  return %a : memref<4xf32>
}"""


def parse(text):
    return ir.Module.parse(text, ir.Context())


def figures(module):
    main = mlir_memopt.analyze(module)["main"]
    return {
        "peak": main.peak_bytes,
        "allocations": main.allocations.value,
        "lines": {each.location.text: each.used.value for each in main.locations},
    }


def generic_text(module):
    return module.operation.get_asm(print_generic_op_form=True)


def whole_pipeline():
    module = parse(ENCODER)
    before = figures(module)
    assert mlir_memopt.optimize(module) == []
    return {"before": before, "after": figures(module), "text": generic_text(module)}


def inside_a_pass_manager():
    module = parse(ENCODER)
    manager = passmanager.PassManager("builtin.module", module.context)
    manager.add(BUFFERIZE)
    mlir_memopt.add_pass(manager, "memopt-pipeline{arena=argument budget=1MiB}")
    manager.add("cse")
    manager.run(module.operation)
    found = figures(module)  # The exact peak depends on the version of upstream's passes.
    return {"fits": 0 < found["peak"] <= 2**20, "allocations": found["allocations"]}


def missed_budget():
    try:
        mlir_memopt.optimize(parse(BRANCH), budget=8)
    except mlir_memopt.MemoptError as error:
        return str(error)


def upstream_deallocation():
    module = parse(BRANCH)
    mlir_memopt.optimize(module)
    return {"peak": figures(module)["peak"], "is freed": "memref.dealloc" in generic_text(module)}


def odd_names():
    [buffer] = mlir_memopt.analyze(parse(ODD_NAMES))["main"].buffers
    return [[frame.name, str(frame)] for frame in buffer.location.frames]


tasks = [whole_pipeline, inside_a_pass_manager, missed_budget, upstream_deallocation, odd_names]
json.dump({task.__name__: task() for task in tasks}, sys.stdout)
assert ("mlir" in sys.modules) == (sys.argv[1] == "mlir")
