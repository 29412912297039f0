// Each function peaks at its dynamic buffer when %n is large, which leaves room elsewhere. With a
// small %n there is none, so no pass may use it.

// RUN: memopt-check %s --size=1 --memopt-alias --function=alias | FileCheck %s --check-prefix=ALIAS
// RUN: memopt-check %s --size=1 --memopt-alias --function=caller | FileCheck %s --check-prefix=CALLER
// RUN: memopt-check %s --size=1 --memopt-fold-views --function=concat | FileCheck %s --check-prefix=CONCAT
// RUN: memopt-check %s --size=1 --memopt-rematerialize=max-work=1000 --function=recompute | FileCheck %s --check-prefix=RECOMPUTE

!d = memref<?x4xf32>
!v = memref<64xf32>
!w = memref<64xf32, 1>
!long = memref<128xf32>
!low = memref<64xf32, strided<[1]>>

// Sharing would hold %0 across %between.
// ALIAS: peak: 256 -> 256 bytes
func.func @alias(%x: f32, %n: index) {
  %rows = memref.alloc(%n) : !d
  linalg.fill ins(%x : f32) outs(%rows : !d)
  memref.dealloc %rows : !d
  %0 = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%0 : !v)
  memref.dealloc %0 : !v
  %between = memref.alloc() : !w
  linalg.fill ins(%x : f32) outs(%between : !w)
  memref.dealloc %between : !w
  %1 = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%1 : !v)
  memref.dealloc %1 : !v
  return
}

func.func private @callee(%x: f32, %n: index) {
  %rows = memref.alloc(%n) : !d
  linalg.fill ins(%x : f32) outs(%rows : !d)
  memref.dealloc %rows : !d
  return
}

// The same, where only a callee has the dynamic buffer.
// CALLER: peak: 256 -> 256 bytes
func.func @caller(%x: f32, %n: index) {
  call @callee(%x, %n) : (f32, index) -> ()
  %0 = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%0 : !v)
  memref.dealloc %0 : !v
  %between = memref.alloc() : !w
  linalg.fill ins(%x : f32) outs(%between : !w)
  memref.dealloc %between : !w
  %1 = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%1 : !v)
  memref.dealloc %1 : !v
  return
}

// Producing %half in %whole would hold all of that across %between.
// CONCAT: peak: 768 -> 768 bytes
func.func @concat(%x: f32, %n: index, %a: !long, %b: !v) {
  %rows = memref.alloc(%n) : !d
  linalg.fill ins(%x : f32) outs(%rows : !d)
  memref.dealloc %rows : !d
  %half = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%half : !v)
  %between = memref.alloc() : !long
  linalg.exp ins(%a : !long) outs(%between : !long)
  linalg.negf ins(%between : !long) outs(%a : !long)
  memref.dealloc %between : !long
  %whole = memref.alloc() : !long
  %low = memref.subview %whole[0] [64] [1] : !long to !low
  memref.copy %half, %low : !v to !low
  memref.dealloc %half : !v
  linalg.exp ins(%low : !low) outs(%b : !v)
  memref.dealloc %whole : !long
  return
}

// Making %kept again after %rows would need %step beside %late.
// RECOMPUTE: peak: 768 -> 768 bytes
func.func @recompute(%x: f32, %n: index, %a: !v {llvm.noalias}, %b: !v {llvm.noalias}) {
  %step = memref.alloc() : !v
  %kept = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%step : !v)
  linalg.tanh ins(%step : !v) outs(%kept : !v)
  memref.dealloc %step : !v
  %rows = memref.alloc(%n) : !d
  linalg.fill ins(%x : f32) outs(%rows : !d)
  memref.dealloc %rows : !d
  %late = memref.alloc() : !long
  linalg.fill ins(%x : f32) outs(%late : !long)
  %low = memref.subview %late[0] [64] [1] : !long to !low
  linalg.add ins(%kept, %low : !v, !low) outs(%b : !v)
  memref.dealloc %late : !long
  memref.dealloc %kept : !v
  return
}
