// What lowers to LLVM with stock passes still does so after ours.

// DEFINE: %{lower} = mlir-opt --convert-linalg-to-loops --expand-strided-metadata --lower-affine --convert-scf-to-cf --convert-math-to-libm --convert-to-llvm --reconcile-unrealized-casts | mlir-translate --mlir-to-llvmir -o /dev/null
// RUN: cat %s | %{lower}
// RUN: memopt-opt %s --memopt-pipeline | %{lower}
// RUN: memopt-opt %s --memopt-split-lifetimes --memopt-alias | %{lower}
// RUN: memopt-opt %s --memopt-pipeline | FileCheck %s
// RUN: memopt-check %s --memopt-pipeline

// A free in space 2 does not lower. The buffers still share storage.
// CHECK-LABEL: func.func @never_freed
// CHECK:         memref.alloc() : memref<128xf32, 2>
// CHECK-NOT:     memref.{{(de)?}}alloc
// CHECK:         return
func.func @never_freed(%x: memref<128xf32>, %y: memref<128xf32>) {
  %a = memref.alloc() : memref<128xf32, 2>
  %b = memref.alloc() : memref<128xf32, 2>
  linalg.exp ins(%x : memref<128xf32>) outs(%a : memref<128xf32, 2>)
  linalg.abs ins(%a : memref<128xf32, 2>) outs(%b : memref<128xf32, 2>)
  linalg.add ins(%y, %b : memref<128xf32>, memref<128xf32, 2>) outs(%y : memref<128xf32>)
  return
}

// Two contents in one buffer. Apart, and never freed, they would take twice the bytes.
// CHECK-LABEL: func.func @reused
// RUN: memopt-check %s --function reused --memopt-split-lifetimes
func.func @reused(%x: memref<128xf32>, %y: memref<128xf32>) {
  %a = memref.alloc() : memref<128xf32, 2>
  linalg.exp ins(%x : memref<128xf32>) outs(%a : memref<128xf32, 2>)
  linalg.add ins(%y, %a : memref<128xf32>, memref<128xf32, 2>) outs(%y : memref<128xf32>)
  linalg.abs ins(%x : memref<128xf32>) outs(%a : memref<128xf32, 2>)
  linalg.add ins(%y, %a : memref<128xf32>, memref<128xf32, 2>) outs(%y : memref<128xf32>)
  return
}

// CHECK-LABEL: func.func @freed_through_cast
// CHECK:         %[[CAST:.*]] = memref.memory_space_cast
// CHECK:         memref.dealloc %[[CAST]] : memref<128xf32>
func.func @freed_through_cast(%x: memref<128xf32>, %y: memref<128xf32>) {
  %a = memref.alloc() : memref<128xf32, 2>
  linalg.exp ins(%x : memref<128xf32>) outs(%a : memref<128xf32, 2>)
  linalg.add ins(%y, %a : memref<128xf32>, memref<128xf32, 2>) outs(%y : memref<128xf32>)
  linalg.abs ins(%y : memref<128xf32>) outs(%y : memref<128xf32>)
  %generic = memref.memory_space_cast %a : memref<128xf32, 2> to memref<128xf32>
  memref.dealloc %generic : memref<128xf32>
  return
}

// An expand_shape with two dynamic sizes in one group does not lower.
// CHECK-LABEL: func.func @two_dynamic_sizes
// CHECK:         memref.reinterpret_cast
func.func @two_dynamic_sizes(%x: memref<?x?xf32>, %y: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %x, %c0 : memref<?x?xf32>
  %columns = memref.dim %x, %c1 : memref<?x?xf32>
  %count = arith.muli %rows, %columns : index
  %flat = memref.collapse_shape %x [[0, 1]] : memref<?x?xf32> into memref<?xf32>
  %a = memref.alloc(%count) : memref<?xf32>
  linalg.exp ins(%flat : memref<?xf32>) outs(%a : memref<?xf32>)
  %grid = memref.reinterpret_cast %a to offset: [0], sizes: [%rows, %columns], strides: [%columns, 1]
      : memref<?xf32> to memref<?x?xf32>
  %b = memref.alloc(%rows, %columns) : memref<?x?xf32>
  linalg.abs ins(%grid : memref<?x?xf32>) outs(%b : memref<?x?xf32>)
  linalg.add ins(%x, %b : memref<?x?xf32>, memref<?x?xf32>) outs(%y : memref<?x?xf32>)
  memref.dealloc %a : memref<?xf32>
  memref.dealloc %b : memref<?x?xf32>
  return
}
