// Slices along two axes are not views of views, which upstream cannot lower in affine loops.

// RUN: memopt-check %s --memopt-slice=min-slice-bytes=1
// RUN: memopt-opt %s --memopt-slice=min-slice-bytes=1 -o %t
// RUN: FileCheck %s < %t
// RUN: mlir-opt %t --expand-strided-metadata -o /dev/null

// CHECK: memref.reinterpret_cast
func.func @main(%arg0: memref<24xf32>, %arg1: memref<3x4xf32>, %arg2: memref<24xf32>) {
  %cst = arith.constant 3.750000e-01 : f32
  %cst_0 = arith.constant 2.500000e-01 : f32
  %cst_1 = arith.constant 5.000000e-01 : f32
  %cst_2 = arith.constant 8.750000e-01 : f32
  %alloc = memref.alloc() : memref<24x3x4xf32>
  linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0)>, affine_map<(d0, d1, d2) -> (d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg0, %arg1 : memref<24xf32>, memref<3x4xf32>) outs(%alloc : memref<24x3x4xf32>) {
  ^bb0(%in: f32, %in_5: f32, %out: f32):
    %0 = arith.subf %in, %in_5 : f32
    %1 = arith.addf %0, %cst : f32
    linalg.yield %1 : f32
  }
  %alloc_3 = memref.alloc() : memref<24x3x4xf32>
  affine.for %arg3 = 0 to 24 {
    affine.for %arg4 = 0 to 3 {
      %alloca = memref.alloca() : memref<f32>
      affine.store %cst_0, %alloca[] : memref<f32>
      affine.for %arg5 = 0 to 4 {
        %1 = affine.load %alloca[] : memref<f32>
        %2 = affine.load %alloc[%arg3, %arg4, %arg5] : memref<24x3x4xf32>
        %3 = arith.addf %2, %cst : f32
        %4 = arith.mulf %1, %cst_1 : f32
        %5 = arith.addf %4, %3 : f32
        affine.store %5, %alloca[] : memref<f32>
      }
      %0 = affine.load %alloca[] : memref<f32>
      affine.for %arg5 = 0 to 4 {
        %1 = affine.load %alloc[%arg3, %arg4, %arg5] : memref<24x3x4xf32>
        %2 = arith.subf %1, %0 : f32
        %3 = arith.addf %2, %cst : f32
        affine.store %3, %alloc_3[%arg3, %arg4, %arg5] : memref<24x3x4xf32>
      }
    }
  }
  %alloc_4 = memref.alloc() : memref<24xf32>
  linalg.fill ins(%cst_1 : f32) outs(%alloc_4 : memref<24xf32>)
  linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0)>], iterator_types = ["parallel", "reduction", "reduction"]} ins(%alloc_3 : memref<24x3x4xf32>) outs(%alloc_4 : memref<24xf32>) {
  ^bb0(%in: f32, %out: f32):
    %0 = arith.mulf %out, %cst_2 : f32
    %1 = arith.addf %0, %in : f32
    linalg.yield %1 : f32
  }
  linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%alloc_4 : memref<24xf32>) outs(%arg2 : memref<24xf32>) {
  ^bb0(%in: f32, %out: f32):
    %0 = arith.mulf %out, %cst_2 : f32
    %1 = arith.addf %0, %in : f32
    linalg.yield %1 : f32
  }
  return
}
