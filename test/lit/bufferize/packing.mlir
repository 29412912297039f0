// Pack and unpack go in directly. Each function asserts where its elements end up, since
// memopt-check lowers these ops in the same way on both sides.

// RUN: memopt-check %s --memopt-pipeline
// RUN: memopt-opt %s --memopt-pipeline | FileCheck %s --implicit-check-not=tensor

// CHECK-LABEL: func @padded_and_permuted
func.func @padded_and_permuted(%x: tensor<7x6x5xf32>) -> tensor<6x2x4x3x2xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %nine = arith.constant 9.0 : f32
  %e = tensor.empty() : tensor<6x2x4x3x2xf32>
  %p = linalg.pack %x padding_value(%nine : f32) outer_dims_perm = [1, 2, 0] inner_dims_pos = [2, 0] inner_tiles = [3, 2] into %e : tensor<7x6x5xf32> -> tensor<6x2x4x3x2xf32>
  %got = tensor.extract %p[%c3, %c1, %c2, %c1, %c1] : tensor<6x2x4x3x2xf32>
  %wanted = tensor.extract %x[%c5, %c3, %c4] : tensor<7x6x5xf32>
  %is_moved = arith.cmpf oeq, %got, %wanted : f32
  cf.assert %is_moved, "moved"
  %edge = tensor.extract %p[%c0, %c0, %c3, %c0, %c1] : tensor<6x2x4x3x2xf32>
  %is_padding = arith.cmpf oeq, %edge, %nine : f32
  cf.assert %is_padding, "padding"
  return %p : tensor<6x2x4x3x2xf32>
}

// CHECK-LABEL: func @unpacked
func.func @unpacked(%p: tensor<6x2x4x3x2xf32>) -> tensor<7x6x5xf32> {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %e = tensor.empty() : tensor<7x6x5xf32>
  %x = linalg.unpack %p outer_dims_perm = [1, 2, 0] inner_dims_pos = [2, 0] inner_tiles = [3, 2] into %e : tensor<6x2x4x3x2xf32> -> tensor<7x6x5xf32>
  %wanted = tensor.extract %p[%c3, %c1, %c2, %c1, %c1] : tensor<6x2x4x3x2xf32>
  %got = tensor.extract %x[%c5, %c3, %c4] : tensor<7x6x5xf32>
  %is_moved = arith.cmpf oeq, %got, %wanted : f32
  cf.assert %is_moved, "moved"
  return %x : tensor<7x6x5xf32>
}

// CHECK-LABEL: func @there_and_back
func.func @there_and_back(%x: tensor<?x8xf32>) -> tensor<?x8xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0.0 : f32
  %n = tensor.dim %x, %c0 : tensor<?x8xf32>
  %tiles = arith.ceildivui %n, %c4 : index
  %e = tensor.empty(%tiles) : tensor<?x8x4xf32>
  %p = linalg.pack %x padding_value(%zero : f32) inner_dims_pos = [0] inner_tiles = [4] into %e : tensor<?x8xf32> -> tensor<?x8x4xf32>
  %q = math.absf %p : tensor<?x8x4xf32>
  %f = tensor.empty(%n) : tensor<?x8xf32>
  %y = linalg.unpack %q inner_dims_pos = [0] inner_tiles = [4] into %f : tensor<?x8x4xf32> -> tensor<?x8xf32>
  %last = arith.subi %n, %c1 : index
  %old = tensor.extract %x[%last, %c1] : tensor<?x8xf32>
  %wanted = math.absf %old : f32
  %got = tensor.extract %y[%last, %c1] : tensor<?x8xf32>
  %is_back = arith.cmpf oeq, %got, %wanted : f32
  cf.assert %is_back, "back"
  return %y : tensor<?x8xf32>
}

// A pack that only a linalg op reads needs no buffer.
// CHECK-LABEL: func @folded
// CHECK:       memref.alloc
// CHECK-NOT:   memref.alloc
func.func @folded(%x: tensor<64x64xf32>) -> tensor<4x4x16x16xf32> {
  %e = tensor.empty() : tensor<4x4x16x16xf32>
  %p = linalg.pack %x inner_dims_pos = [0, 1] inner_tiles = [16, 16] into %e : tensor<64x64xf32> -> tensor<4x4x16x16xf32>
  %y = math.exp %p : tensor<4x4x16x16xf32>
  return %y : tensor<4x4x16x16xf32>
}
