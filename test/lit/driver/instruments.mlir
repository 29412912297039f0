// RUN: memopt-opt %s --sample-tag --cse --mlir-print-ir-after-all -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ALL
// ALL:      IR Dump After sample-tag (sample-tag)
// ALL-NEXT: module attributes {sample.ops
// ALL:      arith.constant
// ALL:      IR Dump After CSE (cse)
// ALL-NOT:  arith.constant

// RUN: memopt-opt %s -p 'builtin.module(func.func(cse, sample-tag, canonicalize))' -o /dev/null \
// RUN:   --mlir-print-ir-before=sample-tag --mlir-print-ir-after=canonicalize 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NAMED --implicit-check-not='IR Dump'
// NAMED:      IR Dump Before sample-tag
// NAMED-NEXT: func.func @f()
// NAMED:      IR Dump After Canonicalizer

// RUN: memopt-opt %s -p 'builtin.module(func.func(sample-tag))' -o /dev/null \
// RUN:   --mlir-print-ir-before-all --mlir-print-ir-module-scope 2>&1 | FileCheck %s --check-prefix=SCOPE
// SCOPE:      IR Dump Before sample-tag
// SCOPE-NEXT: module {

// RUN: memopt-opt %s --sample-tag --sample-tag --cse --cse -o /dev/null \
// RUN:   --mlir-print-ir-after-all --mlir-print-ir-after-change 2>&1 \
// RUN:   | FileCheck %s --check-prefix=CHANGE --implicit-check-not='IR Dump'
// CHANGE: IR Dump After sample-tag
// CHANGE: IR Dump After CSE

// RUN: not memopt-opt %s --cse --sample-tag --sample-fail --mlir-print-ir-after-failure 2>&1 \
// RUN:   | FileCheck %s --check-prefix=FAILURE --implicit-check-not='IR Dump'
// FAILURE: IR Dump After sample-fail Failed

// RUN: memopt-opt %s -p 'builtin.module(sample-tag{label=n}, func.func(cse))' -o /dev/null \
// RUN:   --dump-pass-pipeline --mlir-timing 2>&1 | FileCheck %s --check-prefix=TIMING
// TIMING:      builtin.module(sample-tag{label=n},func.func(cse))
// TIMING:      Execution time report
// TIMING:      %) Parser
// TIMING-NEXT: %) sample-tag
// TIMING-NEXT: %) cse
// TIMING-NEXT: %) Output

func.func @f() {
  %unused = arith.constant 0 : i32
  return
}
