// RUN: memopt-opt %s --memopt-plan | FileCheck %s --implicit-check-not=memref.alloc
// RUN: memopt-check %s --memopt-plan

!v = memref<16xf32>
!d = memref<?xf32>

// CHECK-LABEL: @views_follow_the_arena
// CHECK-NEXT:  arith.constant
// CHECK:       linalg.abs
// CHECK-NEXT:  memref.alloc
// CHECK-NEXT:  memref.view
// CHECK-NEXT:  memref.cast
// CHECK-NEXT:  linalg.exp
func.func @views_follow_the_arena(%a: !v) {
  %0 = memref.alloc() : !v
  %1 = memref.alloc() : !v
  %view = memref.cast %0 : !v to !d
  %unused = memref.cast %1 : !v to !d
  linalg.abs ins(%a : !v) outs(%a : !v)
  linalg.exp ins(%a : !v) outs(%view : !d)
  linalg.negf ins(%0 : !v) outs(%1 : !v)
  memref.copy %1, %a : !v to !v
  return
}

// Not every malloc gives 16.
// CHECK-LABEL: @stated_alignment_stays
// CHECK:       memref.alloc() {alignment = 16
func.func @stated_alignment_stays(%a: !v) {
  %0 = memref.alloc() {alignment = 16} : !v
  %1 = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  linalg.negf ins(%0 : !v) outs(%1 : !v)
  memref.copy %1, %a : !v to !v
  return
}

// CHECK-LABEL: @unused_buffers_take_no_room
// CHECK-NEXT:  return
func.func @unused_buffers_take_no_room() {
  %0 = memref.alloc() : !v
  %1 = memref.alloc() : !v
  %view = memref.cast %1 : !v to !d
  return
}
