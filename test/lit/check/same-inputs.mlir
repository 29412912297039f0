// A root makes the inputs positive. They stay so when a pass erases it.

// RUN: memopt-check %s --canonicalize | FileCheck %s

// CHECK: @dead_root: same bits
func.func @dead_root(%x: memref<4xf32>, %s: f32) {
  %unused = math.sqrt %s : f32
  return
}
