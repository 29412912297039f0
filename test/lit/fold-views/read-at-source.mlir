// RUN: memopt-opt %s --memopt-fold-views | FileCheck %s --implicit-check-not=memref.alloc
// RUN: memopt-check %s --memopt-fold-views

!v = memref<4xf32>
!m = memref<4x4xf32>
!d = memref<?x?xf32>
!h = memref<4x4xf16>
!bytes = memref<4x4xi8>
#id = affine_map<(i, j) -> (i, j)>

// CHECK-LABEL: @transpose
// CHECK: memref.transpose
// CHECK-NEXT: linalg.matmul
func.func @transpose(%a: !m {llvm.noalias}, %out: !m) {
  %0 = memref.alloc() : !m
  linalg.transpose ins(%a : !m) outs(%0 : !m) permutation = [1, 0]
  linalg.matmul ins(%a, %0 : !m, !m) outs(%out : !m)
  return
}

// CHECK-LABEL: @transposes_cancel
// CHECK: linalg.exp ins(%arg0 :
func.func @transposes_cancel(%a: !d {llvm.noalias}, %out: !d) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %a, %c0 : !d
  %columns = memref.dim %a, %c1 : !d
  %0 = memref.alloc(%columns, %rows) : !d
  linalg.transpose ins(%a : !d) outs(%0 : !d) permutation = [1, 0]
  %1 = memref.alloc(%rows, %columns) : !d
  linalg.transpose ins(%0 : !d) outs(%1 : !d) permutation = [1, 0]
  linalg.exp ins(%1 : !d) outs(%out : !d)
  return
}

// CHECK-LABEL: @flattened_transpose
// CHECK: memref.alloc
func.func @flattened_transpose(%a: !m {llvm.noalias}, %out: memref<16xf32>) {
  %0 = memref.alloc() : !m
  linalg.transpose ins(%a : !m) outs(%0 : !m) permutation = [1, 0]
  %flat = memref.collapse_shape %0 [[0, 1]] : !m into memref<16xf32>
  linalg.exp ins(%flat : memref<16xf32>) outs(%out : memref<16xf32>)
  return
}

// CHECK-LABEL: @broadcast
// CHECK: strides: [0, 1]
// CHECK-NEXT: linalg.add
func.func @broadcast(%bias: !v {llvm.noalias}, %out: !m) {
  %0 = memref.alloc() : !m
  linalg.broadcast ins(%bias : !v) outs(%0 : !m) dimensions = [0]
  linalg.add ins(%0, %out : !m, !m) outs(%out : !m)
  return
}

// CHECK-LABEL: @broadcast_that_accumulates
// CHECK: memref.alloc
func.func @broadcast_that_accumulates(%bias: !v, %a: !m) -> !m {
  %0 = memref.alloc() : !m
  linalg.broadcast ins(%bias : !v) outs(%0 : !m) dimensions = [0]
  linalg.matmul ins(%a, %a : !m, !m) outs(%0 : !m)
  return %0 : !m
}

// CHECK-LABEL: @move_into_a_part
// CHECK: memref.alloc
func.func @move_into_a_part(%a: !v, %x: f32) -> f32 {
  %0 = memref.alloc() : memref<8xf32>
  linalg.fill ins(%x : f32) outs(%0 : memref<8xf32>)
  %half = memref.subview %0[0] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1]>>
  memref.copy %a, %half : !v to memref<4xf32, strided<[1]>>
  %y = affine.load %0[7] : memref<8xf32>
  return %y : f32
}

// CHECK-LABEL: @cast_into_a_generic
// CHECK-NEXT: linalg.generic {{.*}} ins(%{{.*}} : memref<4x4xf16>)
// CHECK: arith.extf
// CHECK-NEXT: math.exp
func.func @cast_into_a_generic(%a: !h {llvm.noalias}, %out: !m) {
  %0 = memref.alloc() : !m
  linalg.map { arith.extf } ins(%a : !h) outs(%0 : !m)
  linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel", "parallel"]} ins(%0 : !m) outs(%out : !m) {
  ^bb0(%x: f32, %_: f32):
    %y = math.exp %x : f32
    linalg.yield %y : f32
  }
  return
}

// CHECK-LABEL: @cast_that_would_be_repeated
// CHECK: memref.alloc
func.func @cast_that_would_be_repeated(%a: memref<4xf16> {llvm.noalias}, %out: !m) {
  %0 = memref.alloc() : !v
  linalg.map { arith.extf } ins(%a : memref<4xf16>) outs(%0 : !v)
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, #id], iterator_types = ["parallel", "parallel"]}
      ins(%0 : !v) outs(%out : !m) {
  ^bb0(%x: f32, %_: f32):
    %y = math.exp %x : f32
    linalg.yield %y : f32
  }
  return
}

// CHECK-LABEL: @cast_into_a_matmul
// CHECK-NEXT: linalg.matmul ins(%{{.*}} : memref<4x4xi8>, memref<4x4xf32>)
func.func @cast_into_a_matmul(%a: !bytes {llvm.noalias}, %b: !m, %out: !m) {
  %0 = memref.alloc() : !m
  linalg.map { arith.sitofp } ins(%a : !bytes) outs(%0 : !m)
  linalg.matmul ins(%0, %b : !m, !m) outs(%out : !m)
  return
}

