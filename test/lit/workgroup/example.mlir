// RUN: memopt-report %examples/workgroup_gemm.mlir --optimize | FileCheck %s
// RUN: memopt-opt %examples/workgroup_gemm.mlir --memopt-plan \
// RUN:   | mlir-opt --convert-scf-to-cf --convert-gpu-to-nvvm | FileCheck %s --check-prefix=LOWERED

// CHECK: arena (workgroup): 1.00 KiB, lower bound 1.00 KiB
// CHECK: workgroup memory: 2.00 KiB -> 1.00 KiB
// CHECK-DAG: 512 B{{ +}}workgroup(%a_tile
// CHECK-DAG: 512 B{{ +}}%b_tile
// CHECK-DAG: 1.00 KiB{{ +}}%c_tile

// LOWERED: llvm.mlir.global {{.*}} {addr_space = 3 : i32, alignment = 16 : i64} : !llvm.array<1024 x i8>
// LOWERED-NOT: llvm.mlir.global
