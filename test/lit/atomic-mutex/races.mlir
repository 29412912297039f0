// RUN: memopt-opt %s --memopt-atomic-mutex --allow-unregistered-dialect | FileCheck %s

// CHECK-LABEL: func @no_parallel_loop(
// CHECK-NEXT: memref.load
// CHECK-NEXT: arith.addi
// CHECK-NEXT: memref.store
// CHECK-NEXT: return
func.func @no_parallel_loop(%a: memref<8xi32>, %i: index, %v: i32) {
  scf.execute_region no_inline {
    %old = memref.load %a[%i] : memref<8xi32>
    %new = arith.addi %old, %v : i32
    memref.store %new, %a[%i] : memref<8xi32>
    scf.yield
  } {memopt.atomic}
  return
}

// CHECK-LABEL: func @private_buffer(
// CHECK-NOT: atomic
// CHECK: memref.store
func.func @private_buffer(%i: index, %v: i32) {
  scf.forall (%t) in (8) {
    %a = memref.alloc() : memref<8xi32>
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @buffer_of_the_outer_loop(
// CHECK: memref.atomic_rmw addi
func.func @buffer_of_the_outer_loop(%i: index, %v: i32) {
  scf.forall (%t) in (8) {
    %a = memref.alloc() : memref<8xi32>
    scf.forall (%u) in (4) {
      scf.execute_region no_inline {
        %old = memref.load %a[%i] : memref<8xi32>
        %new = arith.addi %old, %v : i32
        memref.store %new, %a[%i] : memref<8xi32>
        scf.yield
      } {memopt.atomic}
    }
  }
  return
}

// CHECK-LABEL: func @escaped_buffer(
// CHECK: memref.atomic_rmw addi
func.func @escaped_buffer(%i: index, %v: i32) {
  scf.forall (%t) in (8) {
    %a = memref.alloc() : memref<8xi32>
    "test.publish"(%a) : (memref<8xi32>) -> ()
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @one_region_needs_locks(
// CHECK-NOT: atomic_rmw addi
// CHECK: return
func.func @one_region_needs_locks(%a: memref<8xi32>, %i: index, %j: index, %v: i32) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %x = memref.load %a[%i] : memref<8xi32>
      memref.store %x, %a[%j] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @locks_spread_through_a_region(
// CHECK-NOT: atomic_rmw addi
// CHECK: return
func.func @locks_spread_through_a_region(%a: memref<8xi32> {llvm.noalias}, %b: memref<8xi32> {llvm.noalias}, %i: index, %v: i32, %j: index) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %x = memref.load %a[%i] : memref<8xi32>
      memref.store %x, %a[%j] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
    scf.execute_region no_inline {
      %x = memref.load %a[%i] : memref<8xi32>
      memref.store %x, %b[%j] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
    scf.execute_region no_inline {
      %old = memref.load %b[%i] : memref<8xi32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %b[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @locks_in_another_loop(
// CHECK: atomic_rmw assign
// CHECK: scf.forall
// CHECK-NEXT: memref.atomic_rmw addi
func.func @locks_in_another_loop(%a: memref<8xi32>, %i: index, %j: index, %v: i32) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %x = memref.load %a[%i] : memref<8xi32>
      memref.store %x, %a[%j] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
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

// CHECK-LABEL: func @input_that_may_overlap(
// CHECK-NOT: atomic_rmw addi
// CHECK: extract_aligned_pointer_as_index
func.func @input_that_may_overlap(%a: memref<8xi32>, %b: memref<8xi32>, %i: index, %v: i32) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %w = memref.load %b[%t] : memref<8xi32>
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %w : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @input_that_cannot_overlap(
// CHECK-NOT: scf.while
// CHECK: memref.atomic_rmw addi
func.func @input_that_cannot_overlap(%a: memref<8xi32> {llvm.noalias}, %b: memref<8xi32> {llvm.noalias}, %i: index, %v: i32) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %w = memref.load %b[%t] : memref<8xi32>
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %w : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @input_that_another_region_updates(
// CHECK-NOT: atomic_rmw addi
// CHECK: return
func.func @input_that_another_region_updates(%a: memref<8xi32> {llvm.noalias}, %b: memref<8xi32> {llvm.noalias}, %i: index, %v: i32) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %w = memref.load %b[%t] : memref<8xi32>
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %w : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
    scf.execute_region no_inline {
      %old = memref.load %b[%i] : memref<8xi32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %b[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @table_of_indices(
// CHECK-NOT: scf.while
// CHECK: memref.atomic_rmw addi
func.func @table_of_indices(%a: memref<8xi32>, %bins: memref<8xindex>, %v: i32) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %i = memref.load %bins[%t] : memref<8xindex>
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @read_of_what_may_be_constant(
// CHECK-NOT: generic_atomic_rmw
// CHECK: scf.while
func.func @read_of_what_may_be_constant(%a: memref<8xi32>, %b: memref<8xi32>, %i: index, %v: i32) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
    %x = scf.execute_region -> i32 no_inline {
      %y = memref.load %b[%i] : memref<8xi32>
      scf.yield %y : i32
    } {memopt.atomic}
  }
  return
}

memref.global "private" @state : memref<8xi32>

// CHECK-LABEL: func @global_and_argument(
// CHECK-NOT: atomic_rmw addi
// CHECK: extract_aligned_pointer_as_index
func.func @global_and_argument(%b: memref<8xi32>, %i: index) {
  scf.forall (%t) in (8) {
    %a = memref.get_global @state : memref<8xi32>
    scf.execute_region no_inline {
      %w = memref.load %b[%t] : memref<8xi32>
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %w : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @either_buffer(
// CHECK: memref.alloc() : memref<16xi32>
// CHECK-NOT: atomic_rmw addi
// CHECK: return
func.func @either_buffer(%flag: i1, %i: index, %j: index, %v: i32) {
  %a = memref.alloc() : memref<8xi32>
  %b = memref.alloc() : memref<8xi32>
  scf.forall (%t) in (8) {
    %either = arith.select %flag, %a, %b : memref<8xi32>
    scf.execute_region no_inline {
      %x = memref.load %a[%i] : memref<8xi32>
      memref.store %x, %a[%j] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
    scf.execute_region no_inline {
      %old = memref.load %either[%i] : memref<8xi32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %either[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @apart_in_an_arena(
// CHECK-NOT: scf.while
// CHECK: memref.atomic_rmw addi
func.func @apart_in_an_arena(%i: index) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %arena = memref.alloc() : memref<64xi8>
  %a = memref.view %arena[%c0][] : memref<64xi8> to memref<8xi32>
  %b = memref.view %arena[%c32][] : memref<64xi8> to memref<8xi32>
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %w = memref.load %b[%t] : memref<8xi32>
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %w : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @overlapping_in_an_arena(
// CHECK-NOT: atomic_rmw addi
// CHECK: extract_aligned_pointer_as_index
func.func @overlapping_in_an_arena(%i: index) {
  %c0 = arith.constant 0 : index
  %c28 = arith.constant 28 : index
  %arena = memref.alloc() : memref<64xi8>
  %a = memref.view %arena[%c0][] : memref<64xi8> to memref<8xi32>
  %b = memref.view %arena[%c28][] : memref<64xi8> to memref<8xi32>
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %w = memref.load %b[%t] : memref<8xi32>
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %w : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @task(
// CHECK: async.execute
// CHECK-NEXT: memref.atomic_rmw addi
// CHECK: }
// CHECK-NEXT: memref.atomic_rmw addi
func.func @task(%i: index, %v: i32) {
  %a = memref.alloc() : memref<8xi32>
  %token = async.execute {
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
    async.yield
  }
  scf.execute_region no_inline {
    %old = memref.load %a[%i] : memref<8xi32>
    %new = arith.addi %old, %v : i32
    memref.store %new, %a[%i] : memref<8xi32>
    scf.yield
  } {memopt.atomic}
  async.await %token : !async.token
  return
}

// CHECK-LABEL: func @unknown_region(
// CHECK: memref.atomic_rmw addi
func.func @unknown_region(%a: memref<8xi32>, %i: index, %v: i32) {
  "test.threads"() ({
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
    "test.end"() : () -> ()
  }) : () -> ()
  return
}

gpu.module @kernels {
  // CHECK-LABEL: gpu.func @kernel(
  // CHECK-NEXT: memref.atomic_rmw addi {{.*}} #gpu.address_space<workgroup>
  // CHECK-NEXT: memref.load {{.*}} #gpu.address_space<private>
  gpu.func @kernel(%i: index, %v: i32) workgroup(%a: memref<8xi32, #gpu.address_space<workgroup>>) private(%b: memref<8xi32, #gpu.address_space<private>>) kernel {
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xi32, #gpu.address_space<workgroup>>
      %new = arith.addi %old, %v : i32
      memref.store %new, %a[%i] : memref<8xi32, #gpu.address_space<workgroup>>
      scf.yield
    } {memopt.atomic}
    scf.execute_region no_inline {
      %old = memref.load %b[%i] : memref<8xi32, #gpu.address_space<private>>
      %new = arith.addi %old, %v : i32
      memref.store %new, %b[%i] : memref<8xi32, #gpu.address_space<private>>
      scf.yield
    } {memopt.atomic}
    gpu.return
  }
}

// CHECK-LABEL: func @kernel_as_a_function(
// CHECK: memref.atomic_rmw assign
func.func @kernel_as_a_function(%a: memref<8xindex>, %i: index) {
  %t = gpu.thread_id x
  scf.execute_region no_inline {
    memref.store %t, %a[%i] : memref<8xindex>
    scf.yield
  } {memopt.atomic}
  return
}

// CHECK-LABEL: func @attribution_without_a_space(
// CHECK: memref.atomic_rmw assign
func.func @attribution_without_a_space(%n: index, %v: i32) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%x, %y, %z) in (%sx = %n, %sy = %n, %sz = %n) workgroup(%a: memref<i32>) {
    scf.execute_region no_inline {
      memref.store %v, %a[] : memref<i32>
      scf.yield
    } {memopt.atomic}
    gpu.terminator
  }
  return
}

gpu.module @more_kernels {
  // CHECK-LABEL: gpu.func @threads_within_a_thread(
  // CHECK: memref.atomic_rmw addi
  gpu.func @threads_within_a_thread(%i: index, %v: i32) private(%a: memref<8xi32, #gpu.address_space<private>>) kernel {
    scf.forall (%t) in (8) {
      scf.execute_region no_inline {
        %old = memref.load %a[%i] : memref<8xi32, #gpu.address_space<private>>
        %new = arith.addi %old, %v : i32
        memref.store %new, %a[%i] : memref<8xi32, #gpu.address_space<private>>
        scf.yield
      } {memopt.atomic}
    }
    gpu.return
  }
}
