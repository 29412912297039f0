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
