// RUN: echo kept > %t.html
// RUN: not memopt-report %s --arg 0=4x9 --html %t.html 2>&1 | FileCheck %s --check-prefix=SHAPE
// RUN: not memopt-report %s --csv %t.csv --html %t.html 2>&1 | FileCheck %s --check-prefix=CSV
// RUN: grep -x kept %t.html
// RUN: not memopt-report %s --arg 3=4 2>&1 | FileCheck %s --check-prefix=POSITION
// RUN: not memopt-report %s --arg 4x8 2>&1 | FileCheck %s --check-prefix=SYNTAX
// RUN: not memopt-report %s --function mian 2>&1 | FileCheck %s --check-prefix=FUNCTION
// RUN: not memopt-report %s --max-peak lots 2>&1 | FileCheck %s --check-prefix=LIMIT
// RUN: not memopt-report %s --baseline %s 2>&1 | FileCheck %s --check-prefix=BASELINE
// RUN: not memopt-report %s --optimize=arenna=heap 2>&1 | FileCheck %s --check-prefix=OPTION
// RUN: not memopt-report %s --json --trace - 2>&1 | FileCheck %s --check-prefix=CLASH
// RUN: echo 'func.func @f(%%t: tensor<2xf32>) -> tensor<2xf32> { %%r = "my.op"(%%t) : (tensor<2xf32>) -> tensor<2xf32> return %%r : tensor<2xf32> }' \
// RUN:   | not memopt-report - --allow-unregistered-dialect 2>&1 | FileCheck %s --check-prefix=TENSORS

// POSITION: error: @main has no argument 3
// SYNTAX:   error: argument --arg: '4x8' is not POSITION=VALUE
// FUNCTION: error: there is no function 'mian'{{.*}}'main'
// LIMIT:    error: argument --max-peak: 'lots' is not a size
// BASELINE: error: cannot read '{{.*}}errors.mlir': this is not a memory report
// OPTION:   error: 'memopt-pipeline' has no option 'arenna'{{.*}}'arena'
// CLASH:    error: two outputs are to go to the same place
// TENSORS:  <stdin>:1:{{[0-9]+}}: error: cannot bufferize the tensors

// SHAPE: errors.mlir:[[@LINE+1]]:1: error: argument 0 of @main is memref<?x8xf32>, which 4x9 does not fit
func.func @main(%x: memref<?x8xf32>) {
  %c0 = arith.constant 0 : index
  %rows = memref.dim %x, %c0 : memref<?x8xf32>
  // CSV: errors.mlir:[[@LINE+1]]:11: error: cannot list lifetimes, as the size of memref<?xf32> is not a number
  %sums = memref.alloc(%rows) : memref<?xf32>
  return
}
