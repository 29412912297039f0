// RUN: not memopt-opt %s --memopt-rematerialize=max-work=nan 2>&1 | FileCheck %s --check-prefix=RANGE
// RUN: not memopt-opt %s --memopt-rematerialize=max-work=-5 2>&1 | FileCheck %s --check-prefix=RANGE
// RANGE: option 'max-work' of {{.*}} is not a number in the range from 0 to inf

// RUN: memopt-opt %s --memopt-rematerialize='max-work=40 remarks' 2>&1 | FileCheck %s --check-prefix=DONE
// RUN: memopt-opt %s --memopt-rematerialize='max-work=30 remarks' 2>&1 | FileCheck %s --check-prefix=CAPPED
// RUN: memopt-opt %s --memopt-rematerialize='max-work=40 budget=3636' | FileCheck %s --check-prefix=KEPT
// RUN: memopt-opt %s --memopt-rematerialize='max-work=40 min-bytes=405' | FileCheck %s --check-prefix=KEPT
// RUN: memopt-check %s --memopt-rematerialize=max-work=40 | FileCheck %s --check-prefix=PEAK

!v = memref<101xf32>

// The peak of each function is the temporary of this call.
func.func private @peak(%p: !v) {
  %large = memref.alloc() : memref<101x8xf32>
  linalg.broadcast ins(%p : !v) outs(%large : memref<101x8xf32>) dimensions = [1]
  linalg.reduce { arith.addf } ins(%large : memref<101x8xf32>) outs(%p : !v) dimensions = [1]
  memref.dealloc %large : memref<101x8xf32>
  return
}

// PEAK: peak: 3636 -> 3232 bytes
func.func @main(%x: !v, %p: !v {llvm.noalias}) {
  // CAPPED: [[@LINE+1]]:8: remark: memopt-rematerialize: kept memref<101xf32> (404 B): recomputing it would pass the cap on added work
  %a = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%a : !v)
  linalg.tanh ins(%a : !v) outs(%p : !v)
  // KEPT:      call @peak
  // KEPT-NEXT: linalg.add
  call @peak(%p) : (!v) -> ()
  // DONE: [[@LINE+1]]:3: remark: memopt-rematerialize: recomputed memref<101xf32> (404 B) with 1 op{{$}}
  linalg.add ins(%a, %p : !v, !v) outs(%p : !v)
  return
}
