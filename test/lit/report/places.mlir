// RUN: cd %S
// RUN: memopt-report %s | FileCheck %s
// RUN: memopt-report %s --group-by=file | FileCheck %s --check-prefix=FILE
// RUN: memopt-report %s --group-by=function | FileCheck %s --check-prefix=FUNCTION
// RUN: memopt-report %s --group-by=stack | FileCheck %s --check-prefix=STACK
// RUN: memopt-report %s --library='Inputs/*' | FileCheck %s --check-prefix=LIBRARY
// RUN: memopt-report %s --top=1 | FileCheck %s --check-prefix=TOP

// CHECK:      @main: peak 7.00 KiB
// CHECK-NEXT:   reached at Inputs/net.py:8
// CHECK-NEXT:   heap allocations: 4 (in all 7.02 KiB)
// CHECK:      Line At peak % Created Used Source
// CHECK:      Inputs/net.py:3 4.00 KiB 57 4.00 KiB 4.00 KiB wide = self.expand(x)
// CHECK-NEXT: Inputs/net.py:4 2.00 KiB 29 2.00 KiB 2.00 KiB return self.project(wide)
// CHECK-NEXT: Inputs/net.py:8 1.00 KiB 14 1.00 KiB 1.00 KiB return net.forward(x) + 1
// CHECK-NEXT: places.mlir:[[@LINE+25]] - 16 B 16 B %early = memref.alloc()
// CHECK:      Live at the peak
// CHECK:      4.00 KiB memref<1024xf32> Inputs/net.py:3
// CHECK-NOT:  memref<4xf32>

// FILE: Inputs/net.py 7.00 KiB 100

// FUNCTION:      Inputs/net.py: Net.forward 6.00 KiB
// FUNCTION-NEXT: Inputs/net.py: run 1.00 KiB
// FUNCTION-NEXT: places.mlir: @main

// STACK: /env/site-packages/torch/nn/linear.py:125 < Inputs/net.py:3 < train.py:20 4.00 KiB

// LIBRARY: train.py:20 4.00 KiB

// TOP:      Inputs/net.py:3
// TOP-NEXT: and 3 more

#linear = loc("/env/site-packages/torch/nn/linear.py":125:0)
#expand = loc(callsite(#linear at callsite("Inputs/net.py":3:0 at "train.py":20:0)))
#project = loc(fused[#linear, "Inputs/net.py":4:0])
#add = loc("add"("Inputs/net.py":8:0))

func.func @main() {
  // Without debug information, the line is that of this file.
  %early = memref.alloc() : memref<4xf32>
  memref.dealloc %early : memref<4xf32>
  %wide = memref.alloc() : memref<1024xf32> loc(#expand)
  %narrow = memref.alloc() : memref<512xf32> loc(#project)
  %sum = memref.alloc() : memref<256xf32> loc(#add)
  return
}
