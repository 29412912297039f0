// RUN: memopt-check %s --buffer-deallocation-pipeline --optimize-allocation-liveness | FileCheck %s
// RUN: memopt-check - < %s --dry --opt-level=2 --pass-pipeline='builtin.module(cse)' | FileCheck %s --check-prefix=DRY

// CHECK:      @main: same bits
// CHECK-NEXT:   peak: 3072 -> 2048 bytes (3.00 KiB -> 2.00 KiB, 0.67x)
// CHECK-NEXT:   mallocs: 3 -> 3
// CHECK-NEXT:   leaked: 2048 -> 0 bytes
// CHECK-NEXT:   time: {{[0-9.]+}} -> {{[0-9.]+}} ms

// DRY:      @main: metered
// DRY-NEXT:   peak: 3072 -> 3072 bytes
func.func @main(%in: memref<256xf32>) -> memref<256xf32> {
  %a = memref.alloc() : memref<256xf32>
  linalg.exp ins(%in : memref<256xf32>) outs(%a : memref<256xf32>)
  %b = memref.alloc() : memref<256xf32>
  linalg.tanh ins(%a : memref<256xf32>) outs(%b : memref<256xf32>)
  %c = memref.alloc() : memref<256xf32>
  linalg.negf ins(%b : memref<256xf32>) outs(%c : memref<256xf32>)
  return %c : memref<256xf32>
}
