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

!known = memref<4x4xf32>
!rows = memref<2x4xf32, strided<[4, 1], offset: ?>>

// CHECK-LABEL: @constant_size_behind_a_question_mark
// CHECK-COUNT-2: memref.alloc
// CHECK: memref.subview {{.*}} [2, 4] [1, 1]
// CHECK-NEXT: linalg.fill
// CHECK: memref.alloc
// CHECK: linalg.map {{.*}} outs(%{{.*}} : memref<4x4xf32
func.func @constant_size_behind_a_question_mark(%p: !known, %x: f32) {
  %c4 = arith.constant 4 : index
  %loose = memref.alloc(%c4) : memref<4x?xf32>
  %a = memref.cast %loose : memref<4x?xf32> to !known
  linalg.exp ins(%p : !known) outs(%a : !known)
  linalg.add ins(%a, %p : !known, !known) outs(%p : !known)
  scf.forall (%i) = (0) to (4) step (2) {
    %tile = memref.subview %a[%i, 0] [2, 4] [1, 1] : !known to !rows
    linalg.fill ins(%x : f32) outs(%tile : !rows)
  }
  linalg.add ins(%a, %p : !known, !known) outs(%p : !known)
  linalg.map { math.tanh } ins(%p : !known) outs(%a : !known)
  linalg.add ins(%a, %p : !known, !known) outs(%p : !known)
  return
}
