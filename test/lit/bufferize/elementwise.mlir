// `arith` and `math` on tensors give the bits of upstream's lowering, and leave arguments alone.

// RUN: memopt-opt %s --memopt-pipeline | FileCheck %s
// RUN: memopt-check %s --function main --convert-elementwise-to-linalg --memopt-pipeline

// CHECK-LABEL: func.func @main
// CHECK-NOT:     outs(%arg
// CHECK:         math.exp {{.*}} fastmath<nnan> : f32
// CHECK-NOT:     outs(%arg
// CHECK:         return
func.func @main(%x: tensor<?x4xf32>, %i: tensor<i32>) -> (tensor<?x4xf32>, tensor<i32>, tensor<i32>) {
  %e = math.exp %x fastmath<nnan> : tensor<?x4xf32>
  %s = arith.mulf %x, %x : tensor<?x4xf32>
  %larger = arith.cmpf ogt, %e, %s : tensor<?x4xf32>
  %r = arith.select %larger, %e, %s : tensor<?x4xi1>, tensor<?x4xf32>
  %low, %high = arith.mulsi_extended %i, %i : tensor<i32>
  return %r, %low, %high : tensor<?x4xf32>, tensor<i32>, tensor<i32>
}

// The two tensors may differ in size, so this is no element-wise op.
// CHECK-LABEL: func.func @whole
// CHECK:         arith.select %arg0, %arg1, %arg2 : memref<?xf32>
func.func @whole(%c: i1, %a: tensor<?xf32>, %b: tensor<?xf32>, %i: index) -> f32 {
  %t = arith.select %c, %a, %b : tensor<?xf32>
  %r = tensor.extract %t[%i] : tensor<?xf32>
  return %r : f32
}
