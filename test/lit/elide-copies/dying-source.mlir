// What builds the source of a copy builds it in the target instead.
// RUN: memopt-opt %s --memopt-elide-copies | FileCheck %s --implicit-check-not=.copy
// RUN: memopt-check %s --memopt-elide-copies

!v = memref<4xf32>
!m = memref<4x4xf32>
!d = memref<?xf32>

memref.global "private" @state : !v = dense<1.0>

func.func private @read_state() -> f32 {
  %state = memref.get_global @state : !v
  %x = affine.load %state[0] : !v
  return %x : f32
}

// CHECK-LABEL: @into_an_argument
// CHECK-NOT: memref.alloc
func.func @into_an_argument(%x: f32, %out: !v) {
  %0 = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%0 : !v)
  linalg.exp ins(%0 : !v) outs(%0 : !v)
  memref.copy %0, %out : !v to !v
  memref.dealloc %0 : !v
  return
}

// CHECK-LABEL: @source_is_read_later
// CHECK: memref.copy
func.func @source_is_read_later(%x: f32, %out: !v) -> !v {
  %0 = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%0 : !v)
  memref.copy %0, %out : !v to !v
  return %0 : !v
}

// CHECK-LABEL: @copy_in_a_loop
// CHECK: memref.copy
func.func @copy_in_a_loop(%x: f32, %out: !v) {
  %0 = memref.alloc() : !v
  affine.for %i = 0 to 2 {
    affine.if affine_set<(i) : (i == 0)>(%i) {
      linalg.fill ins(%x : f32) outs(%0 : !v)
    }
    memref.copy %0, %out : !v to !v
    linalg.exp ins(%out : !v) outs(%out : !v)
  }
  return
}

// CHECK-LABEL: @into_a_later_allocation
// CHECK: memref.alloc
// CHECK-NOT: memref.alloc
func.func @into_a_later_allocation(%x: f32, %n: index) -> !d {
  %0 = memref.alloc(%n) : !d
  linalg.fill ins(%x : f32) outs(%0 : !d)
  %1 = memref.alloc(%n) : !d
  memref.copy %0, %1 : !d to !d
  return %1 : !d
}

// CHECK-LABEL: @into_a_later_stack_buffer
// CHECK: memref.copy
func.func @into_a_later_stack_buffer(%x: f32) -> f32 {
  %0 = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%0 : !v)
  %1 = memref.alloca() : !v
  memref.copy %0, %1 : !v to !v
  %y = affine.load %1[0] : !v
  return %y : f32
}

// CHECK-LABEL: @size_of_the_target_comes_later
// CHECK: memref.copy
func.func @size_of_the_target_comes_later(%x: f32, %n: index) -> !d {
  %0 = memref.alloc(%n) : !d
  linalg.fill ins(%x : f32) outs(%0 : !d)
  %c0 = arith.constant 0 : index
  %same = arith.addi %n, %c0 : index
  %1 = memref.alloc(%same) : !d
  memref.copy %0, %1 : !d to !d
  return %1 : !d
}

// CHECK-LABEL: @target_is_read_in_step
func.func @target_is_read_in_step(%a: !v) {
  %0 = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  memref.copy %0, %a : !v to !v
  return
}

// CHECK-LABEL: @target_is_read_out_of_step
// CHECK: memref.copy
func.func @target_is_read_out_of_step(%a: !m) {
  %0 = memref.alloc() : !m
  linalg.transpose ins(%a : !m) outs(%0 : !m) permutation = [1, 0]
  memref.copy %0, %a : !m to !m
  return
}

// CHECK-LABEL: @target_is_read_by_a_second_op
// CHECK: memref.copy
func.func @target_is_read_by_a_second_op(%a: !v) {
  %0 = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  linalg.add ins(%a, %0 : !v, !v) outs(%0 : !v)
  memref.copy %0, %a : !v to !v
  return
}

