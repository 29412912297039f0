// RUN: memopt-opt %s --memopt-fold-views | FileCheck %s
// RUN: memopt-check %s --memopt-fold-views

#rest = affine_map<(i) -> (4, 10 - i)>

// CHECK-LABEL: @tiles_of_a_transpose_are_read_at_its_source
// CHECK-NOT: memref.alloc
// CHECK: memref.reinterpret_cast %arg1 {{.*}} strides: [1, 6]
func.func @tiles_of_a_transpose_are_read_at_its_source(
    %x: memref<3x6xf32>, %w: memref<10x6xf32> {llvm.noalias}, %y: memref<3x10xf32>) {
  %t = memref.alloc() : memref<6x10xf32>
  linalg.transpose ins(%w : memref<10x6xf32>) outs(%t : memref<6x10xf32>) permutation = [1, 0]
  affine.for %j = 0 to 10 step 4 {
    %n = affine.min #rest(%j)
    %b = memref.subview %t[0, %j] [6, %n] [1, 1] : memref<6x10xf32> to memref<6x?xf32, strided<[10, 1], offset: ?>>
    %c = memref.subview %y[0, %j] [3, %n] [1, 1] : memref<3x10xf32> to memref<3x?xf32, strided<[10, 1], offset: ?>>
    linalg.matmul ins(%x, %b : memref<3x6xf32>, memref<6x?xf32, strided<[10, 1], offset: ?>>)
                  outs(%c : memref<3x?xf32, strided<[10, 1], offset: ?>>)
  }
  return
}

// CHECK-LABEL: @tiles_that_run_across_rows_are_not
// CHECK: linalg.transpose
func.func @tiles_that_run_across_rows_are_not(%w: memref<10x6xf32> {llvm.noalias}, %y: memref<4xf32>) {
  %t = memref.alloc() : memref<6x10xf32>
  linalg.transpose ins(%w : memref<10x6xf32>) outs(%t : memref<6x10xf32>) permutation = [1, 0]
  %flat = memref.collapse_shape %t [[0, 1]] : memref<6x10xf32> into memref<60xf32>
  affine.for %j = 0 to 60 step 4 {
    %b = memref.subview %flat[%j] [4] [1] : memref<60xf32> to memref<4xf32, strided<[1], offset: ?>>
    linalg.add ins(%y, %b : memref<4xf32>, memref<4xf32, strided<[1], offset: ?>>) outs(%y : memref<4xf32>)
  }
  return
}
