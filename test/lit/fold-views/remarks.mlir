// RUN: memopt-opt %s --memopt-fold-views=remarks=true --verify-diagnostics -o /dev/null

!m = memref<4x4xf32>

func.func @folded(%a: !m) -> f32 {
  %0 = memref.alloc() : !m
  // expected-remark @below {{memopt-fold-views: read memref<4x4xf32> (64 B) at its source}}
  linalg.transpose ins(%a : !m) outs(%0 : !m) permutation = [1, 0]
  %x = affine.load %0[0, 1] : !m
  return %x : f32
}

func.func @flattened(%a: !m) -> f32 {
  // expected-remark @below {{kept memref<4x4xf32> (64 B): a view of it would no longer be strided}}
  %0 = memref.alloc() : !m
  linalg.transpose ins(%a : !m) outs(%0 : !m) permutation = [1, 0]
  %flat = memref.collapse_shape %0 [[0, 1]] : !m into memref<16xf32>
  %x = affine.load %flat[1] : memref<16xf32>
  return %x : f32
}

func.func @cast_into_a_result(%x: f16) -> !m {
  // expected-remark @below {{it changes the type}}
  %0 = memref.alloc() : memref<4x4xf16>
  linalg.fill ins(%x : f16) outs(%0 : memref<4x4xf16>)
  // expected-remark @below {{it is returned}}
  %1 = memref.alloc() : !m
  linalg.map { arith.extf } ins(%0 : memref<4x4xf16>) outs(%1 : !m)
  return %1 : !m
}

func.func @target_would_be_held_across_the_peak(%x: f32) -> memref<8xf32> {
  // expected-remark @below {{the other buffer is larger and would have to live longer}}
  %0 = memref.alloc() : memref<4xf32>
  linalg.fill ins(%x : f32) outs(%0 : memref<4xf32>)
  %large = memref.alloc() : !m
  linalg.fill ins(%x : f32) outs(%large : !m)
  // expected-remark @below {{the move does not set all of it on every path}}
  %1 = memref.alloc() : memref<8xf32>
  %half = memref.subview %1[0] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1]>>
  memref.copy %0, %half : memref<4xf32> to memref<4xf32, strided<[1]>>
  return %1 : memref<8xf32>
}

func.func @cast_beside_another_input(%a: memref<4x4xf16>, %b: !m) -> f32 {
  %0 = memref.alloc() : !m
  linalg.map ins(%a, %b : memref<4x4xf16>, !m) outs(%0 : !m) (%x: f16, %unused: f32, %_: f32) {
    %y = arith.extf %x : f16 to f32
    linalg.yield %y : f32
  }
  %x = affine.load %0[0, 1] : !m
  return %x : f32
}
