// RUN: mlir-opt %s --cse --mlir-print-debuginfo -o %t.theirs
// RUN: memopt-opt %s --cse --mlir-print-debuginfo -o %t.ours 2>&1 | count 0
// RUN: cmp %t.theirs %t.ours
// RUN: memopt-opt %s --emit-bytecode | memopt-opt --memopt-plan | FileCheck %s

// CHECK: blob: "0x0100000001020304"
// CHECK: external_resources
// CHECK: text: "hello"
func.func @weights() -> memref<4xi8> attributes {a.b = dense_resource<blob> : tensor<4xi8>} {
  %a = memref.alloc() : memref<4xi8>
  return %a : memref<4xi8>
}

{-#
  dialect_resources: { builtin: { blob: "0x0100000001020304" } },
  external_resources: { mine: { flag: true, text: "hello" } }
#-}
