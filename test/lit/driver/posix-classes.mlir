// RUN: memopt-opt %s --verify-diagnostics 2>&1 | count 0

// expected-error-re @+1 {{use of {{[[:alpha:]]+}} SSA{{[[:space:]][[v]alue}} name}}
func.func @undeclared() { return %x : i32 }
