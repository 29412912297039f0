// A budget gets the least restructuring that fits.

// RUN: memopt-opt %s --memopt-pipeline=restructure=false | FileCheck %s --check-prefix=REUSED
// RUN: memopt-opt %s --memopt-pipeline=budget=68KiB | FileCheck %s --check-prefix=REUSED
// RUN: memopt-opt %s --memopt-pipeline=budget=35KiB | FileCheck %s --check-prefix=REORDERED
// RUN: memopt-opt %s --memopt-pipeline=budget=20KiB -o %t.mlir
// RUN: FileCheck %s --check-prefix=SLICED < %t.mlir
// RUN: memopt-report %t.mlir --max-peak 20KiB
// RUN: memopt-check %s --memopt-pipeline=budget=20KiB
// RUN: not memopt-opt %s --memopt-pipeline=budget=100 2>&1 | FileCheck %s --check-prefix=MISSED
// RUN: not memopt-opt %s --memopt-pipeline='budget=35KiB restructure=false' 2>&1 | FileCheck %s --check-prefix=UNMOVED

// REUSED:         linalg.abs
// REUSED:         linalg.reduce
// REUSED-NOT:     scf.for

// REORDERED-NOT:  scf.for
// REORDERED:      linalg.reduce
// REORDERED:      linalg.abs

// SLICED:         memref<3{{[0-9]}}x128xf32>

// MISSED:         error: @main does not fit the budget of 100 B: the lowest peak reached is {{.*}} ({{[0-9]+}} bytes)
// MISSED-NEXT:    func.func @main
// MISSED-NEXT:    ^
// MISSED-NEXT:    model.py:7:3: note: 512 B at the peak: memref<1x128xf32>
// MISSED-NOT:     torch

// UNMOVED:        the lowest peak reached is 67.00 KiB

!m = memref<67x128xf32>
!sums = memref<67xf32>

func.func @main(%x: !m, %p: !sums {llvm.noalias}, %q: !sums {llvm.noalias}) {
  %a = memref.alloc() : !m loc(callsite("torch/nn/functional.py":90:0 at "model.py":7:3))
  %b = memref.alloc() : !m
  linalg.exp ins(%x : !m) outs(%a : !m)
  linalg.abs ins(%x : !m) outs(%b : !m)
  linalg.reduce { arith.addf } ins(%a : !m) outs(%p : !sums) dimensions = [1]
  linalg.reduce { arith.mulf } ins(%b : !m) outs(%q : !sums) dimensions = [1]
  return
}
