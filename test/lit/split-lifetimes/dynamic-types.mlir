// RUN: memopt-opt %s --memopt-split-lifetimes | FileCheck %s
// RUN: memopt-check %s --memopt-split-lifetimes --size=4
// RUN: memopt-check %s --memopt-pipeline=min-slice-bytes=1 --size=4

// CHECK-LABEL: @transpose_keeps_a_dynamic_operand
// CHECK-COUNT-2: memref.alloc
// CHECK: linalg.transpose ins(%{{.*}} : memref<?x4xf32>)
func.func @transpose_keeps_a_dynamic_operand(%x: memref<4x4xf32>, %y: memref<4x?xf32>) {
  %a = memref.alloc() : memref<4x4xf32>
  linalg.exp ins(%x : memref<4x4xf32>) outs(%a : memref<4x4xf32>)
  linalg.tanh ins(%a : memref<4x4xf32>) outs(%x : memref<4x4xf32>)
  linalg.exp ins(%x : memref<4x4xf32>) outs(%a : memref<4x4xf32>)
  %loose = memref.cast %a : memref<4x4xf32> to memref<?x4xf32>
  linalg.transpose ins(%loose : memref<?x4xf32>) outs(%y : memref<4x?xf32>) permutation = [1, 0]
  return
}

// CHECK-LABEL: @transpose_keeps_a_static_operand
// CHECK-COUNT-2: memref.alloc
// CHECK: linalg.transpose ins(%{{.*}} : memref<4x4xf32
func.func @transpose_keeps_a_static_operand(%x: memref<?x4xf32>, %y: memref<4x4xf32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : memref<?x4xf32>
  %a = memref.alloc(%n) : memref<?x4xf32>
  linalg.exp ins(%x : memref<?x4xf32>) outs(%a : memref<?x4xf32>)
  linalg.tanh ins(%a : memref<?x4xf32>) outs(%x : memref<?x4xf32>)
  linalg.exp ins(%x : memref<?x4xf32>) outs(%a : memref<?x4xf32>)
  %fixed = memref.cast %a : memref<?x4xf32> to memref<4x4xf32>
  linalg.transpose ins(%fixed : memref<4x4xf32>) outs(%y : memref<4x4xf32>) permutation = [1, 0]
  return
}
