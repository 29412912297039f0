"""Bounded sizes are arguments of the library."""

from ctypes import c_ssize_t

import numpy as np
import pytest
from c_library import GUARD, build

from mlir_memopt import MemoptError

SCORES = """
func.func @main(%x: tensor<?x?xf32>) -> (tensor<?x?xf32>, tensor<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %x, %c0 : tensor<?x?xf32>
  %columns = tensor.dim %x, %c1 : tensor<?x?xf32>
  %flat = tensor.empty(%columns, %rows) : tensor<?x?xf32>
  %t = linalg.transpose ins(%x : tensor<?x?xf32>) outs(%flat : tensor<?x?xf32>) permutation = [1, 0]
  %empty = tensor.empty(%rows, %rows) : tensor<?x?xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x?xf32>) -> tensor<?x?xf32>
  %scores = linalg.matmul ins(%x, %t : tensor<?x?xf32>, tensor<?x?xf32>)
    outs(%zeros : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %scores, %x : tensor<?x?xf32>, tensor<?x?xf32>
}"""

APPEND = """
func.func @main(%past: tensor<?xi32> {memopt.donate, memopt.max_shape = array<i64: 9>},
                %new: tensor<1xi32>) -> tensor<?xi32> {
  %present = tensor.concat dim(0) %past, %new : (tensor<?xi32>, tensor<1xi32>) -> tensor<?xi32>
  return %present : tensor<?xi32>
}"""

DOUBLE = """
func.func @main(%x: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %y = arith.addi %x, %x : tensor<?x?xi32>
  return %y : tensor<?x?xi32>
}"""


@pytest.fixture(scope="module")
def scores(tmp_path_factory):
    return build(SCORES, tmp_path_factory.mktemp("scores"), io="pointers", max_shapes={0: (37, 20)})


def call(library, x, rows, columns):
    first, second, sizes = library.tensor("OUTPUT_0"), library.tensor("OUTPUT_1"), np.full(4, -7)
    outputs = first, sizes[0:], sizes[1:], second, sizes[2:], sizes[3:]
    code = library.call(x, c_ssize_t(rows), c_ssize_t(columns), *outputs)
    return code, first.reshape(-1), second.reshape(-1), sizes.tolist()


@pytest.mark.parametrize(("rows", "columns"), [(0, 3), (1, 1), (5, 0), (17, 7), (37, 20)])
def test_outputs_are_dense_at_the_sizes_of_the_call(scores, rows, columns):
    x = np.random.default_rng(0).integers(-9, 9, (rows, columns)).astype(np.float32)
    code, first, second, sizes = call(scores, x, rows, columns)
    assert (code, sizes) == (0, [rows, rows, rows, columns])
    for output, expected in ((first, x @ x.T), (second, x)):
        assert output[: expected.size].tolist() == expected.reshape(-1).tolist()
        assert (output[expected.size :].view(np.uint8) == GUARD).all()


@pytest.mark.parametrize(("rows", "columns"), [(38, 1), (1, 21), (-1, 1), (2**62, 4)])
def test_a_call_past_a_bound_writes_nothing(scores, rows, columns):
    scores.arena[:] = GUARD
    code, first, second, sizes = call(scores, np.ones(40, np.float32), rows, columns)
    assert f'case {code}: return "size {int(columns == 21)} of argument 0' in scores.header
    assert sizes == [-7] * 4
    assert all((each.view(np.uint8) == GUARD).all() for each in (first, second, scores.arena))


def test_a_cache_that_grows_is_another_output(tmp_path):
    library = build(APPEND, tmp_path, io="pointers")
    past, present, size = np.arange(3, dtype=np.int32), library.tensor("OUTPUT_0"), np.zeros(1, int)
    assert library.call(past, c_ssize_t(3), np.array([8], np.int32), present, size) == 0
    assert (present[: size[0]].tolist(), len(present)) == ([0, 1, 2, 8], 10)


def test_donated_state_keeps_its_sizes_and_a_bound_of_one_is_fixed(tmp_path):
    library = build(DOUBLE, tmp_path, io="pointers", max_shapes={0: (1, 50)}, donate=[0])
    assert "model_run(int32_t *input_0, intptr_t input_0_size_1, void *arena)" in library.header
    x = np.arange(50, dtype=np.int32)
    assert library.call(x, c_ssize_t(21)) == 0
    assert x.tolist() == [*range(0, 42, 2), *range(21, 50)]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (APPEND, {}, "(?s)cannot live in the arena.*--io pointers"),
        (APPEND, {"shapes": {0: [10]}}, "'10' is past the bound 9 of input 0"),
        (DOUBLE, {"max_shapes": {0: [5]}}, "which 5 cannot bound"),
        (DOUBLE, {"max_shapes": {1: [5]}}, "there is no input 1"),
        (DOUBLE, {"shapes": {0: [2, 2]}, "donate": [-1]}, "there is no input -1"),
    ],
    ids=["arena", "past", "rank", "position", "donated"],
)
def test_refusals(tmp_path, text, options, message):
    with pytest.raises(MemoptError, match=message):
        build(text, tmp_path, **options)
