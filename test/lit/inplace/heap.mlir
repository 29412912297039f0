// RUN: memopt-opt %s --memopt-inplace | FileCheck %s --implicit-check-not=memref.alloc
// RUN: memopt-check %s --memopt-inplace

!v = memref<4xf32>
!m = memref<4x4xf32>
!d = memref<?xf32>
#id = affine_map<(i) -> (i)>

// CHECK-LABEL: @chain_of_three
// CHECK: memref.alloc
func.func @chain_of_three(%a: !v) -> !v {
  %0 = memref.alloc() : !v
  linalg.add ins(%a, %a : !v, !v) outs(%0 : !v)
  %1 = memref.alloc() : !v
  linalg.sqrt ins(%0 : !v) outs(%1 : !v)
  memref.dealloc %0 : !v
  %2 = memref.alloc() : !v
  linalg.sqrt ins(%1 : !v) outs(%2 : !v)
  memref.dealloc %1 : !v
  return %2 : !v
}

// CHECK-LABEL: @generic_map_and_elementwise
// CHECK: memref.alloc
func.func @generic_map_and_elementwise(%a: !v) -> !v {
  %0 = memref.alloc() : !v
  %1 = memref.alloc() : !v
  %2 = memref.alloc() : !v
  %3 = memref.alloc() : !v
  memref.copy %a, %0 : !v to !v
  linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%0 : !v) outs(%1 : !v) {
  ^bb0(%x: f32, %_: f32):
    %y = arith.negf %x : f32
    linalg.yield %y : f32
  }
  linalg.map { math.exp } ins(%1 : !v) outs(%2 : !v)
  linalg.elementwise kind=#linalg.elementwise_kind<mul> ins(%2, %a : !v, !v) outs(%3 : !v)
  return %3 : !v
}

// CHECK-LABEL: @input_used_later
// CHECK-COUNT-2: memref.alloc
func.func @input_used_later(%a: !v) -> !v {
  %0 = memref.alloc() : !v
  %1 = memref.alloc() : !v
  memref.copy %a, %0 : !v to !v
  linalg.exp ins(%0 : !v) outs(%1 : !v)
  linalg.add ins(%0, %1 : !v, !v) outs(%a : !v)
  return %1 : !v
}

// CHECK-LABEL: @equal_dynamic_sizes
// CHECK: memref.alloc
func.func @equal_dynamic_sizes(%a: !d) -> !d {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : !d
  %0 = memref.alloc(%n) : !d
  memref.copy %a, %0 : !d to !d
  %m = memref.dim %0, %c0 : !d
  %1 = memref.alloc(%m) : !d
  linalg.exp ins(%0 : !d) outs(%1 : !d)
  return %1 : !d
}

// CHECK-LABEL: @unrelated_dynamic_sizes
// CHECK-COUNT-2: memref.alloc
func.func @unrelated_dynamic_sizes(%x: f32, %n: index, %m: index) -> !d {
  %0 = memref.alloc(%n) : !d
  %1 = memref.alloc(%m) : !d
  linalg.fill ins(%x : f32) outs(%0 : !d)
  linalg.exp ins(%0 : !d) outs(%1 : !d)
  return %1 : !d
}

// CHECK-LABEL: @one_type_with_other_sizes
// CHECK: memref.alloc
// CHECK: memref.reinterpret_cast
func.func @one_type_with_other_sizes(%x: f32, %n: index) -> memref<?x?xf32> {
  %c2 = arith.constant 2 : index
  %0 = memref.alloc(%c2, %n) : memref<?x?xf32>
  %1 = memref.alloc(%n, %c2) : memref<?x?xf32>
  %flat0 = memref.collapse_shape %0 [[0, 1]] : memref<?x?xf32> into !d
  %flat1 = memref.collapse_shape %1 [[0, 1]] : memref<?x?xf32> into !d
  linalg.fill ins(%x : f32) outs(%flat0 : !d)
  linalg.exp ins(%flat0 : !d) outs(%flat1 : !d)
  return %1 : memref<?x?xf32>
}

// CHECK-LABEL: @input_of_another_rank
// CHECK: memref.alloc
// CHECK: memref.collapse_shape
func.func @input_of_another_rank(%a: memref<2x2xf32>) -> !v {
  %0 = memref.alloc() : memref<2x2xf32>
  %1 = memref.alloc() : !v
  memref.copy %a, %0 : memref<2x2xf32> to memref<2x2xf32>
  %flat = memref.collapse_shape %0 [[0, 1]] : memref<2x2xf32> into !v
  linalg.exp ins(%flat : !v) outs(%1 : !v)
  return %1 : !v
}

// CHECK-LABEL: @part_of_a_larger_input
// CHECK-COUNT-2: memref.alloc
func.func @part_of_a_larger_input(%x: f32) -> !v {
  %0 = memref.alloc() : memref<8xf32>
  %1 = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%0 : memref<8xf32>)
  %half = memref.subview %0[0] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1]>>
  linalg.exp ins(%half : memref<4xf32, strided<[1]>>) outs(%1 : !v)
  return %1 : !v
}

// CHECK-LABEL: @input_read_transposed
// CHECK-COUNT-2: memref.alloc
func.func @input_read_transposed(%a: !m) -> !m {
  %0 = memref.alloc() : !m
  %1 = memref.alloc() : !m
  memref.copy %a, %0 : !m to !m
  %t = memref.transpose %0 (i, j) -> (j, i) : !m to memref<4x4xf32, strided<[1, 4]>>
  linalg.add ins(%t, %0 : memref<4x4xf32, strided<[1, 4]>>, !m) outs(%1 : !m)
  return %1 : !m
}