// CHECK-LABEL: @target_is_read_in_each_iteration
// CHECK: memref.copy
func.func @target_is_read_in_each_iteration(%a: !v) {
  %0 = memref.alloc() : !v
  affine.for %i = 0 to 2 {
    linalg.exp ins(%a : !v) outs(%0 : !v)
  }
  memref.copy %0, %a : !v to !v
  return
}

// CHECK-LABEL: @target_is_read_for_each_column
// CHECK: memref.copy
func.func @target_is_read_for_each_column(%a: !v) {
  %0 = memref.alloc() : !v
  %b = memref.alloca() : !m
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
                  iterator_types = ["parallel", "reduction"]} ins(%a : !v) outs(%0, %b : !v, !m) {
  ^bb0(%x: f32, %_1: f32, %_2: f32):
    %y = math.exp %x : f32
    linalg.yield %y, %y : f32, f32
  }
  memref.copy %0, %a : !v to !v
  return
}

// CHECK-LABEL: @target_is_another_output
// CHECK: memref.copy
func.func @target_is_another_output(%x: f32, %y: f32, %a: !v) {
  %0 = memref.alloc() : !v
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%0, %a : !v, !v) {
  ^bb0(%_1: f32, %_2: f32):
    linalg.yield %x, %y : f32, f32
  }
  memref.copy %0, %a : !v to !v
  return
}

// CHECK-LABEL: @target_may_be_another_argument
// CHECK: memref.copy
func.func @target_may_be_another_argument(%maybe_part_of_out: !v, %out: !v) {
  %0 = memref.alloc() : !v
  linalg.exp ins(%maybe_part_of_out : !v) outs(%0 : !v)
  memref.copy %0, %out : !v to !v
  return
}

// CHECK-LABEL: @callee_may_read_the_target
// CHECK: memref.copy
func.func @callee_may_read_the_target(%x: f32) -> f32 {
  %state = memref.get_global @state : !v
  %0 = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%0 : !v)
  %y = call @read_state() : () -> f32
  memref.copy %0, %state : !v to !v
  return %y : f32
}

// CHECK-LABEL: @size_of_the_target_is_read
func.func @size_of_the_target_is_read(%x: f32, %out: !v) -> index {
  %0 = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%0 : !v)
  %rank = memref.rank %out : !v
  memref.copy %0, %out : !v to !v
  return %rank : index
}

// CHECK-LABEL: @part_of_the_source
// CHECK: memref.copy
func.func @part_of_the_source(%x: f32, %out: memref<2xf32>) {
  %0 = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%0 : !v)
  %half = memref.subview %0[0] [2] [1] : !v to memref<2xf32, strided<[1]>>
  memref.copy %half, %out : memref<2xf32, strided<[1]>> to memref<2xf32>
  return
}

// CHECK-LABEL: @target_may_repeat_elements
// CHECK: memref.copy
func.func @target_may_repeat_elements(%x: f32, %out: memref<4xf32, strided<[?]>>) {
  %0 = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%0 : !v)
  linalg.exp ins(%0 : !v) outs(%0 : !v)
  memref.copy %0, %out : !v to memref<4xf32, strided<[?]>>
  return
}

// CHECK-LABEL: @target_is_read_under_another_name
// CHECK: memref.copy
func.func @target_is_read_under_another_name(%x: f32, %which: i1, %out: memref<f32>) -> f32 {
  %either = arith.select %which, %out, %out : memref<f32>
  %0 = memref.alloc() : memref<f32>
  affine.store %x, %0[] : memref<f32>
  %y = affine.load %either[] : memref<f32>
  memref.copy %0, %out : memref<f32> to memref<f32>
  return %y : f32
}

// CHECK-LABEL: @target_is_read_backward
// CHECK: memref.copy
func.func @target_is_read_backward(%a: !v) {
  %0 = memref.alloc() : !v
  linalg.generic {indexing_maps = [affine_map<(i) -> (3 - i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : !v) outs(%0 : !v) {
  ^bb0(%x: f32, %_: f32):
    linalg.yield %x : f32
  }
  %y = affine.load %a[0] : !v
  memref.copy %0, %a : !v to !v
  return
}
