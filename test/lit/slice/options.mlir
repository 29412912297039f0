// RUN: memopt-opt %s --memopt-slice | FileCheck %s -DSLICE=77
// RUN: memopt-opt %s --memopt-slice=min-slice-bytes=512 | FileCheck %s -DSLICE=143
// RUN: memopt-opt %s --memopt-slice=min-slice-bytes=1 | FileCheck %s -DSLICE=16
// RUN: memopt-opt %s --memopt-slice=budget=2100 | FileCheck %s -DSLICE=480
// RUN: memopt-opt %s --memopt-slice=budget=4004 | FileCheck %s -DSLICE=1001
// RUN: memopt-opt %s --memopt-slice=min-slice-bytes=4KiB | FileCheck %s -DSLICE=1001
// RUN: not memopt-opt %s --memopt-slice=max-work=nan 2>&1 | FileCheck %s --check-prefix=RANGE
// RUN: not memopt-opt %s --memopt-slice=max-work=-5 2>&1 | FileCheck %s --check-prefix=RANGE
// RANGE: option 'max-work' of {{.*}} is not a number in the range from 0 to inf
// RUN: memopt-check %s --memopt-slice=budget=2100

// CHECK: memref.alloc() : memref<[[SLICE]]xf32>
func.func @main(%x: memref<1001xf32>) {
  %t = memref.alloc() : memref<1001xf32>
  linalg.exp ins(%x : memref<1001xf32>) outs(%t : memref<1001xf32>)
  linalg.tanh ins(%t : memref<1001xf32>) outs(%x : memref<1001xf32>)
  return
}
