// RUN: memopt-opt %s --memopt-fold-views | FileCheck %s --implicit-check-not=.copy
// RUN: memopt-check %s --memopt-fold-views

!v = memref<4xf32>
!m = memref<4x4xf32>
!long = memref<8xf32>
!low = memref<4xf32, strided<[1]>>
!middle = memref<4xf32, strided<[1], offset: 2>>
!high = memref<4xf32, strided<[1], offset: 4>>

// CHECK-LABEL: @concat
// CHECK: memref.alloc() : memref<8xf32>
// CHECK-NOT: memref.alloc
func.func @concat(%a: !v) -> !long {
  %0 = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  %1 = memref.alloc() : !v
  linalg.negf ins(%0 : !v) outs(%1 : !v)
  %both = memref.alloc() : !long
  %low = memref.subview %both[0] [4] [1] : !long to !low
  memref.copy %0, %low : !v to !low
  %high = memref.subview %both[4] [4] [1] : !long to !high
  memref.copy %1, %high : !v to !high
  return %both : !long
}

// CHECK-LABEL: @overlapping_inserts
// CHECK: .copy
func.func @overlapping_inserts(%x: f32, %y: f32, %out: !long) {
  %0 = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%0 : !v)
  %low = memref.subview %out[0] [4] [1] : !long to !low
  linalg.fill ins(%y : f32) outs(%low : !low)
  %middle = memref.subview %out[2] [4] [1] : !long to !middle
  memref.copy %0, %middle : !v to !middle
  return
}

// CHECK-LABEL: @vector_that_reaches_past_its_view
// CHECK: .copy
func.func @vector_that_reaches_past_its_view(%x: f32, %out: !long) {
  %c0 = arith.constant 0 : index
  %ones = arith.constant dense<1.0> : vector<8xf32>
  %0 = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%0 : !v)
  %low = memref.subview %out[0] [4] [1] : !long to !low
  vector.store %ones, %low[%c0] : !low, vector<8xf32>
  %high = memref.subview %out[4] [4] [1] : !long to !high
  memref.copy %0, %high : !v to !high
  return
}

// CHECK-LABEL: @pad
// CHECK: linalg.fill
// CHECK: linalg.exp {{.*}} strided<[1], offset: 2>
func.func @pad(%a: !v, %x: f32) -> !long {
  %0 = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  %padded = memref.alloc() : !long
  linalg.fill ins(%x : f32) outs(%padded : !long)
  %middle = memref.subview %padded[2] [4] [1] : !long to !middle
  memref.copy %0, %middle : !v to !middle
  return %padded : !long
}

// CHECK-LABEL: @padding_value_comes_later
// CHECK: .copy
func.func @padding_value_comes_later(%a: !v) -> !long {
  %0 = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  %x = affine.load %0[0] : !v
  %padded = memref.alloc() : !long
  linalg.fill ins(%x : f32) outs(%padded : !long)
  %middle = memref.subview %padded[2] [4] [1] : !long to !middle
  memref.copy %0, %middle : !v to !middle
  return %padded : !long
}

// CHECK-LABEL: @padded_on_one_path
// CHECK: .copy
func.func @padded_on_one_path(%x: f32, %y: f32, %i: index, %out: !long) {
  %0 = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%0 : !v)
  affine.if affine_set<()[i] : (i == 0)>()[%i] {
    linalg.fill ins(%y : f32) outs(%out : !long)
  }
  %middle = memref.subview %out[2] [4] [1] : !long to !middle
  memref.copy %0, %middle : !v to !middle
  return
}

// CHECK-LABEL: @read_before_it_is_padded
// CHECK: .copy
func.func @read_before_it_is_padded(%x: f32, %y: f32, %out: !long) {
  %0 = memref.alloc() : !v
  %high = memref.subview %out[4] [4] [1] : !long to !high
  linalg.exp ins(%high : !high) outs(%0 : !v)
  linalg.fill ins(%y : f32) outs(%out : !long)
  %low = memref.subview %out[0] [4] [1] : !long to !low
  memref.copy %0, %low : !v to !low
  return
}

