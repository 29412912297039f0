// RUN: not memopt-opt %s -p 'builtin.module(func.func(sample-fail{budget=1KiB}))' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=REFUSE
// REFUSE: failing-passes.mlir:{{[0-9]+}}:1: error: over 1024 bytes

// RUN: not memopt-opt %s -p 'builtin.module(func.func(sample-fail{how=corrupt}, sample-tag))' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=RUN-OF-TWO
// RUN-OF-TWO: error: block with no terminator
// RUN-OF-TWO: note: the IR is invalid after sample-fail, sample-tag

// RUN: not memopt-opt %s -p 'builtin.module(func.func(sample-fail{how=corrupt}, sample-tag))' \
// RUN:   --verify-each 2>&1 | FileCheck %s --check-prefix=EACH
// EACH: note: the IR is invalid after sample-fail{{$}}

// RUN: not memopt-opt %s --transform-interpreter 2>&1 | FileCheck %s --check-prefix=NATIVE
// NATIVE: failing-passes.mlir:0:0: error: could not find a nested named sequence

func.func @f() {
  %unused = arith.constant 0 : i32
  return
}