// CHECK-LABEL: @unsigned_cast_before_a_matmul
// CHECK: memref.alloc
func.func @unsigned_cast_before_a_matmul(%a: !bytes {llvm.noalias}, %b: !m, %out: !m) {
  %0 = memref.alloc() : !m
  linalg.map { arith.uitofp } ins(%a : !bytes) outs(%0 : !m)
  linalg.matmul ins(%0, %b : !m, !m) outs(%out : !m)
  return
}

// CHECK-LABEL: @signed_cast_before_an_unsigned_matmul
// CHECK: memref.alloc
func.func @signed_cast_before_an_unsigned_matmul(%a: !bytes {llvm.noalias}, %b: !m, %out: !m) {
  %0 = memref.alloc() : !m
  linalg.map { arith.sitofp } ins(%a : !bytes) outs(%0 : !m)
  linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%0, %b : !m, !m) outs(%out : !m)
  return
}

// CHECK-LABEL: @cast_before_a_wider_matmul
// CHECK: memref.alloc
func.func @cast_before_a_wider_matmul(%a: memref<4x4xi32> {llvm.noalias}, %b: !m, %out: memref<4x4xf64>) {
  %0 = memref.alloc() : !m
  linalg.map { arith.sitofp } ins(%a : memref<4x4xi32>) outs(%0 : !m)
  linalg.matmul ins(%0, %b : !m, !m) outs(%out : memref<4x4xf64>)
  return
}

// CHECK-LABEL: @cast_before_other_readers
// CHECK-COUNT-2: memref.alloc
func.func @cast_before_other_readers(%a: !h {llvm.noalias}, %out: !m) -> f32 {
  %0 = memref.alloc() : !m
  linalg.map { arith.extf } ins(%a : !h) outs(%0 : !m)
  linalg.exp ins(%0 : !m) outs(%out : !m)
  %1 = memref.alloc() : !m
  linalg.map { arith.extf } ins(%a : !h) outs(%1 : !m)
  %x = affine.load %1[0, 0] : !m
  return %x : f32
}

// CHECK-LABEL: @not_just_a_widening_cast
// CHECK-COUNT-5: memref.alloc
func.func @not_just_a_widening_cast(%a: !h {llvm.noalias}, %wide: memref<4x4xi64> {llvm.noalias},
                                    %b: !m {llvm.noalias}, %half: f16, %x: f32, %out: !m) {
  %narrowed = memref.alloc() : !m
  linalg.map { arith.sitofp } ins(%wide : memref<4x4xi64>) outs(%narrowed : !m)
  %computed = memref.alloc() : !m
  linalg.map { math.exp } ins(%b : !m) outs(%computed : !m)
  %cast_and_more = memref.alloc() : !m
  linalg.map ins(%a : !h) outs(%cast_and_more : !m) (%in: f16, %_: f32) {
    %y = arith.extf %in : f16 to f32
    %z = arith.negf %y : f32
    linalg.yield %z : f32
  }
  %cast_is_dropped = memref.alloc() : !m
  linalg.map ins(%a : !h) outs(%cast_is_dropped : !m) (%in: f16, %_: f32) {
    %y = arith.extf %in : f16 to f32
    linalg.yield %x : f32
  }
  %cast_of_a_scalar = memref.alloc() : !m
  linalg.generic {indexing_maps = [affine_map<(i, j) -> ()>, #id], iterator_types = ["parallel", "parallel"]}
      ins(%half : f16) outs(%cast_of_a_scalar : !m) {
  ^bb0(%in: f16, %_: f32):
    %y = arith.extf %in : f16 to f32
    linalg.yield %y : f32
  }
  linalg.generic {indexing_maps = [#id, #id, #id, #id, #id, #id], iterator_types = ["parallel", "parallel"]}
      ins(%narrowed, %computed, %cast_and_more, %cast_is_dropped, %cast_of_a_scalar : !m, !m, !m, !m, !m) outs(%out : !m) {
  ^bb0(%0: f32, %1: f32, %2: f32, %3: f32, %4: f32, %_: f32):
    %5 = math.fma %0, %1, %2 : f32
    %6 = math.fma %3, %4, %5 : f32
    linalg.yield %6 : f32
  }
  return
}

// CHECK-LABEL: @not_just_a_move
// CHECK-COUNT-2: memref.alloc
func.func @not_just_a_move(%a: !m {llvm.noalias}, %b: !h {llvm.noalias}, %out: !m) {
  %negated = memref.alloc() : !m
  linalg.negf ins(%a : !m) outs(%negated : !m)
  %converted = memref.alloc() : !m
  linalg.copy ins(%b : !h) outs(%converted : !m)
  linalg.add ins(%negated, %converted : !m, !m) outs(%out : !m)
  return
}

// CHECK-LABEL: @cast_before_a_reader_that_goes_backward
// CHECK: memref.alloc
func.func @cast_before_a_reader_that_goes_backward(%a: !h {llvm.noalias}, %out: !m) {
  %0 = memref.alloc() : !m
  linalg.map { arith.extf } ins(%a : !h) outs(%0 : !m)
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, 3 - j)>, #id], iterator_types = ["parallel", "parallel"]}
      ins(%0 : !m) outs(%out : !m) {
  ^bb0(%x: f32, %_: f32):
    linalg.yield %x : f32
  }
  return
}
