// As a flag, a pass that is restricted to functions is nested under them.
// RUN: memopt-opt %s --affine-loop-tile=tile-size=4 | FileCheck %s
// CHECK: affine.for %{{.*}} = 0 to 16 step 4

// RUN: not memopt-opt %s -p 'builtin.module(affine-loop-tile)' 2>&1 | FileCheck %s --check-prefix=TEXT
// TEXT: error: 'affine-loop-tile' cannot run on 'builtin.module'; nest it, as in func.func(affine-loop-tile)

func.func @fill(%buffer: memref<16xf32>, %value: f32) {
  affine.for %i = 0 to 16 {
    affine.store %value, %buffer[%i] : memref<16xf32>
  }
  return
}
