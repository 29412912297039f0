// RUN: memopt-opt %s --memopt-atomic-mutex | FileCheck %s --implicit-check-not=memopt.atomic

// CHECK-LABEL: func @sum(
// CHECK-NEXT: scf.forall
// CHECK-NEXT: memref.atomic_rmw addi %arg2, %arg0[%arg1]
// CHECK-NEXT: }
func.func @sum(%a: memref<8xi32>, %i: index, %v: i32) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @float_maximum(
// CHECK: memref.atomic_rmw maximumf
func.func @float_maximum(%a: memref<8xf32>, %i: index, %v: f32) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xf32>
      %new = arith.maximumf %old, %v : f32
      memref.store %new, %a[%i] : memref<8xf32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @difference(
// CHECK: %[[MINUS:.*]] = arith.subi %c0_i32, %arg2
// CHECK-NEXT: memref.atomic_rmw addi %[[MINUS]]
func.func @difference(%a: memref<8xi32>, %i: index, %v: i32) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.subi %old, %v : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @reversed_difference(
// CHECK: generic_atomic_rmw
func.func @reversed_difference(%a: memref<8xi32>, %i: index, %v: i32) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.subi %v, %old : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @store_alone(
// CHECK-NOT: scf.while
// CHECK: memref.atomic_rmw assign %arg2, %arg0[%arg1]
func.func @store_alone(%a: memref<8xi32>, %i: index, %v: i32) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      memref.store %v, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @ticket(
// CHECK: %[[OLD:.*]] = memref.atomic_rmw addi
// CHECK-NEXT: memref.store %[[OLD]], %arg1
func.func @ticket(%a: memref<8xi32>, %b: memref<8xi32>, %i: index, %v: i32) {
  scf.forall (%t) in (8) {
    %ticket = scf.execute_region -> i32 no_inline {
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield %old : i32
    } {memopt.atomic}
    memref.store %ticket, %b[%t] : memref<8xi32>
  }
  return
}

// CHECK-LABEL: func @old_value_needed_early(
// CHECK: scf.while
// CHECK: arith.muli
// CHECK: generic_atomic_rmw
func.func @old_value_needed_early(%a: memref<8xi32>, %i: index, %v: i32) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xi32>
      %square = arith.muli %old, %old : i32
      %new = arith.addi %old, %square : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @index_counter(
// CHECK: memref.atomic_rmw addi {{.*}} memref<8xi64>
func.func @index_counter(%a: memref<8xindex>, %i: index, %v: index) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xindex>
      %new = arith.addi %old, %v : index
      memref.store %new, %a[%i] : memref<8xindex>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @affine_accesses(
// CHECK: %[[BIN:.*]] = affine.apply
// CHECK-NEXT: memref.atomic_rmw addi %arg1, %arg0[%[[BIN]]]
func.func @affine_accesses(%a: memref<8xi32>, %v: i32) {
  affine.parallel (%t) = (0) to (64) {
    scf.execute_region no_inline {
      %old = affine.load %a[%t mod 8] : memref<8xi32>
      %new = arith.addi %old, %v : i32
      affine.store %new, %a[%t mod 8] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @float_product(
// CHECK: scf.while (%[[EXPECTED:.*]] =
// CHECK-NEXT: arith.bitcast %[[EXPECTED]] : i32 to f32
// CHECK-NEXT: arith.mulf
// CHECK: %[[SEEN:.*]] = memref.generic_atomic_rmw {{.*}} : memref<8xi32>
// CHECK: %[[LOST:.*]] = arith.cmpi ne, %[[SEEN]], %[[EXPECTED]]
// CHECK-NEXT: scf.condition(%[[LOST]]) %[[SEEN]]
func.func @float_product(%a: memref<8xf32>, %i: index, %v: f32) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xf32>
      %new = arith.mulf %old, %v : f32
      memref.store %new, %a[%i] : memref<8xf32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @conditional_store(
// CHECK: scf.while (%[[OLD:.*]] =
// CHECK: scf.if
// CHECK-NEXT: scf.yield %arg2
// CHECK-NEXT: else
// CHECK-NEXT: scf.yield %[[OLD]]
// CHECK: generic_atomic_rmw
func.func @conditional_store(%a: memref<8xi32>, %i: index, %v: i32) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xi32>
      %less = arith.cmpi slt, %old, %v : i32
      scf.if %less {
        memref.store %v, %a[%i] : memref<8xi32>
      }
      scf.yield
    } {memopt.atomic}
  }
  return
}

// The index may be out of bounds when the guard is false.
// CHECK-LABEL: func @guarded_update(
// CHECK: scf.if
// CHECK-NEXT: memref.load
// CHECK-NEXT: scf.while
func.func @guarded_update(%a: memref<8xi32>, %i: index, %v: i32, %valid: i1) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      scf.if %valid {
        %old = memref.load %a[%i] : memref<8xi32>
        %new = arith.muli %old, %v : i32
        memref.store %new, %a[%i] : memref<8xi32>
      }
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @element_on_some_paths(
// CHECK-NOT: generic_atomic_rmw
// CHECK: arith.remui
// CHECK: atomic_rmw assign
func.func @element_on_some_paths(%a: memref<8xi32>, %i: index, %v: i32, %valid: i1) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      scf.if %valid {
        %old = memref.load %a[%i] : memref<8xi32>
        %new = arith.muli %old, %v : i32
        memref.store %new, %a[%i] : memref<8xi32>
      } else {
        %old = memref.load %a[%i] : memref<8xi32>
        %new = arith.addi %old, %v : i32
        memref.store %new, %a[%i] : memref<8xi32>
      }
      scf.yield
    } {memopt.atomic}
  }
  return
}

// A retry would repeat the store to %log.
// CHECK-LABEL: func @side_effect_in_update(
// CHECK-NOT: generic_atomic_rmw
// CHECK: atomic_rmw assign
func.func @side_effect_in_update(%a: memref<8xi32>, %i: index, %v: i32) {
  scf.forall (%t) in (8) {
    %log = memref.alloca() : memref<8xi32>
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xi32>
      memref.store %old, %log[%i] : memref<8xi32>
      %new = arith.muli %old, %v : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @element_in_a_loop(
// CHECK-NOT: generic_atomic_rmw
// CHECK: atomic_rmw assign
func.func @element_in_a_loop(%a: memref<8xi32>, %i: index, %v: i32) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      memref.store %v, %a[%i] : memref<8xi32>
      affine.for %k = 0 to 4 {
        %old = memref.load %a[%i] : memref<8xi32>
        %new = arith.muli %old, %v : i32
        memref.store %new, %a[%i] : memref<8xi32>
      }
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @complex_product(
// CHECK: atomic_rmw assign
// CHECK: complex.mul
// CHECK: atomic_rmw assign
func.func @complex_product(%a: memref<8xcomplex<f32>>, %i: index, %v: complex<f32>) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xcomplex<f32>>
      %new = complex.mul %old, %v : complex<f32>
      memref.store %new, %a[%i] : memref<8xcomplex<f32>>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// Nothing can tell that the two were not added at once.
// CHECK-LABEL: func @independent_sums(
// CHECK-NOT: scf.while
// CHECK-COUNT-2: memref.atomic_rmw addi
func.func @independent_sums(%a: memref<8xi32>, %b: memref<8xi32>, %i: index, %v: i32) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %a[%i] : memref<8xi32>
      %old2 = memref.load %b[%i] : memref<8xi32>
      %new2 = arith.addi %old2, %v : i32
      memref.store %new2, %b[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @sums_that_are_watched(
// CHECK-NOT: atomic_rmw addi
// CHECK: atomic_rmw assign
func.func @sums_that_are_watched(%a: memref<8xi32> {llvm.noalias}, %b: memref<8xi32> {llvm.noalias}, %i: index, %v: i32) {
  scf.forall (%t) in (8) {
    %seen = scf.execute_region -> i32 no_inline {
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %a[%i] : memref<8xi32>
      %old2 = memref.load %b[%i] : memref<8xi32>
      %new2 = arith.addi %old2, %v : i32
      memref.store %new2, %b[%i] : memref<8xi32>
      scf.yield %old : i32
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @updates_that_do_not_commute(
// CHECK-NOT: atomic_rmw addi
// CHECK: atomic_rmw assign
func.func @updates_that_do_not_commute(%a: memref<8xi32>, %i: index, %j: index, %v: i32) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %a[%i] : memref<8xi32>
      %old2 = memref.load %a[%j] : memref<8xi32>
      %new2 = arith.maxsi %old2, %v : i32
      memref.store %new2, %a[%j] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// If %i is %j, the element grows only once.
// CHECK-LABEL: func @interleaved_sums(
// CHECK-NOT: atomic_rmw addi
// CHECK: atomic_rmw assign
func.func @interleaved_sums(%a: memref<8xi32>, %i: index, %j: index, %v: i32) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %x = memref.load %a[%i] : memref<8xi32>
      %y = memref.load %a[%j] : memref<8xi32>
      %p = arith.addi %x, %v : i32
      %q = arith.addi %y, %v : i32
      memref.store %q, %a[%j] : memref<8xi32>
      memref.store %p, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @sum_into_another_element(
// CHECK-NOT: atomic_rmw addi
// CHECK: arith.minui
func.func @sum_into_another_element(%a: memref<8xi32>, %i: index, %j: index, %v: i32) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %a[%j] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @pair_of_stores(
// CHECK: scf.while
func.func @pair_of_stores(%a: memref<8xi32> {llvm.noalias}, %b: memref<8xi32> {llvm.noalias}, %i: index, %v: i32) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      memref.store %v, %a[%i] : memref<8xi32>
      memref.store %v, %b[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @several_blocks(
// CHECK: atomic_rmw assign
// CHECK: scf.execute_region
// CHECK: cf.br
// CHECK: atomic_rmw assign
func.func @several_blocks(%a: memref<8xi32>, %i: index, %v: i32) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      cf.br ^update
    ^update:
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.muli %old, %v : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}
