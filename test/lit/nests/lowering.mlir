// A nest that is written anew takes no view of a view, which upstream cannot lower in an affine loop.

// RUN: memopt-check %s --memopt-split-lifetimes
// RUN: memopt-opt %s --memopt-split-lifetimes -o %t
// RUN: FileCheck %s < %t
// RUN: mlir-opt %t --expand-strided-metadata -o /dev/null

!row = memref<8xf32, strided<[1], offset: ?>>

// CHECK: memref.reinterpret_cast %arg0
func.func @main(%x: memref<16xf32> {llvm.noalias}, %y: memref<4x6xf32> {llvm.noalias}) {
  %dead = memref.alloc() : memref<4xf32>
  %a = memref.alloc() : memref<4x6xf32>
  affine.for %t = 0 to 3 {
    %row = memref.subview %x[%t] [8] [1] : memref<16xf32> to !row
    affine.for %i = 0 to 4 {
      %first = affine.load %row[%i] : !row
      affine.store %first, %dead[%i] : memref<4xf32>
      affine.for %j = 0 to 6 {
        %v = affine.load %row[%j + 2] : !row
        affine.store %v, %a[%i, %j] : memref<4x6xf32>
      }
    }
    memref.copy %a, %y : memref<4x6xf32> to memref<4x6xf32>
  }
  return
}
