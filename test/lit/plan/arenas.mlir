// RUN: memopt-opt %s --memopt-plan | FileCheck %s --implicit-check-not=memref.alloc
// RUN: memopt-opt %s --memopt-plan=arena=global | FileCheck %s --check-prefix=GLOBAL
// RUN: memopt-check %s --memopt-plan

!v = memref<16xf32>
!long = memref<32xf32>
!d = memref<?xf32>

// CHECK-LABEL: @chain
// CHECK: memref.alloc() {memopt.arena = {lower_bound = 128 : i64}} : memref<128xi8>
// CHECK-COUNT-3: memref.view
// CHECK: memref.dealloc
func.func @chain(%a: !v) {
  %0 = memref.alloc() : !v
  %1 = memref.alloc() : !v
  %2 = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  linalg.negf ins(%0 : !v) outs(%1 : !v)
  linalg.add ins(%1, %a : !v, !v) outs(%2 : !v)
  memref.copy %2, %a : !v to !v
  return
}

// CHECK-LABEL: @any_type_and_alignment
// CHECK-DAG: %[[AT:.*]] = arith.constant 64 : index
// CHECK: memref.alloc() {alignment = 64
// CHECK: memref.view %{{.*}}[%[[AT]]][] {{.*}} to memref<5xf64>
func.func @any_type_and_alignment(%a: memref<5xi8>) {
  %0 = memref.alloc() : memref<5xi8>
  %1 = memref.alloc() {alignment = 64} : memref<5xf64>
  memref.copy %a, %0 : memref<5xi8> to memref<5xi8>
  linalg.copy ins(%0 : memref<5xi8>) outs(%1 : memref<5xf64>)
  linalg.copy ins(%1 : memref<5xf64>) outs(%0 : memref<5xi8>)
  memref.copy %0, %a : memref<5xi8> to memref<5xi8>
  return
}

// CHECK-LABEL: @one_arena_for_each_space
// CHECK: memref.alloc() {{.*}} memref<64xi8>
// CHECK: memref.alloc() {{.*}} memref<64xi8, 1>
func.func @one_arena_for_each_space(%x: f32) {
  %0 = memref.alloc() : !v
  %1 = memref.alloc() : !v
  %2 = memref.alloc() : memref<16xf32, 1>
  %3 = memref.alloc() : memref<16xf32, 1>
  linalg.fill ins(%x : f32) outs(%0 : !v)
  linalg.fill ins(%x : f32) outs(%1 : !v)
  linalg.fill ins(%x : f32) outs(%2 : memref<16xf32, 1>)
  linalg.fill ins(%x : f32) outs(%3 : memref<16xf32, 1>)
  return
}

// CHECK-LABEL: @loops_and_branches_join
// CHECK: memref.alloc() {{.*}} memref<64xi8>
// CHECK-NEXT: affine.for
func.func @loops_and_branches_join(%a: !v, %which: i1) {
  affine.for %i = 0 to 2 {
    scf.if %which {
      %0 = memref.alloc() : !v
      linalg.exp ins(%a : !v) outs(%0 : !v)
      linalg.negf ins(%0 : !v) outs(%a : !v)
      memref.dealloc %0 : !v
    }
  }
  return
}

// CHECK-LABEL: @needed_by_the_next_iteration
// CHECK: memref.alloc() {{.*}} memref<128xi8>
func.func @needed_by_the_next_iteration(%a: !v) {
  %0 = memref.alloc() : !v
  memref.copy %a, %0 : !v to !v
  affine.for %i = 0 to 2 {
    linalg.add ins(%0, %a : !v, !v) outs(%a : !v)
    %1 = memref.alloc() : !v
    linalg.negf ins(%a : !v) outs(%1 : !v)
    linalg.mul ins(%1, %a : !v, !v) outs(%a : !v)
  }
  return
}

// CHECK-LABEL: @private_to_a_parallel_iteration
// CHECK: scf.forall
// CHECK-NEXT: memref.alloc() {{.*}} memref<128xi8>
// CHECK: memref.dealloc
// CHECK-NEXT: memref.store
func.func @private_to_a_parallel_iteration(%x: f32, %out: !v) {
  scf.forall (%i) in (16) {
    %0 = memref.alloc() : !v
    %1 = memref.alloc() : !v
    linalg.fill ins(%x : f32) outs(%0 : !v)
    linalg.exp ins(%0 : !v) outs(%1 : !v)
    %y = memref.load %1[%i] : !v
    memref.store %y, %out[%i] : !v
  }
  return
}

