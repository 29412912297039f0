// Dynamic buffers share one allocation, whose size and offsets are computed where it starts.
// RUN: memopt-opt %s --memopt-plan | FileCheck %s --implicit-check-not=memref.alloc
// RUN: memopt-check %s --memopt-plan --size 0
// RUN: memopt-check %s --memopt-plan --size 1
// RUN: memopt-check %s --memopt-plan --size 37

!d = memref<?xf32>
!rows = memref<?x16xf32>

// CHECK-LABEL: @offsets_are_rounded_up
// CHECK:       %[[SECOND:.*]] = arith.andi %{{.*}}, %c-16
// CHECK:       %[[ARENA:.*]] = memref.alloc(%{{.*}}) {memopt.arena = {}} : memref<?xi8>
// CHECK:       memref.view %[[ARENA]][%c0]
// CHECK:       memref.view %[[ARENA]][%[[SECOND]]]
// CHECK:       memref.view %[[ARENA]][%c0]
func.func @offsets_are_rounded_up(%a: !d) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : !d
  %0 = memref.alloc(%n) : !d
  %1 = memref.alloc(%n) : !d
  %2 = memref.alloc(%n) : !d
  linalg.exp ins(%a : !d) outs(%0 : !d)
  linalg.negf ins(%0 : !d) outs(%1 : !d)
  linalg.add ins(%1, %a : !d, !d) outs(%2 : !d)
  memref.copy %2, %a : !d to !d
  return
}

// %fixed and %rows take turns, and which is larger depends on %n.
// CHECK-LABEL: @static_and_dynamic_take_turns
// CHECK-NOT:   arith.andi
// CHECK:       %[[SIZE:.*]] = arith.maxsi
// CHECK:       memref.alloc(%[[SIZE]]) {memopt.arena = {}}
// CHECK-COUNT-2: memref.view %{{.*}}[%c0]
func.func @static_and_dynamic_take_turns(%a: !rows, %b: memref<128xf32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : !rows
  %rows = memref.alloc(%n) : !rows
  linalg.exp ins(%a : !rows) outs(%rows : !rows)
  memref.copy %rows, %a : !rows to !rows
  memref.dealloc %rows : !rows
  %fixed = memref.alloc() : memref<128xf32>
  linalg.exp ins(%b : memref<128xf32>) outs(%fixed : memref<128xf32>)
  memref.copy %fixed, %b : memref<128xf32> to memref<128xf32>
  memref.dealloc %fixed : memref<128xf32>
  return
}

// CHECK-LABEL: @slice_gets_its_largest_size
// CHECK:       arith.minsi
// CHECK:       memref.alloc(%{{.*}}) {memopt.arena = {}}
// CHECK:       scf.for
func.func @slice_gets_its_largest_size(%a: !rows) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %n = memref.dim %a, %c0 : !rows
  %whole = memref.alloc(%n) : !rows
  %made_early = memref.alloc(%n) : !rows
  linalg.negf ins(%a : !rows) outs(%whole : !rows)
  scf.for %i = %c0 to %n step %c8 {
    %rows = affine.min affine_map<(i)[n] -> (n - i, 8)>(%i)[%n]
    %part = memref.subview %a[%i, 0] [%rows, 16] [1, 1] : !rows to memref<?x16xf32, strided<[16, 1], offset: ?>>
    %t = memref.alloc(%rows) : !rows
    linalg.exp ins(%part : memref<?x16xf32, strided<[16, 1], offset: ?>>) outs(%t : !rows)
    linalg.negf ins(%t : !rows) outs(%part : memref<?x16xf32, strided<[16, 1], offset: ?>>)
    memref.dealloc %t : !rows
  }
  linalg.add ins(%whole, %a : !rows, !rows) outs(%a : !rows)
  linalg.exp ins(%a : !rows) outs(%made_early : !rows)
  memref.copy %made_early, %a : !rows to !rows
  return
}

