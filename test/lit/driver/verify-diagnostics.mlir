// RUN: memopt-opt %s --split-input-file --verify-diagnostics
// RUN: memopt-opt --split-input-file --verify-diagnostics < %s
// RUN: mlir-opt %s --split-input-file --verify-diagnostics

func.func @same_line() {
  return %x : i32 // expected-error {{undeclared SSA value}}
}

// -----

// expected-note @below {{see existing symbol definition}}
func.func private @twice()
func.func private @twice()
// expected-error @above {{redefinition of symbol}}

// -----

func.func @offset_and_regex(%x: i32) {
  // expected-error-re @+1 {{has {{[0-9]+}} operands, but enclosing function (@{{.*}}) returns 0}}
  return %x : i32
}

// -----

// expected-error @unknown {{expects parent op}}
"func.return"() : () -> () loc(unknown)
