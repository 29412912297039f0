// The pipeline bufferizes with upstream's passes, which must not drop a region's mark.

// RUN: memopt-opt %s --split-input-file --verify-diagnostics --memopt-pipeline --memopt-atomic-mutex \
// RUN:   | FileCheck %s

// CHECK-LABEL: @without_no_inline
// CHECK:       memref.atomic_rmw addi
func.func @without_no_inline(%x: tensor<4xi32>, %sum: memref<i32>) {
  scf.forall (%i) in (4) {
    %term = tensor.extract %x[%i] : tensor<4xi32>
    scf.execute_region {
      %old = memref.load %sum[] : memref<i32>
      %new = arith.addi %old, %term : i32
      memref.store %new, %sum[] : memref<i32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @tensor_result(%count: memref<i32>) -> tensor<i32> {
  // expected-error @below {{cannot bufferize an atomic region that yields a tensor}}
  %result = scf.execute_region -> tensor<i32> no_inline {
    %old = memref.load %count[] : memref<i32>
    %wrapped = tensor.from_elements %old : tensor<i32>
    scf.yield %wrapped : tensor<i32>
  } {memopt.atomic}
  return %result : tensor<i32>
}
