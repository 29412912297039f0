// A function with no body may keep a buffer's address, but only until the buffer is freed.

// RUN: memopt-opt %s --memopt-pipeline --allow-unregistered-dialect | FileCheck %s

!v = memref<64xf32>

func.func private @use(!v)
func.func private @use_what_was_kept()

// CHECK-LABEL: @leaves_its_loop
// CHECK:       memref.alloc() {{.*}} memref<256xi8>
// CHECK-NEXT:  affine.for
// CHECK-NOT:   memref.{{(de)?}}alloc
// CHECK:       }
func.func @leaves_its_loop(%x: !v) {
  affine.for %i = 0 to 100 {
    %t = memref.alloc() : !v
    func.call @use(%t) : (!v) -> ()
    memref.copy %t, %x : !v to !v
    memref.dealloc %t : !v
  }
  return
}

// CHECK-LABEL: @shares_after_the_free
// CHECK:       memref.alloc() {{.*}} memref<256xi8>
// CHECK-NOT:   memref.alloc
func.func @shares_after_the_free() {
  %a = memref.alloc() : !v
  func.call @use(%a) : (!v) -> ()
  memref.dealloc %a : !v
  %b = memref.alloc() : !v
  func.call @use(%b) : (!v) -> ()
  memref.dealloc %b : !v
  return
}

// The last call may read %a, so its bytes are not shared and its fill is not dead.
// CHECK-LABEL: @held_until_the_free
// CHECK:       memref.alloc() {{.*}} memref<512xi8>
// CHECK:       linalg.fill
// CHECK:       call @use_what_was_kept
// CHECK:       memref.dealloc
func.func @held_until_the_free(%x: f32) {
  %a = memref.alloc() : !v
  func.call @use(%a) : (!v) -> ()
  linalg.fill ins(%x : f32) outs(%a : !v)
  %b = memref.alloc() : !v
  func.call @use(%b) : (!v) -> ()
  memref.dealloc %b : !v
  func.call @use_what_was_kept() : () -> ()
  memref.dealloc %a : !v
  return
}

// The callee may keep or free these.
// CHECK-LABEL: @not_always_freed
// CHECK-NOT:   memref.view
// CHECK:       return
func.func @not_always_freed(%flag: i1) {
  affine.for %i = 0 to 100 {
    %never = memref.alloc() : !v
    func.call @use(%never) : (!v) -> ()
    %sometimes = memref.alloc() : !v
    func.call @use(%sometimes) : (!v) -> ()
    scf.if %flag {
      memref.dealloc %sometimes : !v
    }
  }
  return
}

// CHECK-LABEL: @unknown_op_too
// CHECK-NOT:   memref.view
// CHECK:       return
func.func @unknown_op_too() {
  affine.for %i = 0 to 100 {
    %t = memref.alloc() : !v
    func.call @use(%t) : (!v) -> ()
    "driver.register"(%t) : (!v) -> ()
    memref.dealloc %t : !v
  }
  return
}
