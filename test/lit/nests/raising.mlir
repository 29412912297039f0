// Loop nests get the savings of linalg ops, and come out as loop nests.

// RUN: memopt-check %s --memopt-pipeline=min-slice-bytes=1
// RUN: memopt-opt %s --memopt-pipeline="min-slice-bytes=1 remarks=true" --verify-diagnostics=only-expected \
// RUN:   | FileCheck %s --implicit-check-not=linalg. --implicit-check-not=scf. --implicit-check-not=memopt.writer

// CHECK-LABEL: func @in_place
// CHECK:       memref.alloc
// CHECK-NOT:   memref.alloc
func.func @in_place(%x: memref<64xf32>) -> memref<64xf32> {
  %a = memref.alloc() : memref<64xf32>
  %b = memref.alloc() : memref<64xf32>
  // expected-remark @+1 {{raised this loop nest to a structured op}}
  affine.for %i = 0 to 64 {
    %v = affine.load %x[%i] : memref<64xf32>
    %w = math.exp %v : f32
    affine.store %w, %a[%i] : memref<64xf32>
  }
  affine.for %i = 0 to 64 {
    %v = affine.load %a[%i] : memref<64xf32>
    %w = math.tanh %v : f32
    affine.store %w, %b[%i] : memref<64xf32>
  }
  return %b : memref<64xf32>
}

// Initialise, reduce, finish: once in iter_args, once in a scalar on the stack. The order of the
// terms shows in the result.
// CHECK-LABEL: func @reductions
// CHECK-NOT:   memref<48x96xf32>
func.func @reductions(%x: memref<48x8xf32>, %w: memref<8x96xf32>) -> memref<48xf32> {
  %half = arith.constant 0.5 : f32
  %h = memref.alloc() : memref<48x96xf32>
  %y = memref.alloc() : memref<48xf32>
  // expected-remark @+1 {{raised this loop nest to 3 structured ops}}
  affine.for %i = 0 to 48 {
    affine.for %j = 0 to 96 {
      %sum = affine.for %k = 0 to 8 iter_args(%s = %half) -> f32 {
        %a = affine.load %x[%i, %k] : memref<48x8xf32>
        %b = affine.load %w[%k, %j] : memref<8x96xf32>
        %t = math.fma %s, %a, %b : f32
        affine.yield %t : f32
      }
      %r = math.tanh %sum : f32
      affine.store %r, %h[%i, %j] : memref<48x96xf32>
    }
  }
  %s = memref.alloca() : memref<f32>
  // expected-remark @+1 {{raised this loop nest to 2 structured ops}}
  affine.for %i = 0 to 48 {
    affine.store %half, %s[] : memref<f32>
    affine.for %j = 0 to 96 {
      %old = affine.load %s[] : memref<f32>
      %v = affine.load %h[%i, %j] : memref<48x96xf32>
      %new = math.fma %old, %half, %v : f32
      affine.store %new, %s[] : memref<f32>
    }
    %sum = affine.load %s[] : memref<f32>
    affine.store %sum, %y[%i] : memref<48xf32>
  }
  return %y : memref<48xf32>
}

// A unit loop, a constant offset, a pad, and a window with guarded borders.
// CHECK-LABEL: func @borders
// CHECK-NOT:   memref<1x32x66xf32>
func.func @borders(%x: memref<32x64xf32>) -> memref<32xf32> {
  %half = arith.constant 0.5 : f32
  %p = memref.alloc() : memref<1x32x66xf32>
  %y = memref.alloc() : memref<32xf32>
  // expected-remark @+1 {{raised this loop nest to 2 structured ops}}
  affine.for %n = 0 to 1 {
    affine.for %i = 0 to 32 {
      affine.for %j = 0 to 66 {
        %v = affine.if affine_set<(d0) : (d0 - 1 >= 0, 64 - d0 >= 0)>(%j) -> f32 {
          %u = affine.load %x[%i, %j - 1] : memref<32x64xf32>
          affine.yield %u : f32
        } else {
          affine.yield %half : f32
        }
        affine.store %v, %p[%n, %i, %j] : memref<1x32x66xf32>
      }
    }
  }
  // expected-remark @+1 {{raised this loop nest to 4 structured ops}}
  affine.for %i = 0 to 32 {
    %sum = affine.for %j = 0 to 66 iter_args(%s = %half) -> f32 {
      %row = affine.for %k = 0 to 3 iter_args(%t = %s) -> f32 {
        %next = affine.if affine_set<(d0, d1) : (d0 + d1 - 1 >= 0, 66 - d0 - d1 >= 0)>(%j, %k) -> f32 {
          %v = affine.load %p[0, %i, %j + %k - 1] : memref<1x32x66xf32>
          %u = math.fma %t, %half, %v : f32
          affine.yield %u : f32
        } else {
          affine.yield %t : f32
        }
        affine.yield %next : f32
      }
      affine.yield %row : f32
    }
    affine.store %sum, %y[%i] : memref<32xf32>
  }
  return %y : memref<32xf32>
}

