// RUN: memopt-opt %s --memopt-pipeline | FileCheck %s
// RUN: memopt-check %s --function after_loop --arg 1=0

// CHECK-LABEL: func.func @plain
// CHECK:         return %[[Y:.*]], %[[Y]] :
func.func @plain(%x: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>) {
  %y = math.sin %x : tensor<8xf32>
  return %y, %y : tensor<8xf32>, tensor<8xf32>
}

// If the loop does not run, upstream's deallocation gives the caller two buffers to free.
// CHECK-LABEL: func.func @after_loop
// CHECK-NOT:     return %[[Y:.*]], %[[Y]] :
func.func @after_loop(%x: tensor<8xf32>, %n: index) -> (tensor<8xf32>, tensor<8xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x) -> tensor<8xf32> {
    %y = math.sin %a : tensor<8xf32>
    scf.yield %y : tensor<8xf32>
  }
  return %r, %r : tensor<8xf32>, tensor<8xf32>
}
