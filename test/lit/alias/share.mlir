// RUN: memopt-opt %s --memopt-alias | FileCheck %s --implicit-check-not=memref.alloc
// RUN: memopt-opt %s --memopt-alias=mismatched-types=false | FileCheck %s --check-prefix=EQUAL
// RUN: memopt-check %s --memopt-alias

!v = memref<4xf32>
!d = memref<?xf32>
!longs = memref<4xi64>
!pairs = memref<4xcomplex<f32>>

// CHECK-LABEL: @disjoint_lifetimes
// CHECK: memref.alloc() {alignment = 64 : i64} : memref<4xf32>
// EQUAL-LABEL: @disjoint_lifetimes
// EQUAL: memref.alloc
// EQUAL-NOT: memref.alloc
func.func @disjoint_lifetimes(%a: !v) {
  %0 = memref.alloc() : !v
  %1 = memref.alloc() {alignment = 64} : !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  memref.copy %0, %a : !v to !v
  linalg.negf ins(%a : !v) outs(%1 : !v)
  memref.copy %1, %a : !v to !v
  return
}

// CHECK-LABEL: @elements_of_one_size
// CHECK: memref.alloc() {alignment = 32 : i64} : memref<32xi8>
// CHECK: memref.view {{.*}} to memref<4xi64>
// CHECK: memref.view {{.*}} to memref<4xcomplex<f32>>
// EQUAL-LABEL: @elements_of_one_size
// EQUAL-NOT: memref.view
func.func @elements_of_one_size(%a: !longs, %b: !pairs) {
  %0 = memref.alloc() : !longs
  %1 = memref.alloc() {alignment = 32} : !pairs
  linalg.add ins(%a, %a : !longs, !longs) outs(%0 : !longs)
  memref.copy %0, %a : !longs to !longs
  linalg.add ins(%b, %b : !pairs, !pairs) outs(%1 : !pairs)
  memref.copy %1, %b : !pairs to !pairs
  return
}

// CHECK-LABEL: @elements_of_two_sizes
// CHECK-COUNT-2: memref.alloc
// EQUAL-LABEL: @elements_of_two_sizes
func.func @elements_of_two_sizes(%a: !longs, %b: !v) {
  %0 = memref.alloc() : !longs
  %1 = memref.alloc() : !v
  memref.copy %a, %0 : !longs to !longs
  memref.copy %0, %a : !longs to !longs
  memref.copy %b, %1 : !v to !v
  memref.copy %1, %b : !v to !v
  return
}

// CHECK-LABEL: @lifetimes_meet_at_one_op
// CHECK-COUNT-2: memref.alloc
func.func @lifetimes_meet_at_one_op(%a: !v) {
  %0 = memref.alloc() : !v
  %1 = memref.alloc() : !v
  memref.copy %a, %0 : !v to !v
  linalg.exp ins(%0 : !v) outs(%1 : !v)
  memref.copy %1, %a : !v to !v
  return
}

// CHECK-LABEL: @needed_by_the_next_iteration
// CHECK-COUNT-2: memref.alloc
func.func @needed_by_the_next_iteration(%a: !v) {
  %0 = memref.alloc() : !v
  %1 = memref.alloc() : !v
  memref.copy %a, %0 : !v to !v
  affine.for %i = 0 to 2 {
    linalg.add ins(%0, %a : !v, !v) outs(%a : !v)
    linalg.negf ins(%a : !v) outs(%1 : !v)
    linalg.mul ins(%1, %a : !v, !v) outs(%a : !v)
  }
  return
}

// CHECK-LABEL: @second_is_larger
// CHECK: memref.alloc() : memref<32xi8>
func.func @second_is_larger(%a: !v, %b: memref<8xf32>) {
  %0 = memref.alloc() : !v
  %1 = memref.alloc() : memref<8xf32>
  memref.copy %a, %0 : !v to !v
  memref.copy %0, %a : !v to !v
  memref.copy %b, %1 : memref<8xf32> to memref<8xf32>
  memref.copy %1, %b : memref<8xf32> to memref<8xf32>
  return
}

// CHECK-LABEL: @equal_dynamic_sizes
// CHECK-COUNT-2: memref.alloc
func.func @equal_dynamic_sizes(%x: f32, %n: index, %m: index) -> (f32, f32, f32) {
  %0 = memref.alloc(%n) : !d
  %1 = memref.alloc(%n) : !d
  %other = memref.alloc(%m) : !d
  linalg.fill ins(%x : f32) outs(%0 : !d)
  %p = affine.load %0[0] : !d
  linalg.fill ins(%x : f32) outs(%1 : !d)
  %q = affine.load %1[0] : !d
  linalg.fill ins(%x : f32) outs(%other : !d)
  %r = affine.load %other[0] : !d
  return %p, %q, %r : f32, f32, f32
}

// Sharing holds %0 across %between, which the function as written does too.
// CHECK-LABEL: @up_to_the_written_peak
// CHECK-COUNT-2: memref.alloc
func.func @up_to_the_written_peak(%x: f32, %y: i64) {
  %0 = memref.alloc() : !v
  %between = memref.alloc() : !longs
  %1 = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%0 : !v)
  linalg.fill ins(%y : i64) outs(%between : !longs)
  linalg.fill ins(%x : f32) outs(%1 : !v)
  memref.dealloc %0 : !v
  memref.dealloc %between : !longs
  memref.dealloc %1 : !v
  return
}
