// An arena with run-time offsets is reported as a formula, or exactly at given sizes.
// RUN: memopt-opt %s --memopt-plan -o %t
// RUN: memopt-report %t | FileCheck %s
// RUN: memopt-report %t --size 100 | FileCheck %s --check-prefix=GIVEN
// RUN: memopt-check %s --memopt-pipeline=arena=global --max-shape 0=100x16 --size 13

// CHECK: @main: peak 128 B·n + 512 B
// CHECK: the peak is not exact: a size that varies is counted at its largest
// GIVEN: @main: peak 12.50 KiB

!rows = memref<?x16xf32>

func.func @main(%a: !rows, %b: memref<128xf32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : !rows
  %0 = memref.alloc(%n) : !rows
  %1 = memref.alloc(%n) : !rows
  %fixed = memref.alloc() : memref<128xf32>
  linalg.exp ins(%a : !rows) outs(%0 : !rows)
  linalg.negf ins(%0 : !rows) outs(%1 : !rows)
  linalg.add ins(%0, %1 : !rows, !rows) outs(%a : !rows)
  linalg.exp ins(%b : memref<128xf32>) outs(%fixed : memref<128xf32>)
  linalg.add ins(%fixed, %b : memref<128xf32>, memref<128xf32>) outs(%b : memref<128xf32>)
  return
}