// CHECK-LABEL: func @stays_parallel
// CHECK-NOT:   memref<64x64xf32>
// CHECK:       affine.parallel
func.func @stays_parallel(%x: memref<64xf32>, %y: memref<64xf32> {llvm.noalias}) {
  %a = memref.alloc() : memref<64x64xf32>
  affine.parallel (%i, %j) = (0, 0) to (64, 64) {
    %u = affine.load %x[%i] : memref<64xf32>
    %v = affine.load %x[%j] : memref<64xf32>
    %w = math.atan2 %u, %v : f32
    affine.store %w, %a[%i, %j] : memref<64x64xf32>
  }
  affine.parallel (%i) = (0) to (64) {
    affine.for %j = 0 to 64 {
      %u = affine.load %y[%i] : memref<64xf32>
      %v = affine.load %a[%i, %j] : memref<64x64xf32>
      %w = arith.addf %u, %v : f32
      affine.store %w, %y[%i] : memref<64xf32>
    }
  }
  return
}

// Vector code is no structured op, but its rows are independent.
// CHECK-LABEL: func @outer_loop_only
// CHECK-NOT:   memref<64x32xf32>
// CHECK:       affine.vector_store
func.func @outer_loop_only(%x: memref<32xf32>) -> memref<64xf32> {
  %zero = arith.constant 0.0 : f32
  %a = memref.alloc() : memref<64x32xf32>
  %y = memref.alloc() : memref<64xf32>
  // expected-remark @+1 {{kept this loop nest in one piece}}
  affine.for %i = 0 to 64 {
    affine.for %j = 0 to 32 step 8 {
      %v = affine.vector_load %x[%j] : memref<32xf32>, vector<8xf32>
      affine.vector_store %v, %a[%i, %j] : memref<64x32xf32>, vector<8xf32>
    }
  }
  affine.for %i = 0 to 64 {
    %sum = affine.for %j = 0 to 32 iter_args(%s = %zero) -> f32 {
      %v = affine.load %a[%i, %j] : memref<64x32xf32>
      %t = arith.addf %s, %v : f32
      affine.yield %t : f32
    }
    affine.store %sum, %y[%i] : memref<64xf32>
  }
  return %y : memref<64xf32>
}

// CHECK-LABEL: func @untouched
// CHECK:       affine.for %[[I:.*]] = 0 to 16 step 2 {
// CHECK-NEXT:    affine.for %{{.*}} = 0 to 1 {
// CHECK:           affine.store %{{.*}}[%[[I]] + 1]
// CHECK:       } {mine}
func.func @untouched(%x: memref<16xf32>) -> memref<16xf32> {
  %y = memref.alloc() : memref<16xf32>
  // expected-remark @+1 {{raised this loop nest}}
  affine.for %i = 0 to 16 step 2 {
    affine.for %once = 0 to 1 {
      %v = affine.load %x[%i] : memref<16xf32>
      affine.store %v, %y[%i + 1] : memref<16xf32>
    }
  } {mine}
  affine.for %i = 0 to 16 step 2 {
    %v = affine.load %x[%i + 1] : memref<16xf32>
    affine.store %v, %y[%i] : memref<16xf32>
  }
  return %y : memref<16xf32>
}
