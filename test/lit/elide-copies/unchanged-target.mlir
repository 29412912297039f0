// The readers of a copy read its source instead.
// RUN: memopt-opt %s --memopt-elide-copies | FileCheck %s --implicit-check-not=.copy
// RUN: memopt-check %s --memopt-elide-copies

!v = memref<4xf32>
!m = memref<4x4xf32>
!d = memref<?xf32>
!column = memref<4xf32, strided<[4], offset: 1>>

memref.global "private" constant @weights : !v = dense<[1.0, 2.0, 3.0, 4.0]>
memref.global "private" constant @square : memref<2xindex> = dense<2>

func.func private @first(%a: !v) -> f32 {
  %x = affine.load %a[0] : !v
  return %x : f32
}

func.func private @same(%a: !v) -> !v {
  return %a : !v
}

// CHECK-LABEL: @only_read
// CHECK-NEXT: call @first
func.func @only_read(%a: !v) -> f32 {
  %0 = memref.alloc() : !v
  memref.copy %a, %0 : !v to !v
  %x = call @first(%0) : (!v) -> f32
  memref.dealloc %0 : !v
  return %x : f32
}

// CHECK-LABEL: @target_changes
// CHECK: memref.copy
func.func @target_changes(%a: !v) -> f32 {
  %0 = memref.alloc() : !v
  memref.copy %a, %0 : !v to !v
  %x = affine.load %0[1] : !v
  affine.store %x, %0[0] : !v
  %y = affine.load %0[2] : !v
  return %y : f32
}

// CHECK-LABEL: @target_is_replaced
func.func @target_is_replaced(%a: !v) -> !v {
  %0 = memref.alloc() : !v
  memref.copy %a, %0 : !v to !v
  linalg.exp ins(%0 : !v) outs(%0 : !v)
  return %0 : !v
}

// CHECK-LABEL: @target_is_replaced_on_one_path
// CHECK: memref.copy
func.func @target_is_replaced_on_one_path(%a: !v, %i: index) -> !v {
  %0 = memref.alloc() : !v
  memref.copy %a, %0 : !v to !v
  affine.if affine_set<()[i] : (i == 0)>()[%i] {
    linalg.exp ins(%0 : !v) outs(%0 : !v)
  }
  return %0 : !v
}

// CHECK-LABEL: @target_is_replaced_as_it_is_gathered_from
// CHECK: memref.copy
func.func @target_is_replaced_as_it_is_gathered_from(%a: !v) -> !v {
  %0 = memref.alloc() : !v
  memref.copy %a, %0 : !v to !v
  linalg.map ins(%0 : !v) outs(%0 : !v) (%x: f32, %_: f32) {
    %last = affine.load %0[3] : !v
    linalg.yield %last : f32
  }
  return %0 : !v
}

// CHECK-LABEL: @target_is_replaced_out_of_step
// CHECK: memref.copy
func.func @target_is_replaced_out_of_step(%a: !m) -> !m {
  %0 = memref.alloc() : !m
  memref.copy %a, %0 : !m to !m
  linalg.transpose ins(%0 : !m) outs(%0 : !m) permutation = [1, 0]
  return %0 : !m
}

// CHECK-LABEL: @source_changes_through_another_argument
// CHECK: memref.copy
func.func @source_changes_through_another_argument(%a: !v, %maybe_a: !v) {
  %0 = memref.alloc() : !v
  memref.copy %a, %0 : !v to !v
  linalg.exp ins(%0 : !v) outs(%maybe_a : !v)
  return
}

// CHECK-LABEL: @source_has_no_alias
// CHECK-NOT: alignment
func.func @source_has_no_alias(%a: !v {llvm.noalias}, %out: !v) {
  %0 = memref.alloc() {alignment = 64} : !v
  memref.copy %a, %0 : !v to !v
  linalg.exp ins(%0 : !v) outs(%out : !v)
  return
}

// CHECK-LABEL: @source_is_constant
func.func @source_is_constant(%out: !v) {
  %weights = memref.get_global @weights : !v
  %0 = memref.alloc() : !v
  linalg.copy ins(%weights : !v) outs(%0 : !v)
  linalg.exp ins(%0 : !v) outs(%out : !v)
  return
}

// CHECK-LABEL: @source_changes_later_in_the_loop
// CHECK: memref.copy
func.func @source_changes_later_in_the_loop(%a: !v {llvm.noalias}, %out: !v) {
  %0 = memref.alloc() : !v
  memref.copy %a, %0 : !v to !v
  affine.for %i = 0 to 2 {
    linalg.exp ins(%0 : !v) outs(%out : !v)
    linalg.negf ins(%a : !v) outs(%a : !v)
  }
  return
}

// CHECK-LABEL: @copied_on_one_path
// CHECK: memref.copy
func.func @copied_on_one_path(%a: !v, %x: f32, %i: index) -> f32 {
  %0 = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%0 : !v)
  affine.if affine_set<()[i] : (i == 0)>()[%i] {
    memref.copy %a, %0 : !v to !v
  }
  %y = affine.load %0[1] : !v
  return %y : f32
}

// CHECK-LABEL: @target_is_returned
// CHECK: memref.copy
func.func @target_is_returned(%a: !v) -> !v {
  %0 = memref.alloc() : !v
  memref.copy %a, %0 : !v to !v
  return %0 : !v
}

// CHECK-LABEL: @target_is_freed_under_another_name
// CHECK: memref.copy
func.func @target_is_freed_under_another_name(%a: !v) {
  %0 = memref.alloc() : !v
  memref.copy %a, %0 : !v to !v
  %1 = call @same(%0) : (!v) -> !v
  memref.dealloc %1 : !v
  return
}

