// An allocation whose only view is unused goes, and the view with it.

// RUN: memopt-opt %s --memopt-pipeline | FileCheck %s
// RUN: memopt-opt %s --memopt-split-lifetimes | FileCheck %s

// CHECK-LABEL: func.func @main
// CHECK-NEXT:    return
func.func @main() {
  %a = memref.alloc() : memref<16xf32>
  %half = memref.subview %a[0] [8] [1] : memref<16xf32> to memref<8xf32, strided<[1]>>
  memref.dealloc %a : memref<16xf32>
  return
}
