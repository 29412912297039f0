// This upstream pass does not follow a memref through memory, and frees it too early.
// RUN: not memopt-check %s --optimize-allocation-liveness 2>&1 | FileCheck %s

// CHECK-LABEL: @read_after_free: FAILED
// CHECK: miscompiles.mlir:[[#@LINE+1]]:1: error: after the passes, result 0 differs in 1 of 1 elements, first at []: 0x3f800000 became 0xffffffff
func.func @read_after_free() -> f32 {
  %one = arith.constant 1.0 : f32
  %a = memref.alloc() : memref<f32>
  memref.store %one, %a[] : memref<f32>
  %slot = memref.alloca() : memref<memref<f32>>
  memref.store %a, %slot[] : memref<memref<f32>>
  %alias = memref.load %slot[] : memref<memref<f32>>
  %x = memref.load %alias[] : memref<f32>
  memref.dealloc %a : memref<f32>
  return %x : f32
}

// CHECK-LABEL: @write_after_free: FAILED
// CHECK: error: after the passes, @write_after_free writes to a block after freeing it
func.func @write_after_free(%x: f32) {
  %a = memref.alloc() : memref<f32>
  %slot = memref.alloca() : memref<memref<f32>>
  memref.store %a, %slot[] : memref<memref<f32>>
  %alias = memref.load %slot[] : memref<memref<f32>>
  memref.store %x, %alias[] : memref<f32>
  memref.dealloc %a : memref<f32>
  return
}

// CHECK-LABEL: @crash: FAILED
// CHECK: error: after the passes, @crash crashed with SIGABRT while running
func.func @crash() {
  %zero = arith.constant 0 : i32
  %a = memref.alloc() : memref<i32>
  memref.store %zero, %a[] : memref<i32>
  %slot = memref.alloca() : memref<memref<i32>>
  memref.store %a, %slot[] : memref<memref<i32>>
  %alias = memref.load %slot[] : memref<memref<i32>>
  %x = memref.load %alias[] : memref<i32>
  %intact = arith.cmpi eq, %x, %zero : i32
  cf.assert %intact, "overwritten"
  memref.dealloc %a : memref<i32>
  return
}

// CHECK-LABEL: @still_checked: same bits
func.func @still_checked() {
  return
}
