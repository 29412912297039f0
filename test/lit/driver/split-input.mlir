// RUN: not memopt-opt %s --split-input-file --mlir-print-debuginfo --mlir-print-local-scope 2> %t \
// RUN:   | FileCheck %s
// RUN: FileCheck %s --check-prefix=ERROR < %t

// CHECK: func.func private @same_name(i32) loc("{{.*}}split-input.mlir":[[@LINE+1]]:1)
func.func private @same_name(i32)

// -----

// A part that fails does not stop the others.
// ERROR: split-input.mlir:[[@LINE+1]]:27: error: expected non-function type
func.func private @broken(,)

// -----

// CHECK-COUNT-2: {{^// -{5}$}}
// CHECK: @same_name(%arg0: f32 loc("{{.*}}split-input.mlir":[[@LINE+1]]:22))
func.func @same_name(%x: f32) {
  return
}
