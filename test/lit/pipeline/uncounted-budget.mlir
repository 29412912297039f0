// A budget never passes on device memory that exceeds it.

// RUN: not memopt-opt %s --memopt-pipeline=budget=1KiB 2>&1 | FileCheck %s

// CHECK: error: {{.*}}budget
func.func @main(%x: memref<64x64xf32>) {
  %a = gpu.alloc () : memref<64x64xf32>
  gpu.memcpy %a, %x : memref<64x64xf32>, memref<64x64xf32>
  gpu.memcpy %x, %a : memref<64x64xf32>, memref<64x64xf32>
  gpu.dealloc %a : memref<64x64xf32>
  return
}
