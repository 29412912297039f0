// RUN: memopt-opt %s --memopt-fold-views | FileCheck %s --implicit-check-not=linalg.transpose
// RUN: memopt-opt %s --memopt-fold-views=keep-packing=true | FileCheck %s --check-prefixes=CHECK,KEEP --implicit-check-not=linalg.transpose
// RUN: memopt-check %s --memopt-fold-views=keep-packing=true

!square = memref<96x96xf32>

// CHECK-LABEL: @left_operand_would_stride
// KEEP: linalg.transpose
func.func @left_operand_would_stride(%x: !square, %b: memref<96x16xf32>, %y: memref<96x16xf32>) {
  %a = memref.alloc() : !square
  %t = memref.alloc() : !square
  linalg.exp ins(%x : !square) outs(%a : !square)
  linalg.transpose ins(%a : !square) outs(%t : !square) permutation = [1, 0]
  linalg.matmul ins(%t, %b : !square, memref<96x16xf32>) outs(%y : memref<96x16xf32>)
  linalg.matmul ins(%a, %b : !square, memref<96x16xf32>) outs(%y : memref<96x16xf32>)
  return
}

// CHECK-LABEL: @right_operand_becomes_contiguous
func.func @right_operand_becomes_contiguous(%x: !square, %b: memref<16x96xf32>, %y: memref<16x96xf32>) {
  %a = memref.alloc() : !square
  %t = memref.alloc() : !square
  linalg.exp ins(%x : !square) outs(%a : !square)
  linalg.transpose ins(%a : !square) outs(%t : !square) permutation = [1, 0]
  linalg.matmul ins(%b, %t : memref<16x96xf32>, !square) outs(%y : memref<16x96xf32>)
  return
}
