// RUN: memopt-report %s --optimize | FileCheck %s
// RUN: memopt-report %s --optimize=arena=global | FileCheck %s --check-prefix=GLOBAL
// RUN: memopt-report %s --optimize --max-peak 11KiB --json | FileCheck %s --check-prefix=JSON

// CHECK: @main: peak 12.00 KiB -> {{.*}} (0.{{[0-9]+}}x)
// CHECK: By line, before and after
// CHECK: Live at the peak after optimizing
// CHECK: Not reused because

// GLOBAL: heap allocations: 3 -> 0

// JSON: "functions": [{"name": "main"
// JSON-SAME: "functionsBefore": [{"name": "main"
// JSON-SAME: "peakBytes": 12288
func.func @main(%x: memref<32x32xf32>, %out: memref<32x32xf32>) {
  %a = memref.alloc() : memref<32x32xf32>
  linalg.exp ins(%x : memref<32x32xf32>) outs(%a : memref<32x32xf32>)
  %b = memref.alloc() : memref<32x32xf32>
  linalg.sqrt ins(%a : memref<32x32xf32>) outs(%b : memref<32x32xf32>)
  %c = memref.alloc() : memref<32x32xf32>
  linalg.log ins(%b : memref<32x32xf32>) outs(%c : memref<32x32xf32>)
  linalg.matmul ins(%c, %c : memref<32x32xf32>, memref<32x32xf32>) outs(%out : memref<32x32xf32>)
  return
}
