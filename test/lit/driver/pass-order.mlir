// Python passes and native ones run in the order given, with one dash or two.
// RUN: memopt-opt %s --sample-tag=label=before -cse -sample-tag=label=after | FileCheck %s
// RUN: memopt-opt %s -p 'builtin.module(sample-tag{label=before}, cse, sample-tag{label=after})' \
// RUN:   | FileCheck %s
// CHECK: module attributes {sample.after = 4 : i64, sample.before = 5 : i64}

// RUN: memopt-opt %s --pass-pipeline='builtin.module(func.func(cse, sample-tag), sample-tag)' \
// RUN:   | FileCheck %s --check-prefix=NESTED
// NESTED: module attributes {sample.ops = 4 : i64}
// NESTED: func.func @twice() {{.*}} attributes {sample.ops = 3 : i64}

func.func @twice() -> (i32, i32) {
  %a = arith.constant 1 : i32
  %b = arith.constant 1 : i32
  return %a, %b : i32, i32
}
