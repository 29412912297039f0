// RUN: not memopt-check %s --cse --split-input-file --timeout=3 2>&1 | FileCheck %s --implicit-check-not=Traceback

// CHECK-LABEL: @uninitialized: same bits
// CHECK: warning: before the passes, @uninitialized reads uninitialized memory or races
func.func @uninitialized() -> memref<4xf32> {
  %a = memref.alloc() : memref<4xf32>
  return %a : memref<4xf32>
}

// CHECK-LABEL: @nan: same bits
// CHECK: warning: before the passes, @nan leaves NaN in result 0, which can hide a difference
func.func @nan() -> f32 {
  %nan = arith.constant 0x7FC00000 : f32
  return %nan : f32
}

// CHECK-LABEL: @double_free: same bits
// CHECK: warning: before the passes, @double_free frees a block twice
func.func @double_free() {
  %a = memref.alloc() : memref<4xf32>
  memref.dealloc %a : memref<4xf32>
  memref.dealloc %a : memref<4xf32>
  return
}

// CHECK-LABEL: @hang: not run
// CHECK: error: before the passes, @hang timed out after 3 s
func.func @hang() {
  cf.br ^spin
^spin:
  cf.br ^spin
}

// CHECK-LABEL: @calls_out: not run
// CHECK: faulty-input.mlir:[[#@LINE+1]]:1: error: cannot run a call to @elsewhere, which has no body
func.func private @elsewhere()
func.func @calls_out() {
  call @elsewhere() : () -> ()
  return
}

// CHECK-LABEL: @no_lowering: not run
func.func @no_lowering(%in: memref<4xf32>, %out: memref<4xf32>) {
  // CHECK: faulty-input.mlir:[[#@LINE+1]]:3: error: cannot compile 'linalg.softmax' for the CPU
  linalg.softmax dimension(0) ins(%in : memref<4xf32>) outs(%out : memref<4xf32>)
  return
}

// -----

func.func @does_not_parse() {
  // CHECK: faulty-input.mlir:[[#@LINE+1]]:10: error: use of undeclared SSA value name
  return %nothing : f32
}

// -----

// CHECK-LABEL: @still_checked: same bits
func.func @still_checked() {
  return
}
