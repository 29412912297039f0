// A program of scf loops gets no affine or linalg op.

// RUN: memopt-check %s --memopt-pipeline=min-slice-bytes=1 --size 37
// RUN: memopt-check %s --memopt-pipeline=min-slice-bytes=1 --size 0
// RUN: memopt-opt %s --memopt-pipeline=min-slice-bytes=1 | FileCheck %s --implicit-check-not=linalg. --implicit-check-not=affine

// CHECK-LABEL: func @dynamic_rows
// CHECK:       scf.for
// CHECK:         scf.parallel
// CHECK:         scf.for
func.func @dynamic_rows(%x: memref<?xf32>, %w: memref<64xf32>) -> memref<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %half = arith.constant 0.5 : f32
  %n = memref.dim %x, %c0 : memref<?xf32>
  %y = memref.alloc(%n) : memref<?xf32>
  %a = memref.alloc(%n) : memref<?x64xf32>
  scf.parallel (%i, %j) = (%c0, %c0) to (%n, %c64) step (%c1, %c1) {
    %u = memref.load %x[%i] : memref<?xf32>
    %v = memref.load %w[%j] : memref<64xf32>
    %r = math.atan2 %u, %v : f32
    memref.store %r, %a[%i, %j] : memref<?x64xf32>
  }
  scf.for %i = %c0 to %n step %c1 {
    %sum = scf.for %j = %c0 to %c64 step %c1 iter_args(%s = %half) -> f32 {
      %v = memref.load %a[%i, %j] : memref<?x64xf32>
      %t = math.fma %s, %half, %v : f32
      scf.yield %t : f32
    }
    memref.store %sum, %y[%i] : memref<?xf32>
  }
  return %y : memref<?xf32>
}

// The second nest sets every element, unless its outer loop does not run.
// CHECK-LABEL: func @may_not_run
func.func @may_not_run(%x: memref<?x8xf32>) -> memref<8xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %half = arith.constant 0.5 : f32
  %n = memref.dim %x, %c0 : memref<?x8xf32>
  %y = memref.alloc() : memref<8xf32>
  scf.for %j = %c0 to %c8 step %c1 {
    memref.store %half, %y[%j] : memref<8xf32>
  }
  scf.for %i = %c0 to %n step %c1 {
    scf.for %j = %c0 to %c8 step %c1 {
      %v = memref.load %x[%i, %j] : memref<?x8xf32>
      memref.store %v, %y[%j] : memref<8xf32>
    }
  }
  return %y : memref<8xf32>
}
