// Each buffer at the peak gets its real obstacle, whichever pass spoke of it last.
// RUN: memopt-opt %s --split-input-file --allow-unregistered-dialect --memopt-pipeline=remarks=true -o /dev/null 2>&1 | FileCheck %s
// RUN: memopt-opt %s --split-input-file --allow-unregistered-dialect --memopt-pipeline='remarks=true budget=1MiB' -o /dev/null 2>&1 | FileCheck %s --check-prefix=ROOMY
// RUN: memopt-report %s --allow-unregistered-dialect --optimize --function scanned | FileCheck %s --check-prefix=REPORT

// CHECK:       memopt-pipeline: kept memref<64x64xf32> (16.00 KiB) at the peak: it is returned
// CHECK:       note: because of this 'func.return'
// CHECK:       memopt-pipeline: kept memref<{{.*}} at the peak: it is a slice already
// ROOMY:       memopt-pipeline: kept memref<64x256xf32> {{.*}} at the peak: the budget is met without
func.func @sliced(%x: memref<64x64xf32>, %up: memref<64x256xf32>, %down: memref<256x64xf32>) -> memref<64x64xf32> {
  %zero = arith.constant 0.0 : f32
  %y = memref.alloc() : memref<64x64xf32>
  %h = memref.alloc() : memref<64x256xf32>
  linalg.fill ins(%zero : f32) outs(%h : memref<64x256xf32>)
  linalg.matmul ins(%x, %up : memref<64x64xf32>, memref<64x256xf32>) outs(%h : memref<64x256xf32>)
  linalg.fill ins(%zero : f32) outs(%y : memref<64x64xf32>)
  linalg.matmul ins(%h, %down : memref<64x256xf32>, memref<256x64xf32>) outs(%y : memref<64x64xf32>)
  return %y : memref<64x64xf32>
}

// -----

// CHECK:       memopt-pipeline: kept memref<4096xf32> (16.00 KiB) at the peak: 'memref.load' uses it, and cannot run in slices
// CHECK:       note: because of this 'memref.load'
// REPORT:      memref<4096xf32>{{.*}}'memref.load' uses it
func.func @scanned(%x: memref<4096xf32>, %i: index) -> f32 {
  %a = memref.alloc() : memref<4096xf32>
  linalg.exp ins(%x : memref<4096xf32>) outs(%a : memref<4096xf32>)
  %r = memref.load %a[%i] : memref<4096xf32>
  return %r : f32
}

// -----

// CHECK:       memopt-pipeline: kept memref<4096xf32> (16.00 KiB) at the peak: {{.*}}'other.keep'
func.func @escapes() {
  %a = memref.alloc() : memref<4096xf32>
  "other.keep"(%a) : (memref<4096xf32>) -> ()
  return
}