// CHECK-LABEL: @reshape_names_later_contents_too
// CHECK: %[[OWN:.*]] = memref.alloc
// CHECK: memref.expand_shape %[[OWN]]
func.func @reshape_names_later_contents_too(%a: !v) -> f32 {
  %square = memref.get_global @square : memref<2xindex>
  %0 = memref.alloc() : !v
  memref.copy %a, %0 : !v to !v
  %1 = memref.reshape %0(%square) : (!v, memref<2xindex>) -> memref<2x2xf32>
  %x = affine.load %1[0, 1] : memref<2x2xf32>
  linalg.fill ins(%x : f32) outs(%1 : memref<2x2xf32>)
  %y = affine.load %1[1, 0] : memref<2x2xf32>
  return %y : f32
}

// A strided memref.copy would need a run-time library.
// CHECK-LABEL: @strided_source
// CHECK: linalg.copy
func.func @strided_source(%a: !m {llvm.noalias}, %out: !v) {
  %column = memref.subview %a[0, 1] [4, 1] [1, 1] : !m to !column
  %0 = memref.alloc() : !v
  memref.copy %column, %0 : !column to !v
  memref.copy %0, %out : !v to !v
  return
}

// CHECK-LABEL: @reader_needs_the_layout
// CHECK: memref.copy
func.func @reader_needs_the_layout(%a: !m) -> f32 {
  %column = memref.subview %a[0, 1] [4, 1] [1, 1] : !m to !column
  %0 = memref.alloc() : !v
  memref.copy %column, %0 : !column to !v
  %x = call @first(%0) : (!v) -> f32
  return %x : f32
}

// CHECK-LABEL: @reader_needs_the_alignment
// CHECK: memref.copy
func.func @reader_needs_the_alignment(%a: !v) -> f32 {
  %c0 = arith.constant 0 : index
  %0 = memref.alloc() {alignment = 64} : !v
  memref.copy %a, %0 : !v to !v
  %x = memref.load %0[%c0] {alignment = 64} : !v
  return %x : f32
}

// CHECK-LABEL: @source_takes_on_the_alignment
// CHECK: memref.alloc() {alignment = 64
func.func @source_takes_on_the_alignment(%a: !v) -> f32 {
  %0 = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  %1 = memref.alloc() {alignment = 64} : !v
  memref.copy %0, %1 : !v to !v
  %x = call @first(%1) : (!v) -> f32
  %y = affine.load %0[1] : !v
  return %x : f32
}

// CHECK-LABEL: @size_stays_an_affine_symbol
func.func @size_stays_an_affine_symbol(%a: memref<?x?xf32> {llvm.noalias}, %out: !d) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : memref<?x?xf32>
  %column = memref.subview %a[0, 1] [%n, 1] [1, 1] : memref<?x?xf32> to memref<?xf32, strided<[?], offset: 1>>
  %0 = memref.alloc(%n) : !d
  memref.copy %column, %0 : memref<?xf32, strided<[?], offset: 1>> to !d
  affine.for %i = 0 to 2 {
    %size = memref.dim %0, %c0 : !d
    affine.for %j = 0 to %size {
      %x = affine.load %0[%j] : !d
      affine.store %x, %out[%j] : !d
    }
  }
  return
}

// CHECK-LABEL: @tiled_reader_behind_a_cast
// CHECK: memref.subview {{.*}} [13, 2] [1, 1]
!tile = memref<13x2xf32, strided<[4, 1], offset: ?>>
func.func @tiled_reader_behind_a_cast(%a: memref<?x4xf32> {llvm.noalias}, %out: memref<13x4xf32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : memref<?x4xf32>
  %0 = memref.alloc(%n) : memref<?x4xf32>
  memref.copy %a, %0 : memref<?x4xf32> to memref<?x4xf32>
  %static = memref.cast %0 : memref<?x4xf32> to memref<13x4xf32>
  scf.forall (%j) = (0) to (4) step (2) {
    %from = memref.subview %static[0, %j] [13, 2] [1, 1] : memref<13x4xf32> to !tile
    %to = memref.subview %out[0, %j] [13, 2] [1, 1] : memref<13x4xf32> to !tile
    linalg.exp ins(%from : !tile) outs(%to : !tile)
  }
  return
}

// CHECK-LABEL: @reader_goes_backward
// CHECK: memref.copy
func.func @reader_goes_backward(%a: !m {llvm.noalias}, %out: !v) {
  %column = memref.subview %a[0, 1] [4, 1] [1, 1] : !m to !column
  %0 = memref.alloc() : !v
  memref.copy %column, %0 : !column to !v
  linalg.generic {indexing_maps = [affine_map<(i) -> (3 - i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%0 : !v) outs(%out : !v) {
  ^bb0(%x: f32, %_: f32):
    linalg.yield %x : f32
  }
  return
}

// CHECK-LABEL: @target_is_replaced_last
func.func @target_is_replaced_last(%a: !v) -> f32 {
  %0 = memref.alloc() : !v
  memref.copy %a, %0 : !v to !v
  %x = affine.load %0[1] : !v
  linalg.fill ins(%x : f32) outs(%0 : !v)
  return %x : f32
}

// `malloc` aligns to 16 bytes without being asked; an argument need not be aligned so.
// CHECK-LABEL: @reader_needs_the_alignment_of_malloc
// CHECK: memref.copy
func.func @reader_needs_the_alignment_of_malloc(%a: !v) -> f32 {
  %c0 = arith.constant 0 : index
  %0 = memref.alloc() : !v
  memref.copy %a, %0 : !v to !v
  %x = memref.load %0[%c0] {alignment = 16} : !v
  return %x : f32
}
