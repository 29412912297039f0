// The region of a `vector.mask` holds one op, so a new view for it goes outside.

// RUN: memopt-opt %s --memopt-split-lifetimes | FileCheck %s
// RUN: memopt-check %s --memopt-split-lifetimes

!v = memref<8xf32>
!half = memref<4xf32, strided<[1], offset: 4>>

// CHECK-COUNT-2: memref.alloc
// CHECK:         memref.reinterpret_cast
// CHECK-NEXT:    vector.mask
func.func @masked_read_of_later_contents(%p: !v) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %mask = vector.constant_mask [3] : vector<4xi1>
  %a = memref.alloc() : !v
  linalg.exp ins(%p : !v) outs(%a : !v)
  linalg.add ins(%a, %p : !v, !v) outs(%p : !v)
  linalg.tanh ins(%p : !v) outs(%a : !v)
  %half = memref.subview %a[4] [4] [1] : !v to !half
  %lanes = vector.mask %mask {
    vector.transfer_read %half[%c0], %zero {in_bounds = [true]} : !half, vector<4xf32>
  } : vector<4xi1> -> vector<4xf32>
  vector.store %lanes, %p[%c0] : !v, vector<4xf32>
  return
}
