import pytest
from mlir import ir

from mlir_memopt import backward_slice, forward_slice

# Each op is named by its location. %x and %y go round one loop and never meet.
TEXT = """
func.func @f(%n: index, %m: memref<f32>, %flag: i1) -> f32 {
  %x0 = arith.constant 1.0 : f32 loc("x0")
  %y0 = arith.constant 2.0 : f32 loc("y0")
  %step = arith.constant 1 : index loc("step")
  %r:2 = scf.for %i = %n to %n step %step iter_args(%x = %x0, %y = %y0) -> (f32, f32) {
    %x1 = math.exp %x : f32 loc("x1")
    %y1 = math.sqrt %y : f32 loc("y1")
    %k = arith.addi %i, %i : index loc("k")
    scf.yield %x1, %y1 : f32, f32 loc("yield")
  } loc("for")
  %x2 = math.log %r#0 : f32 loc("x2")
  memref.store %x2, %m[] : memref<f32> loc("store")
  cf.cond_br %flag, ^end(%r#1 : f32), ^end(%y0 : f32) loc("branch")
^end(%y2: f32):
  %y3 = arith.negf %y2 : f32 loc("y3")
  return %y3 : f32 loc("return")
}

func.func @g(%in: memref<4xf32>, %t: tensor<4xf32>) -> tensor<4xf32> {
  %scale = arith.constant 3.0 : f32 loc("scale")
  %mapped = linalg.map ins(%t : tensor<4xf32>) outs(%t : tensor<4xf32>) (%a: f32, %b: f32) {
    %scaled = arith.mulf %a, %scale : f32 loc("scaled")
    linalg.yield %scaled : f32 loc("element")
  } loc("map")
  %w = scf.while (%before = %mapped) : (tensor<4xf32>) -> tensor<4xf32> {
    %again = arith.constant false loc("again")
    scf.condition(%again) %before : tensor<4xf32> loc("condition")
  } do {
  ^body(%after: tensor<4xf32>):
    scf.yield %after : tensor<4xf32> loc("repeat")
  } loc("while")
  return %w : tensor<4xf32> loc("result")
}
"""


@pytest.fixture
def ops():
    module, found = ir.Module.parse(TEXT, ir.Context()), {}

    def visit(op):
        if op.location.is_a_name():
            found[op.location.name_str] = op
        return ir.WalkResult.ADVANCE

    module.operation.walk(visit)
    yield found


def names(operations):
    return " ".join(op.location.name_str for op in operations)


def test_forward_follows_one_iter_arg(ops):
    assert names(forward_slice(ops["x0"])) == "for x1 x2 yield store"


def test_backward_follows_one_iter_arg(ops):
    assert set(names(backward_slice(ops["store"])).split()) == {
        "x2",
        "for",
        "yield",
        "x0",
        "x1",
        "step",
    }


def test_a_bound_reaches_the_index_and_the_results_but_no_iter_arg(ops):
    found = names(forward_slice(ops["step"])).split()
    assert {"k", "x2", "y3"} <= set(found)
    assert "x1" not in found


def test_branches_pass_values_on(ops):
    assert {"branch", "y3", "return"} <= set(names(forward_slice(ops["y1"])).split())
    found = names(backward_slice(ops["return"])).split()
    assert {"branch", "y1", "y0"} <= set(found)
    assert "x1" not in found


def test_a_captured_value_reaches_the_result_of_its_region(ops):
    assert names(forward_slice(ops["scale"])) == "scaled element map while condition repeat result"
    assert {"scale", "again"} <= set(names(backward_slice(ops["result"])).split())


@pytest.mark.parametrize("slice, start", [(forward_slice, "x0"), (backward_slice, "store")])
def test_stop_leaves_out_the_op_and_what_is_behind_it(ops, slice, start):
    found = names(slice(ops[start], stop=lambda op: op.name == "scf.for"))
    assert found == {"x0": "", "store": "x2"}[start]


def test_values_views_and_lists_are_starts(ops):
    assert names(backward_slice(ops["x0"].result)) == "x0"
    assert names(forward_slice(ops["x2"].opview)) == "store"
    assert names(forward_slice([ops["x2"].result, ops["y3"]])) == "store return"
    assert names(forward_slice(ops["for"].results[0])) == "x2 store"
    assert names(forward_slice(ops["x2"].results)) == "store"
    assert "k" in names(forward_slice(ops["x0"].block.arguments)).split()
    assert backward_slice(ops["store"].operands[1]) == forward_slice([]) == []


@pytest.mark.parametrize("start", [None, "x0", [3]])
def test_anything_else_is_a_type_error(start):
    with pytest.raises(TypeError, match="values or operations"):
        forward_slice(start)