// CHECK-LABEL: @later_size_is_computed_again
// CHECK:       arith.ceildivsi
// CHECK:       memref.alloc(%{{.*}}) {memopt.arena = {}}
// CHECK:       affine.apply
func.func @later_size_is_computed_again(%a: !rows) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : !rows
  %whole = memref.alloc(%n) : !rows
  linalg.exp ins(%a : !rows) outs(%whole : !rows)
  %half = affine.apply affine_map<()[n] -> (n ceildiv 2)>()[%n]
  %even = memref.subview %whole[0, 0] [%half, 16] [2, 1] : !rows to memref<?x16xf32, strided<[32, 1]>>
  %top = memref.subview %a[0, 0] [%half, 16] [1, 1] : !rows to memref<?x16xf32, strided<[16, 1]>>
  %small = memref.alloc(%half) : !rows
  linalg.abs ins(%even : memref<?x16xf32, strided<[32, 1]>>) outs(%small : !rows)
  linalg.negf ins(%small : !rows) outs(%top : memref<?x16xf32, strided<[16, 1]>>)
  return
}

// The division would trap before the loop, which does not run if %n is 0.
// CHECK-LABEL: @division_by_a_size_stays_in_its_loop
// CHECK:       scf.for
// CHECK:       memref.alloc
func.func @division_by_a_size_stays_in_its_loop(%a: !d) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c100 = arith.constant 100 : index
  %n = memref.dim %a, %c0 : !d
  scf.for %i = %c0 to %n step %c1 {
    %size = arith.ceildivsi %c100, %n : index
    %x = memref.load %a[%i] : !d
    %t = memref.alloc(%size) : !d
    linalg.fill ins(%x : f32) outs(%t : !d)
    %y = memref.load %t[%c0] : !d
    memref.store %y, %a[%c0] : !d
  }
  return
}

// CHECK-LABEL: @size_is_negative_where_the_loop_does_not_run
// CHECK:       arith.maxsi
// CHECK:       memref.alloc
// CHECK:       affine.for
func.func @size_is_negative_where_the_loop_does_not_run(%x: f32, %n: index) {
  %size = affine.apply affine_map<()[n] -> (n - 20)>()[%n]
  affine.for %i = 0 to %size {
    %0 = memref.alloc(%size) : !d
    linalg.fill ins(%x : f32) outs(%0 : !d)
  }
  return
}

// CHECK-LABEL: @branch_may_limit_the_size
// CHECK:       memref.alloc
// CHECK:       scf.if
// CHECK:       memref.alloc
func.func @branch_may_limit_the_size(%x: f32, %a: !d) {
  %c0 = arith.constant 0 : index
  %c10 = arith.constant 10 : index
  %n = memref.dim %a, %c0 : !d
  %row = memref.alloc(%n) : !d
  linalg.exp ins(%a : !d) outs(%row : !d)
  %is_small = arith.cmpi ult, %n, %c10 : index
  scf.if %is_small {
    %table = memref.alloc(%n, %n) : memref<?x?xf32>
    linalg.fill ins(%x : f32) outs(%table : memref<?x?xf32>)
  }
  memref.copy %row, %a : !d to !d
  return
}

// CHECK-LABEL: @leaves_a_branch_if_it_grows_no_faster
// CHECK:       memref.alloc
// CHECK:       scf.if
func.func @leaves_a_branch_if_it_grows_no_faster(%flag: i1, %a: !d) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : !d
  %row = memref.alloc(%n) : !d
  linalg.exp ins(%a : !d) outs(%row : !d)
  scf.if %flag {
    %other = memref.alloc(%n) : !d
    linalg.negf ins(%row : !d) outs(%other : !d)
    linalg.abs ins(%other : !d) outs(%row : !d)
  }
  memref.copy %row, %a : !d to !d
  return
}

// The first arena cannot know the last size, and is not held beside that buffer.
// CHECK-LABEL: @size_is_loaded_later
// CHECK:       memref.alloc
// CHECK:       memref.dealloc
// CHECK:       memref.load
// CHECK:       memref.alloc
func.func @size_is_loaded_later(%x: f32, %a: !d, %count: memref<i8>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : !d
  %0 = memref.alloc(%n) : !d
  %1 = memref.alloc(%n) : !d
  linalg.exp ins(%a : !d) outs(%0 : !d)
  linalg.negf ins(%0 : !d) outs(%1 : !d)
  memref.copy %1, %a : !d to !d
  %byte = memref.load %count[] : memref<i8>
  %size = arith.index_castui %byte : i8 to index
  %2 = memref.alloc(%size) : !d
  linalg.fill ins(%x : f32) outs(%2 : !d)
  return
}
