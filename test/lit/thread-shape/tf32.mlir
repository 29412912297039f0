// A tf32 has 19 bits, and takes a register of 32 all the same: 4 for %a, 2 for %b and 4 for %c.

// RUN: memopt-opt %s --memopt-thread-shape=target=nvgpu | memopt-report - | FileCheck %s

// CHECK: registers per thread: about 10,
#matmul = {
  indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>],
  iterator_types = ["parallel", "parallel", "reduction"]
}
func.func @tile(%a: vector<16x8xtf32>, %b: vector<8x8xtf32>, %c: vector<16x8xf32>) -> vector<16x8xf32> {
  %sum = vector.contract #matmul %a, %b, %c : vector<16x8xtf32>, vector<8x8xtf32> into vector<16x8xf32>
  return %sum : vector<16x8xf32>
}
