// A budget covers the workspace, with the share of the callees.

// RUN: memopt-opt %s --memopt-pipeline='arena=argument budget=1MiB' | FileCheck %s --check-prefix=ROOMY
// RUN: memopt-opt %s --memopt-pipeline='arena=argument budget=128KiB' -o %t.mlir
// RUN: memopt-report %t.mlir --max-peak 128KiB
// RUN: memopt-check %s --memopt-pipeline='arena=global budget=128KiB' | FileCheck %s --check-prefix=TIGHT
// RUN: not memopt-opt %s --memopt-pipeline='arena=global budget=1KiB' 2>&1 | FileCheck %s --check-prefix=TOO-SMALL

// ROOMY:         memopt.workspace_size = 270336
// ROOMY-NOT:     scf.for
// TIGHT:         mallocs: 2 -> 0
// TOO-SMALL:     error: @main does not fit the budget of 1.00 KiB

func.func private @layer(%x: memref<256x8xf32>, %up: memref<8x256xf32>, %down: memref<256x8xf32>,
                         %out: memref<256x8xf32> {bufferize.result}) {
  %zero = arith.constant 0.0 : f32
  %hidden = memref.alloc() : memref<256x256xf32>
  linalg.fill ins(%zero : f32) outs(%hidden : memref<256x256xf32>)
  linalg.matmul ins(%x, %up : memref<256x8xf32>, memref<8x256xf32>) outs(%hidden : memref<256x256xf32>)
  linalg.fill ins(%zero : f32) outs(%out : memref<256x8xf32>)
  linalg.matmul ins(%hidden, %down : memref<256x256xf32>, memref<256x8xf32>) outs(%out : memref<256x8xf32>)
  return
}

func.func @main(%x: memref<256x8xf32>, %up: memref<8x256xf32>, %down: memref<256x8xf32>) {
  %y = memref.alloc() : memref<256x8xf32>
  call @layer(%x, %up, %down, %y) : (memref<256x8xf32>, memref<8x256xf32>, memref<256x8xf32>, memref<256x8xf32>) -> ()
  linalg.add ins(%x, %y : memref<256x8xf32>, memref<256x8xf32>) outs(%x : memref<256x8xf32>)
  return
}
