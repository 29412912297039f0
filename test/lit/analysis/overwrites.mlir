// A full overwrite makes the linalg.exp before it dead. Anything less must not.
// RUN: memopt-opt %s --memopt-split-lifetimes | FileCheck %s --implicit-check-not=linalg.exp

!v = memref<4xf32>
!m = memref<4x4xf32>
!tile = memref<2xf32, strided<[1], offset: ?>>

// CHECK-LABEL: @through_views
func.func @through_views(%a: !m, %x: f32) -> !m {
  %0 = memref.alloc() : !m
  linalg.exp ins(%a : !m) outs(%0 : !m)
  %1 = memref.transpose %0 (i, j) -> (j, i) : !m to memref<4x4xf32, strided<[1, 4]>>
  linalg.fill ins(%x : f32) outs(%1 : memref<4x4xf32, strided<[1, 4]>>)
  return %0 : !m
}

// CHECK-LABEL: @view_that_repeats_a_row
// CHECK: linalg.exp
func.func @view_that_repeats_a_row(%a: !m, %x: f32) -> !m {
  %0 = memref.alloc() : !m
  linalg.exp ins(%a : !m) outs(%0 : !m)
  %1 = memref.reinterpret_cast %0 to offset: [0], sizes: [4, 4], strides: [0, 1] : !m to memref<4x4xf32, strided<[0, 1]>>
  linalg.fill ins(%x : f32) outs(%1 : memref<4x4xf32, strided<[0, 1]>>)
  return %0 : !m
}

// CHECK-LABEL: @softmax
func.func @softmax(%a: !v) -> !v {
  %0 = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  linalg.softmax dimension(0) ins(%a : !v) outs(%0 : !v)
  return %0 : !v
}

// CHECK-LABEL: @reduction_that_may_be_empty
// CHECK: linalg.exp
func.func @reduction_that_may_be_empty(%a: !v, %b: memref<4x?xf32>) -> !v {
  %0 = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  linalg.reduce ins(%b : memref<4x?xf32>) outs(%0 : !v) dimensions = [1] (%x: f32, %_: f32) {
    linalg.yield %x : f32
  }
  return %0 : !v
}

// CHECK-LABEL: @map_that_is_not_linear
// CHECK: linalg.exp
func.func @map_that_is_not_linear(%a: !v) -> !v {
  %0 = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i mod 2)>], iterator_types = ["reduction"]}
      ins(%a : !v) outs(%0 : !v) {
  ^bb0(%x: f32, %_: f32):
    linalg.yield %x : f32
  }
  return %0 : !v
}

// CHECK-LABEL: @store_of_the_only_element
func.func @store_of_the_only_element(%a: memref<1xf32>, %x: f32) -> memref<1xf32> {
  %0 = memref.alloc() : memref<1xf32>
  linalg.exp ins(%a : memref<1xf32>) outs(%0 : memref<1xf32>)
  affine.store %x, %0[0] : memref<1xf32>
  return %0 : memref<1xf32>
}

// CHECK-LABEL: @whole_vector
func.func @whole_vector(%a: !v, %lanes: vector<4xf32>) -> !v {
  %c0 = arith.constant 0 : index
  %0 = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  vector.transfer_write %lanes, %0[%c0] : vector<4xf32>, !v
  return %0 : !v
}

// CHECK-LABEL: @less_than_a_whole_vector
// CHECK: linalg.exp
func.func @less_than_a_whole_vector(%a: !v, %x: f32, %lanes: vector<4xf32>, %short: vector<2xf32>,
                                    %scalable: vector<[4]xf32>, %mask: vector<4xi1>, %i: index) -> !v {
  %c0 = arith.constant 0 : index
  %0 = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  memref.store %x, %0[%c0] : !v
  vector.store %short, %0[%c0] : !v, vector<2xf32>
  vector.store %scalable, %0[%c0] : !v, vector<[4]xf32>
  vector.maskedstore %0[%c0], %mask, %lanes : !v, vector<4xi1>, vector<4xf32>
  vector.transfer_write %lanes, %0[%i] : vector<4xf32>, !v
  vector.transfer_write %lanes, %0[%c0], %mask : vector<4xf32>, !v
  vector.mask %mask { vector.transfer_write %lanes, %0[%c0] : vector<4xf32>, !v } : vector<4xi1>
  return %0 : !v
}

