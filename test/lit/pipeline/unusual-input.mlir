// Valid programs that frontends rarely write. Each must come out valid, with the same bits.

// RUN: memopt-opt %s --memopt-pipeline | FileCheck %s
// RUN: memopt-opt %s --memopt-pipeline=restructure=false | FileCheck %s --check-prefix=WHOLE
// RUN: memopt-check %s --memopt-pipeline
// RUN: memopt-check %s --memopt-split-lifetimes
// RUN: memopt-check %s --memopt-fold-views

!v = memref<8xf32>
!bits = memref<8xi1>
!far = memref<8xi1, strided<[1], offset: 8>>

// The vector is packed into one byte, which an element-wise copy would cut to one bit.
// CHECK-LABEL: @copy_of_packed_bits
// CHECK:       memref.copy
func.func @copy_of_packed_bits(%out: memref<8xi8>) {
  %c0 = arith.constant 0 : index
  %flags = arith.constant dense<[1, 0, 1, 1, 0, 1, 0, 1]> : vector<8xi1>
  %a = memref.alloc() : !bits
  %b = memref.alloc() : !bits
  %wide = memref.alloca() : memref<16xi1>
  %far = memref.subview %wide[8] [8] [1] : memref<16xi1> to !far
  vector.store %flags, %a[%c0] : !bits, vector<8xi1>
  memref.copy %a, %b : !bits to !bits
  memref.copy %b, %far : !bits to !far
  %read = vector.load %far[%c0] : !far, vector<8xi1>
  %bytes = arith.extui %read : vector<8xi1> to vector<8xi8>
  vector.store %bytes, %out[%c0] : memref<8xi8>, vector<8xi8>
  return
}

// CHECK-LABEL: @copy_to_an_unranked_memref
// CHECK:       memref.copy {{.*}} to memref<*xf32>
func.func @copy_to_an_unranked_memref(%x: !v, %y: !v) {
  %a = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%a : !v)
  linalg.negf ins(%a : !v) outs(%x : !v)
  linalg.tanh ins(%x : !v) outs(%a : !v)
  %unranked = memref.cast %y : !v to memref<*xf32>
  memref.copy %a, %unranked : !v to memref<*xf32>
  return
}

// A cast inside the loop would be no affine symbol.
// WHOLE-LABEL: @bound_from_an_integer
// WHOLE:       affine.for
// WHOLE-NOT:   index_cast
// WHOLE:       affine.for
// CHECK-LABEL: @bound_from_an_integer
func.func @bound_from_an_integer(%x: f32, %y: !v, %length: i64) {
  %c0 = arith.constant 0 : index
  %n = arith.index_cast %length : i64 to index
  %a = memref.alloc(%n) : memref<?xf32>
  linalg.fill ins(%x : f32) outs(%a : memref<?xf32>)
  affine.for %i = 0 to 8 {
    %size = memref.dim %a, %c0 : memref<?xf32>
    affine.for %j = 0 to %size {
      %element = affine.load %a[%j] : memref<?xf32>
      affine.store %element, %y[%i] : !v
    }
  }
  return
}

// CHECK-LABEL: @bound_along_a_changing_dimension
// CHECK:       linalg.transpose
func.func @bound_along_a_changing_dimension(%x: memref<4x8xf32>, %y: !v {llvm.noalias}) {
  %a = memref.alloc() : memref<8x4xf32>
  linalg.transpose ins(%x : memref<4x8xf32>) outs(%a : memref<8x4xf32>) permutation = [1, 0]
  affine.for %i = 0 to 2 {
    %size = memref.dim %a, %i : memref<8x4xf32>
    affine.for %j = 0 to %size {
      %element = affine.load %a[%j, %i] : memref<8x4xf32>
      affine.store %element, %y[%j] : !v
    }
  }
  return
}

