// A function checks its bounds before it writes anything, and only once however often it is planned.
// RUN: memopt-opt %s --memopt-pipeline --memopt-plan | FileCheck %s
// RUN: memopt-opt %s --memopt-inplace | FileCheck %s
// RUN: memopt-opt %s --memopt-pipeline --max-shape 1=7x4 | FileCheck %s --check-prefix=GIVEN
// RUN: memopt-check %s
// RUN: memopt-check %s --size 8
// RUN: not memopt-check %s --arg 0=9x4 --arg 1=9x4 2>&1 | FileCheck %s --check-prefix=PAST
// RUN: not memopt-opt %s --max-shape 1=7 2>&1 | FileCheck %s --check-prefix=MISFIT
// RUN: not memopt-opt %s --max-shape 1=big 2>&1 | FileCheck %s --check-prefix=SYNTAX

// CHECK-NOT:   linalg
// CHECK:       arith.cmpi ule, %{{.*}}, %c8
// CHECK-NEXT:  cf.assert %{{.*}}, "size 0 of argument 0 of @main is past its memopt.max_shape of 8"
// CHECK-NEXT:  arith.cmpi ule, %arg2, %c20
// CHECK-NEXT:  cf.assert %{{.*}}, "argument 2 of @main is negative or is past its memopt.max_shape of 20"
// CHECK-NOT:   cf.assert
// GIVEN:       "size 0 of argument 1 of @main is past its memopt.max_shape of 7"
// PAST:        after the passes, @main crashed with SIGABRT
// MISFIT:      error: argument 1 of @main is memref<?x4xf32>, which 7 cannot bound
// SYNTAX:      '1=big' is not POSITION=SIZES

!rows = memref<?x4xf32>

func.func @main(%x: !rows {memopt.max_shape = array<i64: 8, 4>}, %y: !rows,
                %k: index {memopt.max_shape = array<i64: 20>}) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : !rows
  %a = memref.alloc(%n) : !rows
  %b = memref.alloc(%n) : !rows
  linalg.exp ins(%x : !rows) outs(%a : !rows)
  linalg.abs ins(%a : !rows) outs(%b : !rows)
  linalg.add ins(%b, %x : !rows, !rows) outs(%y : !rows)
  return
}
