// RUN: not memopt-opt %s --memopt-pipeline=budget=1GiB 2>&1 | FileCheck %s
// RUN: memopt-check %s

// CHECK: error: no budget can be promised for @main: its peak depends on sizes
func.func @main(%x: memref<?xf32>, %n: index) -> memref<?xf32> {
  %y = memref.alloc(%n) : memref<?xf32>
  linalg.exp ins(%x : memref<?xf32>) outs(%y : memref<?xf32>)
  return %y : memref<?xf32>
}