// CHECK-LABEL: @branch_for_another_shape
// CHECK:       linalg.exp ins(%{{.*}} : memref<?xf32>)
// CHECK:       linalg.conv_1d ins(%{{.*}} : memref<?xf32>
func.func @branch_for_another_shape(%x: memref<4xf32>, %w: memref<2xf32>, %y: !v {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %a = memref.alloc() : memref<4xf32>
  memref.copy %x, %a : memref<4xf32> to memref<4xf32>
  %any = memref.cast %a : memref<4xf32> to memref<?xf32>
  %n = memref.dim %any, %c0 : memref<?xf32>
  %is_long = arith.cmpi sge, %n, %c8 : index
  scf.if %is_long {
    linalg.exp ins(%any : memref<?xf32>) outs(%y : !v)
    linalg.conv_1d ins(%any, %w : memref<?xf32>, memref<2xf32>) outs(%y : !v)
  }
  return
}

// CHECK-LABEL: @branch_for_a_shorter_shape
// CHECK:       linalg.exp ins(%{{.*}} : memref<?xf32>)
func.func @branch_for_a_shorter_shape(%x: !v, %y: memref<4xf32> {llvm.noalias}) {
  %never = arith.constant false
  %a = memref.alloc() : !v
  memref.copy %x, %a : !v to !v
  %any = memref.cast %a : !v to memref<?xf32>
  scf.if %never {
    linalg.exp ins(%any : memref<?xf32>) outs(%y : memref<4xf32>)
  }
  return
}

// CHECK-LABEL: @spaces_that_differ_in_type
// CHECK-COUNT-2: memref.alloc
func.func @spaces_that_differ_in_type(%x: !v) {
  %a = memref.alloc() : memref<8xf32, 1>
  %b = memref.alloc() : memref<8xf32, 1 : i32>
  linalg.exp ins(%x : !v) outs(%a : memref<8xf32, 1>)
  linalg.negf ins(%a : memref<8xf32, 1>) outs(%b : memref<8xf32, 1 : i32>)
  linalg.tanh ins(%b : memref<8xf32, 1 : i32>) outs(%x : !v)
  return
}

// CHECK-LABEL: @blocks_out_of_order
// CHECK-NOT:   memref.
func.func @blocks_out_of_order() {
  %a = memref.alloc() : !v
  cf.br ^first
^second:
  %again = memref.cast %loose : memref<?xf32> to !v
  return
^first:
  %loose = memref.cast %a : !v to memref<?xf32>
  cf.br ^second
}

// CHECK-LABEL: @shape_that_is_stored_itself
// CHECK:       memref.reshape
func.func @shape_that_is_stored_itself(%x: !v) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %box = memref.alloca() : memref<memref<1xindex>>
  %shape = memref.alloca() : memref<1xindex>
  memref.store %c8, %shape[%c0] : memref<1xindex>
  memref.store %shape, %box[] : memref<memref<1xindex>>
  %a = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%a : !v)
  %flat = memref.reshape %a(%shape) : (!v, memref<1xindex>) -> memref<?xf32>
  linalg.tanh ins(%flat : memref<?xf32>) outs(%x : !v)
  return
}

// CHECK-LABEL: @negative_size_in_a_dead_branch
func.func @negative_size_in_a_dead_branch(%x: !v, %s: f32) {
  %c0 = arith.constant 0 : index
  %negative = arith.constant -4 : index
  %never = arith.constant false
  scf.if %never {
    scf.forall (%i) in (4) {
      %a = memref.alloc(%negative) : memref<?xf32>
      memref.store %s, %a[%i] : memref<?xf32>
      %n = memref.dim %a, %c0 : memref<?xf32>
      %b = memref.alloc(%n) : memref<?xf32>
      memref.store %s, %b[%i] : memref<?xf32>
      %left = memref.load %a[%c0] : memref<?xf32>
      %right = memref.load %b[%c0] : memref<?xf32>
      %sum = arith.addf %left, %right : f32
      memref.store %sum, %x[%i] : !v
    }
  }
  return
}

// Outside the branch, the size could be anything.
// CHECK-LABEL: @branch_limits_a_size
// CHECK-NOT:   memref.alloc
// CHECK:       scf.if
// CHECK:       memref.alloc({{.*}}memopt.arena
func.func @branch_limits_a_size(%x: memref<f32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %is_small = arith.cmpi ult, %n, %c64 : index
  scf.if %is_small {
    %s = memref.load %x[] : memref<f32>
    %a = memref.alloc(%n, %n) : memref<?x?xf32>
    %b = memref.alloc(%n, %n) : memref<?x?xf32>
    linalg.fill ins(%s : f32) outs(%a : memref<?x?xf32>)
    linalg.fill ins(%s : f32) outs(%b : memref<?x?xf32>)
    linalg.matmul ins(%a, %a : memref<?x?xf32>, memref<?x?xf32>) outs(%b : memref<?x?xf32>)
    %first = memref.load %b[%c0, %c0] : memref<?x?xf32>
    memref.store %first, %x[] : memref<f32>
  }
  return
}

// CHECK-LABEL: @jump_limits_a_size
// CHECK-NOT:   memref.alloc
// CHECK:       cf.cond_br
// CHECK:       memref.alloc({{.*}}memopt.arena
func.func @jump_limits_a_size(%x: memref<f32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %is_small = arith.cmpi ult, %n, %c64 : index
  scf.execute_region {
    cf.cond_br %is_small, ^small, ^done
  ^small:
    %s = memref.load %x[] : memref<f32>
    %a = memref.alloc(%n, %n) : memref<?x?xf32>
    %b = memref.alloc(%n, %n) : memref<?x?xf32>
    linalg.fill ins(%s : f32) outs(%a : memref<?x?xf32>)
    linalg.fill ins(%s : f32) outs(%b : memref<?x?xf32>)
    linalg.matmul ins(%a, %a : memref<?x?xf32>, memref<?x?xf32>) outs(%b : memref<?x?xf32>)
    %first = memref.load %b[%c0, %c0] : memref<?x?xf32>
    memref.store %first, %x[] : memref<f32>
    cf.br ^done
  ^done:
    scf.yield
  }
  return
}

// CHECK-LABEL: @unused_view_of_a_loop_argument
// CHECK-NOT:   memref.cast
// CHECK:       return
func.func @unused_view_of_a_loop_argument(%x: !v) {
  %a = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%a : !v)
  %last = affine.for %i = 0 to 2 iter_args(%carried = %a) -> !v {
    %unused = memref.cast %carried : !v to memref<?xf32>
    linalg.add ins(%carried, %x : !v, !v) outs(%x : !v)
    affine.yield %carried : !v
  }
  return
}