// CHECK-LABEL: @input_gathered_from
// CHECK-COUNT-2: memref.alloc
func.func @input_gathered_from(%a: !v) -> !v {
  %c0 = arith.constant 0 : index
  %0 = memref.alloc() : !v
  %1 = memref.alloc() : !v
  memref.copy %a, %0 : !v to !v
  linalg.map ins(%0 : !v) outs(%1 : !v) (%x: f32, %_: f32) {
    %first = memref.load %0[%c0] : !v
    %y = arith.addf %x, %first : f32
    linalg.yield %y : f32
  }
  return %1 : !v
}

// CHECK-LABEL: @two_results_take_one_input_each
// CHECK-COUNT-2: memref.alloc
func.func @two_results_take_one_input_each(%a: !v) -> (!v, !v) {
  %0 = memref.alloc() : !v
  %1 = memref.alloc() : !v
  %2 = memref.alloc() : !v
  memref.copy %a, %0 : !v to !v
  linalg.generic {indexing_maps = [#id, #id, #id], iterator_types = ["parallel"]} ins(%0 : !v) outs(%1, %2 : !v, !v) {
  ^bb0(%x: f32, %_1: f32, %_2: f32):
    %y = arith.negf %x : f32
    linalg.yield %x, %y : f32, f32
  }
  return %1, %2 : !v, !v
}

// CHECK-LABEL: @input_is_an_output_too
// CHECK-COUNT-2: memref.alloc
func.func @input_is_an_output_too(%a: !v) -> !v {
  %0 = memref.alloc() : !v
  %1 = memref.alloc() : !v
  memref.copy %a, %0 : !v to !v
  linalg.generic {indexing_maps = [#id, #id, #id], iterator_types = ["parallel"]} ins(%0 : !v) outs(%1, %0 : !v, !v) {
  ^bb0(%x: f32, %_1: f32, %_2: f32):
    %y = arith.negf %x : f32
    linalg.yield %x, %y : f32, f32
  }
  return %1 : !v
}

// CHECK-LABEL: @inside_one_iteration
// CHECK: scf.for
// CHECK: memref.alloc
func.func @inside_one_iteration(%a: !v) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.for %i = %c0 to %c2 step %c1 {
    %0 = memref.alloc() : !v
    %1 = memref.alloc() : !v
    memref.copy %a, %0 : !v to !v
    linalg.exp ins(%0 : !v) outs(%1 : !v)
    memref.copy %1, %a : !v to !v
  }
  return
}

// CHECK-LABEL: @input_needed_by_the_next_iteration
// CHECK-COUNT-2: memref.alloc
func.func @input_needed_by_the_next_iteration(%a: !v) {
  %0 = memref.alloc() : !v
  memref.copy %a, %0 : !v to !v
  affine.for %i = 0 to 2 {
    %1 = memref.alloc() : !v
    linalg.exp ins(%0 : !v) outs(%1 : !v)
    memref.copy %1, %a : !v to !v
  }
  return
}

// CHECK-LABEL: @op_that_runs_again
// CHECK-COUNT-2: memref.alloc
func.func @op_that_runs_again(%a: !v) -> !v {
  %0 = memref.alloc() : !v
  %1 = memref.alloc() : !v
  memref.copy %a, %0 : !v to !v
  affine.for %i = 0 to 2 {
    linalg.exp ins(%0 : !v) outs(%1 : !v)
  }
  return %1 : !v
}

// CHECK-LABEL: @tiled_op
// CHECK: memref.alloc
!tile = memref<2xf32, strided<[1], offset: ?>>
func.func @tiled_op(%a: !v) -> !v {
  %0 = memref.alloc() : !v
  %1 = memref.alloc() : !v
  memref.copy %a, %0 : !v to !v
  scf.forall (%i) = (0) to (4) step (2) {
    %in = memref.subview %0[%i] [2] [1] : !v to !tile
    %out = memref.subview %1[%i] [2] [1] : !v to !tile
    linalg.exp ins(%in : !tile) outs(%out : !tile)
  }
  return %1 : !v
}

// CHECK-LABEL: @stricter_alignment_is_kept
// CHECK: memref.alloc() {alignment = 128
func.func @stricter_alignment_is_kept(%a: !v) -> !v {
  %0 = memref.alloc() {alignment = 32} : !v
  %1 = memref.alloc() {alignment = 128} : !v
  %2 = memref.alloc() {alignment = 64} : !v
  memref.copy %a, %0 : !v to !v
  linalg.exp ins(%0 : !v) outs(%1 : !v)
  linalg.negf ins(%1 : !v) outs(%2 : !v)
  %lanes = affine.vector_load %2[0] : !v, vector<4xf32>
  return %2 : !v
}

// A view made inside the loop would have sizes that are no affine symbols.
// CHECK-LABEL: @size_as_an_affine_bound
// CHECK: memref.alloc
// CHECK: affine.for {{.*}} = 0 to %c4
func.func @size_as_an_affine_bound(%a: !m, %b: !m) {
  %c0 = arith.constant 0 : index
  affine.for %round = 0 to 2 {
    %flat = memref.alloc() : memref<16xf32>
    %0 = memref.expand_shape %flat [[0, 1]] output_shape [4, 4] : memref<16xf32> into !m
    linalg.exp ins(%a : !m) outs(%0 : !m)
    %1 = memref.alloc() : !m
    linalg.tanh ins(%0 : !m) outs(%1 : !m)
    %n = memref.dim %1, %c0 : !m
    affine.for %i = 0 to %n {
      %element = affine.load %1[%i, %i] : !m
      affine.store %element, %b[%i, %round] : !m
    }
  }
  return
}
