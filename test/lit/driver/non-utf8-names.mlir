// The bindings abort the process when asked for a location's name that is not UTF-8.

// RUN: not memopt-opt %s --split-input-file --memopt-plan=arena=global -o /dev/null 2>&1 | FileCheck %s

// CHECK: {{^}}a\xff.py:1:2: warning:
func.func @file() -> memref<4xf32> {
  %a = memref.alloc() : memref<4xf32> loc("a\FF.py":1:2)
  return %a : memref<4xf32>
}

// CHECK: {{^}}é"\41.py:3:4: warning:
func.func @name_around_escapes() -> memref<4xf32> {
  %a = memref.alloc() : memref<4xf32> loc("n\FE"("é\22\\41.py":3:4))
  return %a : memref<4xf32>
}

// -----

// CHECK: non-utf8-names.mlir:[[@LINE+1]]:1: error: the name "f\FF" is not UTF-8
func.func @"f\FF"() {
  return
}
