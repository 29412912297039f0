// RUN: memopt-opt %s | FileCheck %s
// RUN: memopt-opt < %s | FileCheck %s
// RUN: memopt-opt - -o %t < %s && FileCheck %s < %t
// RUN: memopt-opt %s --emit-bytecode | memopt-opt | FileCheck %s
// RUN: memopt-opt %s --emit-bytecode --emit-bytecode-version=1 -o %t && mlir-opt %t | FileCheck %s
// RUN: mlir-opt %s --emit-bytecode -o %t && memopt-opt %t -o %t && FileCheck %s < %t

// CHECK:      module {
// CHECK-NEXT:   func.func @identity(%arg0: i32) -> i32 {
// CHECK-NEXT:     return %arg0 : i32
func.func @identity(%x: i32) -> i32 {
  return %x : i32
}
