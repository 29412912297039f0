// A callee may overwrite a donated tensor, whatever bufferization would have let it alias.

// RUN: memopt-opt %s --memopt-pipeline=max-inlined-ops=0 | FileCheck %s
// RUN: memopt-check %s --memopt-pipeline
// RUN: memopt-check %s --memopt-pipeline='restructure=false max-inlined-ops=0'

// CHECK-LABEL: func.func private @consume
// CHECK-NOT:     memref.alloc
// CHECK:         linalg.exp ins(%arg0 {{.*}} outs(%arg0
func.func private @consume(%x: tensor<4xf32> {memopt.donate}, %other: tensor<4xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %e = tensor.empty() : tensor<4xf32>
  %y = linalg.exp ins(%x : tensor<4xf32>) outs(%e : tensor<4xf32>) -> tensor<4xf32>
  %first = tensor.extract %y[%c0] : tensor<4xf32>
  %second = tensor.extract %other[%c0] : tensor<4xf32>
  %r = arith.addf %first, %second : f32
  return %r : f32
}

func.func @slice_of_live(%x: tensor<8xf32>, %other: tensor<4xf32>) -> (f32, tensor<8xf32>) {
  %whole = math.tanh %x : tensor<8xf32>
  %head = tensor.extract_slice %whole[0] [4] [1] : tensor<8xf32> to tensor<4xf32>
  %r = call @consume(%head, %other) : (tensor<4xf32>, tensor<4xf32>) -> f32
  return %r, %whole : f32, tensor<8xf32>
}

func.func @passed_twice(%x: tensor<4xf32>) -> f32 {
  %t = math.tanh %x : tensor<4xf32>
  %r = call @consume(%t, %t) : (tensor<4xf32>, tensor<4xf32>) -> f32
  return %r : f32
}

func.func @constant(%other: tensor<4xf32>) -> f32 {
  %table = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
  %r = call @consume(%table, %other) : (tensor<4xf32>, tensor<4xf32>) -> f32
  return %r : f32
}

func.func @in_loop(%x: tensor<4xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0.0 : f32
  %t = math.tanh %x : tensor<4xf32>
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%last = %zero) -> f32 {
    %next = func.call @consume(%t, %x) : (tensor<4xf32>, tensor<4xf32>) -> f32
    scf.yield %next : f32
  }
  return %r : f32
}

// The caller's own argument was not donated.
// CHECK-LABEL: func.func @own_argument
// CHECK-NOT:     call @consume(%arg0
// CHECK-NOT:     outs(%arg0
// CHECK:         return
func.func @own_argument(%x: tensor<4xf32>, %other: tensor<4xf32>) -> f32 {
  %r = call @consume(%x, %other) : (tensor<4xf32>, tensor<4xf32>) -> f32
  return %r : f32
}

// A tensor that nothing else needs is not copied.
// CHECK-LABEL: func.func @dead
// CHECK-NOT:     copy
// CHECK:         return
func.func @dead(%x: tensor<4xf32>) -> f32 {
  %t = math.tanh %x : tensor<4xf32>
  %r = call @consume(%t, %x) : (tensor<4xf32>, tensor<4xf32>) -> f32
  return %r : f32
}
