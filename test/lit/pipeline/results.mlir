// The caller frees each result of a bufferized function, so each must be an allocation of its own.

// RUN: memopt-opt %s --split-input-file --memopt-pipeline | FileCheck %s
// RUN: memopt-check %s --split-input-file

// CHECK-LABEL: @an_argument
// CHECK:       memref.alloc
func.func @an_argument(%x: tensor<8xf32>) -> tensor<8xf32> {
  return %x : tensor<8xf32>
}

// -----

// Upstream's deallocation would refuse it.
// CHECK-LABEL: @frees_its_own
// CHECK:       memref.dealloc
func.func private @frees_its_own(%gift: memref<8xf32>, %x: tensor<8xf32>, %c: i1) -> tensor<8xf32> {
  scf.if %c {
    memref.dealloc %gift : memref<8xf32>
  }
  return %x : tensor<8xf32>
}

func.func @idle() {
  return
}

// -----

// Without tensors nothing is bufferized, and upstream's passes do not run.
// CHECK-LABEL: @memrefs
// CHECK-NEXT:  return
func.func @memrefs(%x: memref<8xf32>) -> memref<8xf32> {
  return %x : memref<8xf32>
}

// -----

// CHECK-LABEL: @beside_a_function_with_frees
// CHECK:       memref.alloc
func.func @beside_a_function_with_frees() -> tensor<8xf32> {
  %ones = arith.constant dense<1.0> : tensor<8xf32>
  return %ones : tensor<8xf32>
}

func.func private @release(%gift: memref<8xf32>) {
  memref.dealloc %gift : memref<8xf32>
  return
}

// -----

// CHECK-LABEL: @recursive
// CHECK:       call @recursive
// CHECK:       memref.dealloc
func.func @recursive(%x: f32, %depth: index) -> tensor<8xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %goes_on = arith.cmpi sgt, %depth, %c0 : index
  %value = scf.if %goes_on -> f32 {
    %less = arith.subi %depth, %c1 : index
    %inner = func.call @recursive(%x, %less) : (f32, index) -> tensor<8xf32>
    %first = tensor.extract %inner[%c0] : tensor<8xf32>
    scf.yield %first : f32
  } else {
    scf.yield %x : f32
  }
  %result = tensor.splat %value : tensor<8xf32>
  return %result : tensor<8xf32>
}
