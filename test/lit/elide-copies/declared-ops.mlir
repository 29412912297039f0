// A declared op may count on the alignment of `malloc`, which an argument need not have.
// RUN: split-file %s %t
// RUN: memopt-opt %t/program.mlir --allow-unregistered-dialect --op-semantics %t/ops.toml \
// RUN:   --memopt-elide-copies | FileCheck %s --implicit-check-not=memref.copy

// CHECK-LABEL: @of_an_argument
// CHECK: memref.copy
// CHECK-LABEL: @of_an_allocation

//--- ops.toml
["my.use"]
reads = [0]

//--- program.mlir
!v = memref<4xf32>

func.func @of_an_argument(%a: !v) {
  %0 = memref.alloc() : !v
  memref.copy %a, %0 : !v to !v
  "my.use"(%0) : (!v) -> ()
  return
}

func.func @of_an_allocation(%a: !v) {
  %0 = memref.alloc() : !v
  %1 = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  memref.copy %0, %1 : !v to !v
  "my.use"(%1) : (!v) -> ()
  return
}
