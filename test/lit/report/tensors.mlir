// Tensors are reported as upstream's passes bufferize them, frees included.

// RUN: memopt-report %s | FileCheck %s

// CHECK: @main: peak 32 B
// CHECK: heap allocations: 2 (in all 64 B)
func.func @main(%x: f32, %n: index, %i: index) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %y = scf.for %j = %c0 to %c2 step %c1 iter_args(%old = %x) -> f32 {
    %all = tensor.splat %old : tensor<8xf32>
    %some = tensor.insert %x into %all[%n] : tensor<8xf32>
    %new = tensor.extract %some[%i] : tensor<8xf32>
    scf.yield %new : f32
  }
  return %y : f32
}
