// Of the buffers that one free may free, only one is still there. Counting them all would leave room
// for a higher peak.

// RUN: memopt-check %s --memopt-pipeline | FileCheck %s
// RUN: memopt-check %s --memopt-plan | FileCheck %s

!v = memref<16xf32>
!long = memref<64xf32>

// The arena of %wide and %narrow would span the loop, which holds two generations.
// CHECK-LABEL: @generations
// CHECK-NEXT:  peak: 320 -> 320 bytes
func.func @generations(%a: !v, %x: !long) {
  %first = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%first : !v)
  %last = affine.for %i = 0 to 2 iter_args(%old = %first) -> !v {
    %narrow = memref.alloc() : !v
    linalg.add ins(%old, %a : !v, !v) outs(%narrow : !v)
    %new = memref.alloc() : !v
    linalg.mul ins(%narrow, %old : !v, !v) outs(%new : !v)
    memref.dealloc %narrow : !v
    memref.dealloc %old : !v
    affine.yield %new : !v
  }
  %wide = memref.alloc() : !long
  linalg.exp ins(%x : !long) outs(%wide : !long)
  linalg.negf ins(%last : !v) outs(%a : !v)
  linalg.negf ins(%wide : !long) outs(%x : !long)
  memref.dealloc %wide : !long
  memref.dealloc %last : !v
  return
}

// CHECK-LABEL: @arms
// CHECK-NEXT:  peak: 256 -> 256 bytes
func.func @arms(%a: !v, %x: !long, %which: i1) {
  %narrow = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%narrow : !v)
  %either = scf.if %which -> !v {
    %0 = memref.alloc() : !v
    linalg.exp ins(%narrow : !v) outs(%0 : !v)
    scf.yield %0 : !v
  } else {
    %1 = memref.alloc() : !v
    linalg.abs ins(%narrow : !v) outs(%1 : !v)
    scf.yield %1 : !v
  }
  memref.dealloc %narrow : !v
  linalg.negf ins(%either : !v) outs(%a : !v)
  memref.dealloc %either : !v
  %wide = memref.alloc() : !long
  linalg.exp ins(%x : !long) outs(%wide : !long)
  linalg.negf ins(%wide : !long) outs(%x : !long)
  memref.dealloc %wide : !long
  return
}
