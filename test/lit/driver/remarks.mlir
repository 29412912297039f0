// RUN: memopt-opt %s -p 'builtin.module(func.func(sample-tag))' --memopt-remarks --verify-diagnostics
// RUN: memopt-opt %s -p 'builtin.module(func.func(sample-tag))' --memopt-remarks -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --strict-whitespace
// RUN: memopt-opt %s -p 'builtin.module(func.func(sample-tag))' -o /dev/null 2>&1 | count 0

// CHECK:      remarks.mlir:[[@LINE+4]]:3: remark: counted 2 ops
// CHECK-NEXT: {{^}}  func.func @empty() {
// CHECK-NEXT: {{^}}  ^
// expected-remark @below {{counted 2 ops}}
  func.func @empty() {
  return
}
