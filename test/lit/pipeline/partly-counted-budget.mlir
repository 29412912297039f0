// RUN: memopt-opt %s --memopt-pipeline=budget=1KiB --verify-diagnostics

func.func private @elsewhere()

func.func @main() {
  // expected-warning @below {{the budget holds only for what is counted: @elsewhere has no body here}}
  call @elsewhere() : () -> ()
  return
}