// CHECK-LABEL: @offset_is_known_in_time
func.func @offset_is_known_in_time(%x: f32, %i: index, %out: memref<32xf32>) {
  %0 = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%0 : !v)
  %part = memref.subview %out[%i] [4] [1] : memref<32xf32> to memref<4xf32, strided<[1], offset: ?>>
  memref.copy %0, %part : !v to memref<4xf32, strided<[1], offset: ?>>
  return
}

// CHECK-LABEL: @offset_comes_later
// CHECK: .copy
func.func @offset_comes_later(%x: f32, %i: index, %j: index, %out: memref<32xf32>) {
  %0 = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%0 : !v)
  %offset = arith.remui %i, %j : index
  %part = memref.subview %out[%offset] [4] [1] : memref<32xf32> to memref<4xf32, strided<[1], offset: ?>>
  memref.copy %0, %part : !v to memref<4xf32, strided<[1], offset: ?>>
  return
}

// CHECK-LABEL: @transposed_result
// CHECK: memref.transpose
// CHECK-NOT: linalg.transpose
func.func @transposed_result(%a: !m) -> !m {
  %0 = memref.alloc() : !m
  linalg.exp ins(%a : !m) outs(%0 : !m)
  %1 = memref.alloc() : !m
  linalg.transpose ins(%0 : !m) outs(%1 : !m) permutation = [1, 0]
  return %1 : !m
}

// CHECK-LABEL: @broadcast_result
// CHECK: linalg.broadcast
func.func @broadcast_result(%x: f32, %out: !m) {
  %0 = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%0 : !v)
  linalg.broadcast ins(%0 : !v) outs(%out : !m) dimensions = [0]
  return
}

// CHECK-LABEL: @empty_part_at_the_end
func.func @empty_part_at_the_end(%x: f32, %out: !v) {
  %c4 = arith.constant 4 : index
  %0 = memref.alloc() : memref<0xf32>
  linalg.fill ins(%x : f32) outs(%0 : memref<0xf32>)
  %end = memref.subview %out[%c4] [0] [1] : !v to memref<0xf32, strided<[1], offset: ?>>
  memref.copy %0, %end : memref<0xf32> to memref<0xf32, strided<[1], offset: ?>>
  return
}

// CHECK-LABEL: @assertion_guards_the_size
// CHECK: .copy
func.func @assertion_guards_the_size(%x: f32, %fits: i1, %out: memref<?xf32>) {
  %0 = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%0 : !v)
  cf.assert %fits, "it fits"
  %low = memref.subview %out[0] [4] [1] : memref<?xf32> to !low
  memref.copy %0, %low : !v to !low
  return
}

// CHECK-LABEL: @assertion_guards_the_offset
// CHECK: .copy
func.func @assertion_guards_the_offset(%x: f32, %i: index, %fits: i1, %out: memref<32xf32>) {
  %0 = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%0 : !v)
  cf.assert %fits, "it fits"
  %part = memref.subview %out[%i] [4] [1] : memref<32xf32> to memref<4xf32, strided<[1], offset: ?>>
  memref.copy %0, %part : !v to memref<4xf32, strided<[1], offset: ?>>
  return
}

// CHECK-LABEL: @assertion_about_something_else
func.func @assertion_about_something_else(%x: f32, %n: index, %holds: i1, %out: !v) -> memref<?xf32> {
  %0 = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%0 : !v)
  %1 = memref.alloc(%n) : memref<?xf32>
  linalg.fill ins(%x : f32) outs(%1 : memref<?xf32>)
  cf.assert %holds, "it holds"
  memref.copy %0, %out : !v to !v
  %2 = memref.alloc(%n) : memref<?xf32>
  memref.copy %1, %2 : memref<?xf32> to memref<?xf32>
  return %2 : memref<?xf32>
}
