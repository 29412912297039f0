// RUN: memopt-opt %s --memopt-schedule | FileCheck %s
// RUN: memopt-check %s --memopt-schedule

!d = memref<?xf32>
!v = memref<64xf32>

// CHECK-LABEL: @better_at_every_size
// CHECK:       linalg.exp
// CHECK:       linalg.tanh
// CHECK:       linalg.abs
func.func @better_at_every_size(%x: !d, %p: !d {llvm.noalias}, %q: !d {llvm.noalias}, %n: index) {
  %a = memref.alloc(%n) : !d
  %b = memref.alloc(%n) : !d
  linalg.exp ins(%x : !d) outs(%a : !d)
  linalg.abs ins(%x : !d) outs(%b : !d)
  linalg.tanh ins(%a : !d) outs(%p : !d)
  linalg.negf ins(%b : !d) outs(%q : !d)
  return
}

// Running linalg.reduce before the spike would peak lower for a long %x, and higher for a short one.
// CHECK-LABEL: @better_only_for_large_sizes
// CHECK:       linalg.abs
// CHECK:       linalg.reduce
func.func @better_only_for_large_sizes(%x: memref<?x2xf32>, %y: !v, %z: memref<2xf32>, %n: index) {
  %rows = memref.alloc(%n) : memref<?x2xf32>
  linalg.exp ins(%x : memref<?x2xf32>) outs(%rows : memref<?x2xf32>)
  linalg.negf ins(%y : !v) outs(%y : !v)
  %spike = memref.alloc() : !v
  linalg.abs ins(%y : !v) outs(%spike : !v)
  linalg.tanh ins(%spike : !v) outs(%y : !v)
  memref.dealloc %spike : !v
  %sums = memref.alloc() : memref<16xf32>
  %two = memref.subview %sums[0] [2] [1] : memref<16xf32> to memref<2xf32, strided<[1]>>
  linalg.reduce ins(%rows : memref<?x2xf32>) outs(%two : memref<2xf32, strided<[1]>>) dimensions = [0]
    (%row: f32, %_: f32) { linalg.yield %row : f32 }
  linalg.exp ins(%two : memref<2xf32, strided<[1]>>) outs(%z : memref<2xf32>)
  return
}
