// With or without deallocs, the result is the same, and so is the signature.

// RUN: memopt-opt %s --memopt-pipeline -o %t.with
// RUN: grep -v 'memref\.dealloc' %s | memopt-opt --memopt-pipeline -o %t.without
// RUN: diff %t.with %t.without
// RUN: FileCheck %s < %t.with
// RUN: memopt-check %s | FileCheck %s --check-prefix=RUNS

!m = memref<67x128xf32>

// CHECK: func.func @main(%arg0: memref<67x128xf32> {other.mark}, %arg1: f32) -> (memref<67xf32>, f32) {
// CHECK:   scf.for
// RUNS:  peak: 68876 -> {{[0-9][0-9][0-9][0-9]?}} bytes
func.func @main(%x: !m {other.mark}, %s: f32) -> (memref<67xf32>, f32) {
  %a = memref.alloc() : !m
  %b = memref.alloc() : !m
  %sums = memref.alloc() : memref<67xf32>
  linalg.exp ins(%x : !m) outs(%a : !m)
  linalg.tanh ins(%a : !m) outs(%b : !m)
  linalg.fill ins(%s : f32) outs(%sums : memref<67xf32>)
  linalg.reduce { arith.addf } ins(%b : !m) outs(%sums : memref<67xf32>) dimensions = [1]
  memref.dealloc %a : !m
  memref.dealloc %b : !m
  return %sums, %s : memref<67xf32>, f32
}
