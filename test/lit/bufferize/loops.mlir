// A loop may yield a fresh tensor in place of the one that it was given.

// RUN: memopt-check %s --memopt-pipeline
// RUN: memopt-opt %s --memopt-pipeline | FileCheck %s --implicit-check-not=tensor

// CHECK: scf.for
// CHECK:   linalg.matmul
func.func @main(%x: tensor<8x8xf32>, %w: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %zeros = arith.constant dense<0.0> : tensor<8x8xf32>
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%h = %x) -> tensor<8x8xf32> {
    %next = linalg.matmul ins(%h, %w : tensor<8x8xf32>, tensor<8x8xf32>) outs(%zeros : tensor<8x8xf32>) -> tensor<8x8xf32>
    scf.yield %next : tensor<8x8xf32>
  }
  return %r : tensor<8x8xf32>
}
