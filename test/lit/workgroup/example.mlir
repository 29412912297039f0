// RUN: memopt-report %examples/workgroup_gemm.mlir --optimize | FileCheck %s
// RUN: memopt-opt %examples/workgroup_gemm.mlir --memopt-plan \
// RUN:   | mlir-opt --convert-scf-to-cf --convert-gpu-to-nvvm | FileCheck %s --check-prefix=LOWERED

// CHECK: workgroup memory: 2.00 KiB -> 1.00 KiB

// LOWERED: llvm.mlir.global {{.*}} {addr_space = 3 : i32, alignment = 16 : i64} : !llvm.array<1024 x i8>
// LOWERED-NOT: llvm.mlir.global