// CHECK-LABEL: @several_blocks
// CHECK: memref.alloc() {{.*}} memref<192xi8>
// CHECK: memref.dealloc
// CHECK-NEXT: return
// CHECK: memref.dealloc
// CHECK-NEXT: return
func.func @several_blocks(%a: !v, %which: i1) {
  %0 = memref.alloc() : !long
  %half = memref.subview %0[0] [16] [1] : !long to memref<16xf32, strided<[1]>>
  linalg.exp ins(%a : !v) outs(%half : memref<16xf32, strided<[1]>>)
  cf.cond_br %which, ^more, ^done
^more:
  %1 = memref.alloc() : !v
  linalg.negf ins(%half : memref<16xf32, strided<[1]>>) outs(%1 : !v)
  memref.copy %1, %a : !v to !v
  memref.dealloc %0 : !long
  return
^done:
  memref.dealloc %0 : !long
  return
}

// CHECK-LABEL: @new_buffer_on_each_visit_of_a_block
// CHECK: memref.alloc() : memref<16xf32>
// CHECK: memref.alloc() : memref<16xf32>
func.func @new_buffer_on_each_visit_of_a_block(%a: !v, %again: i1) {
  %false = arith.constant false
  %0 = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  cf.br ^loop(%a, %again : !v, i1)
^loop(%previous: !v, %continues: i1):
  %1 = memref.alloc() : !v
  linalg.negf ins(%a : !v) outs(%1 : !v)
  linalg.add ins(%previous, %1 : !v, !v) outs(%a : !v)
  cf.cond_br %continues, ^loop(%1, %false : !v, i1), ^done
^done:
  return
}

// CHECK-LABEL: @result_as_scratch
// CHECK: %[[BYTES:.*]] = memref.alloc() {{.*}} memref<128xi8>
// CHECK-COUNT-2: memref.view %[[BYTES]]
// CHECK: %[[RESULT:.*]] = memref.view %[[BYTES]]
// CHECK-NOT: memref.dealloc
// CHECK: return %[[RESULT]]
// GLOBAL-LABEL: func.func @result_as_scratch
// GLOBAL-NOT: memref.alloc
// GLOBAL: memref.alloc() : memref<32xf32>
func.func @result_as_scratch(%a: !v) -> !long {
  %0 = memref.alloc() : !v
  %1 = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  linalg.negf ins(%0 : !v) outs(%1 : !v)
  %x = affine.load %1[3] : !v
  %result = memref.alloc() : !long
  linalg.fill ins(%x : f32) outs(%result : !long)
  return %result : !long
}

// CHECK-LABEL: @result_is_written_too_soon_for_that
// CHECK: memref.alloc() : memref<16xf32>
// CHECK: memref.alloc() {{.*}} memref<128xi8>
func.func @result_is_written_too_soon_for_that(%a: !v) -> !v {
  %result = memref.alloc() : !v
  %0 = memref.alloc() : !v
  %1 = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%result : !v)
  linalg.exp ins(%a : !v) outs(%0 : !v)
  linalg.negf ins(%0 : !v) outs(%1 : !v)
  memref.copy %1, %a : !v to !v
  return %result : !v
}

// CHECK-LABEL: @run_time_offsets
// CHECK: arith.ceildivui
// CHECK: memref.alloc(%{{.*}}) {{.*}} memref<?xi8>
func.func @run_time_offsets(%a: !d) {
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

// CHECK-LABEL: @sizes_in_no_fixed_ratio
// CHECK-COUNT-2: memref.alloc(%{{.*}}) : memref<?xf32>
func.func @sizes_in_no_fixed_ratio(%x: f32, %n: index, %m: index) {
  %0 = memref.alloc(%n) : !d
  %1 = memref.alloc(%m) : !d
  linalg.fill ins(%x : f32) outs(%0 : !d)
  linalg.exp ins(%0 : !d) outs(%1 : !d)
  return
}

// CHECK-LABEL: @size_changes_with_the_iteration
// CHECK: affine.for
// CHECK-NEXT: memref.alloc
func.func @size_changes_with_the_iteration(%x: f32) {
  affine.for %i = 1 to 4 {
    %0 = memref.alloc(%i) : !d
    linalg.fill ins(%x : f32) outs(%0 : !d)
  }
  return
}

// CHECK-LABEL: @size_is_negative_where_the_loop_does_not_run
// CHECK: arith.maxsi
// CHECK: memref.alloc
// CHECK: affine.for
func.func @size_is_negative_where_the_loop_does_not_run(%x: f32, %n: index) {
  %size = affine.apply affine_map<()[n] -> (n - 20)>()[%n]
  affine.for %i = 0 to %size {
    %0 = memref.alloc(%size) : !d
    linalg.fill ins(%x : f32) outs(%0 : !d)
  }
  return
}

// CHECK-LABEL: @nothing_is_held_across_recursion
// CHECK-COUNT-2: memref.alloc() : memref<16xf32>
func.func @nothing_is_held_across_recursion(%x: f32, %again: i1) {
  %false = arith.constant false
  %0 = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%0 : !v)
  memref.dealloc %0 : !v
  scf.if %again {
    func.call @nothing_is_held_across_recursion(%x, %false) : (f32, i1) -> ()
  }
  %1 = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%1 : !v)
  memref.dealloc %1 : !v
  return
}