// CHECK-LABEL: @permuted_vector
// CHECK: linalg.exp
func.func @permuted_vector(%a: memref<2x4xf32>, %lanes: vector<2x4xf32>) -> memref<2x4xf32> {
  %c0 = arith.constant 0 : index
  %0 = memref.alloc() : memref<2x4xf32>
  linalg.exp ins(%a : memref<2x4xf32>) outs(%0 : memref<2x4xf32>)
  vector.transfer_write %lanes, %0[%c0, %c0] {permutation_map = affine_map<(i, j) -> (j, i)>} : vector<2x4xf32>, memref<2x4xf32>
  return %0 : memref<2x4xf32>
}

// CHECK-LABEL: @vector_that_is_packed_more_tightly
// CHECK: linalg.fill
func.func @vector_that_is_packed_more_tightly(%x: i24, %lanes: vector<8xi24>) -> memref<8xi24> {
  %c0 = arith.constant 0 : index
  %0 = memref.alloc() : memref<8xi24>
  linalg.fill ins(%x : i24) outs(%0 : memref<8xi24>)
  vector.store %lanes, %0[%c0] : memref<8xi24>, vector<8xi24>
  return %0 : memref<8xi24>
}

// A vector.mask cannot be left empty.
// CHECK-LABEL: @masked_write_that_nothing_reads
// CHECK: vector.transfer_write
func.func @masked_write_that_nothing_reads(%lanes: vector<4xf32>, %mask: vector<4xi1>, %i: index) {
  %0 = memref.alloc() : !v
  vector.mask %mask { vector.transfer_write %lanes, %0[%i] : vector<4xf32>, !v } : vector<4xi1>
  return
}

// CHECK-LABEL: @every_tile
func.func @every_tile(%a: !v, %x: f32) -> !v {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %0 = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  scf.for %i = %c0 to %c2 step %c1 {
    %at = arith.muli %i, %c2 : index
    %tile = memref.subview %0[%at] [2] [1] : !v to !tile
    linalg.fill ins(%x : f32) outs(%tile : !tile)
  }
  return %0 : !v
}

// CHECK-LABEL: @not_every_tile
// CHECK: linalg.exp
func.func @not_every_tile(%a: !v, %x: f32, %n: index) -> !v {
  %0 = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  scf.forall (%i) = (0) to (2) step (2) {
    %first_only = memref.subview %0[%i] [2] [1] : !v to !tile
    linalg.fill ins(%x : f32) outs(%first_only : !tile)
  }
  scf.forall (%i) = (1) to (5) step (2) {
    %shifted = memref.subview %0[%i] [2] [1] : !v to !tile
    linalg.fill ins(%x : f32) outs(%shifted : !tile)
  }
  scf.forall (%i) in (2) {
    %overlapping = memref.subview %0[%i] [2] [1] : !v to !tile
    linalg.fill ins(%x : f32) outs(%overlapping : !tile)
  }
  scf.forall (%i) = (0) to (4) step (2) {
    %repeating = memref.subview %0[%i] [2] [0] : !v to memref<2xf32, strided<[0], offset: ?>>
    linalg.fill ins(%x : f32) outs(%repeating : memref<2xf32, strided<[0], offset: ?>>)
  }
  scf.forall (%i) in (%n) {
    linalg.fill ins(%x : f32) outs(%0 : !v)
  }
  scf.forall (%i, %never) = (0, 0) to (4, 0) step (2, 1) {
    %tile = memref.subview %0[%i] [2] [1] : !v to !tile
    linalg.fill ins(%x : f32) outs(%tile : !tile)
  }
  scf.forall (%i) = (0) to (4) step (2) {
    %front = memref.subview %0[0] [2] [1] : !v to memref<2xf32, strided<[1]>>
    %tile = memref.subview %a[%i] [2] [1] : !v to !tile
    linalg.negf ins(%tile : !tile) outs(%front : memref<2xf32, strided<[1]>>)
  }
  return %0 : !v
}

// CHECK-LABEL: @tiles_of_a_diagonal
// CHECK: linalg.exp
func.func @tiles_of_a_diagonal(%a: !m, %x: f32) -> !m {
  %0 = memref.alloc() : !m
  linalg.exp ins(%a : !m) outs(%0 : !m)
  scf.forall (%i) = (0) to (4) step (2) {
    %tile = memref.subview %0[%i, %i] [2, 2] [1, 1] : !m to memref<2x2xf32, strided<[4, 1], offset: ?>>
    linalg.fill ins(%x : f32) outs(%tile : memref<2x2xf32, strided<[4, 1], offset: ?>>)
  }
  return %0 : !m
}
