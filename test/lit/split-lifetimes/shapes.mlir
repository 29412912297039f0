// RUN: memopt-opt %s --memopt-split-lifetimes | FileCheck %s
// RUN: memopt-check %s --memopt-split-lifetimes --size=4

!v = memref<4xf32>
!d = memref<?xf32>

memref.global "private" constant @square : memref<2xindex> = dense<2>

// CHECK-LABEL: @reshape_becomes_a_view
// CHECK-NOT:   memref.reshape
// CHECK:       memref.expand_shape
// CHECK-NOT:   memref.reshape
func.func @reshape_becomes_a_view(%a: !v, %b: memref<2x2xf32>) {
  %square = memref.get_global @square : memref<2xindex>
  %0 = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  %1 = memref.reshape %0(%square) : (!v, memref<2xindex>) -> memref<2x2xf32>
  linalg.negf ins(%1 : memref<2x2xf32>) outs(%b : memref<2x2xf32>)
  return
}

// CHECK-LABEL: @reshape_with_unknown_sizes
// CHECK:       memref.reshape
func.func @reshape_with_unknown_sizes(%a: !v) {
  %square = memref.get_global @square : memref<2xindex>
  %0 = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  %unused = memref.reshape %0(%square) : (!v, memref<2xindex>) -> memref<?x?xf32>
  linalg.negf ins(%0 : !v) outs(%a : !v)
  return
}

// CHECK-LABEL: @size_of_either_buffer
// CHECK:       arith.select
// CHECK:       memref.dim
func.func @size_of_either_buffer(%which: i1, %n: index) -> index {
  %c0 = arith.constant 0 : index
  %0 = memref.alloc(%n) : !d
  %1 = memref.alloc(%c0) : !d
  %either = arith.select %which, %0, %1 : !d
  %size = memref.dim %either, %c0 : !d
  return %size : index
}

// Its window is not that of the root, which has bytes for elements.
// CHECK-LABEL: @reshape_of_another_type
// CHECK:       memref.reshape
func.func @reshape_of_another_type(%a: !v, %b: memref<2x2xf32>) {
  %c0 = arith.constant 0 : index
  %square = memref.get_global @square : memref<2xindex>
  %bytes = memref.alloc() : memref<16xi8>
  %0 = memref.view %bytes[%c0][] : memref<16xi8> to !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  %1 = memref.reshape %0(%square) : (!v, memref<2xindex>) -> memref<2x2xf32>
  linalg.negf ins(%1 : memref<2x2xf32>) outs(%b : memref<2x2xf32>)
  return
}

// A buffer that gets other names keeps its views.
// CHECK-LABEL: @reshape_of_a_carried_buffer
// CHECK:       memref.reshape
func.func @reshape_of_a_carried_buffer(%a: !v, %b: memref<2x2xf32>) {
  %square = memref.get_global @square : memref<2xindex>
  %0 = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  %1 = memref.reshape %0(%square) : (!v, memref<2xindex>) -> memref<2x2xf32>
  %last = affine.for %i = 0 to 2 iter_args(%carried = %0) -> !v {
    affine.yield %carried : !v
  }
  linalg.negf ins(%1 : memref<2x2xf32>) outs(%b : memref<2x2xf32>)
  return
}
