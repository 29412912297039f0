// RUN: memopt-opt %s --memopt-plan --allow-unregistered-dialect | FileCheck %s
// RUN: memopt-opt %s --memopt-pipeline --memopt-plan --allow-unregistered-dialect | FileCheck %s

!floats = memref<64xf32, #gpu.address_space<workgroup>>

gpu.module @kernels {
  // CHECK-LABEL: func @across_a_barrier(
  // CHECK-SAME: memref<256xi8, #gpu.address_space<workgroup>> {llvm.align = 16 : i64, memopt.arena = {lower_bound = 256 : i64}})
  // CHECK-COUNT-2: memref.view %arg2[%c0
  gpu.func @across_a_barrier(%v: f32, %i: index) workgroup(%a: !floats, %b: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    memref.store %v, %a[%t] : !floats
    gpu.barrier
    %from_a = memref.load %a[%i] : !floats
    gpu.barrier
    memref.store %v, %b[%t] : !floats
    gpu.barrier
    %from_b = memref.load %b[%i] : !floats
    gpu.return
  }

  // CHECK-LABEL: func @no_barrier(
  // CHECK-NOT: xi8
  gpu.func @no_barrier(%v: f32, %i: index) workgroup(%a: !floats, %b: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    memref.store %v, %a[%t] : !floats
    gpu.barrier
    %from_a = memref.load %a[%i] : !floats
    memref.store %v, %b[%t] : !floats
    gpu.barrier
    %from_b = memref.load %b[%i] : !floats
    gpu.return
  }

  // CHECK-LABEL: func @conditional_barrier(
  // CHECK-NOT: xi8
  gpu.func @conditional_barrier(%v: f32, %i: index, %flag: i1) workgroup(%a: !floats, %b: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    memref.store %v, %a[%t] : !floats
    gpu.barrier
    %from_a = memref.load %a[%i] : !floats
    scf.if %flag {
      gpu.barrier
    }
    memref.store %v, %b[%t] : !floats
    gpu.barrier
    %from_b = memref.load %b[%i] : !floats
    gpu.return
  }

  // CHECK-LABEL: func @needed_after_the_barrier(
  // CHECK-NOT: xi8
  gpu.func @needed_after_the_barrier(%v: f32, %i: index) workgroup(%a: !floats, %b: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    memref.store %v, %a[%t] : !floats
    gpu.barrier
    %from_a = memref.load %a[%i] : !floats
    gpu.barrier
    memref.store %v, %b[%t] : !floats
    gpu.barrier
    %from_b = memref.load %b[%i] : !floats
    gpu.barrier
    %from_a2 = memref.load %a[%i] : !floats
    gpu.return
  }

  // CHECK-LABEL: func @through_a_view(
  // CHECK-NOT: xi8
  gpu.func @through_a_view(%v: f32, %i: index) workgroup(%a: !floats, %b: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    %view = memref.cast %a : !floats to memref<?xf32, #gpu.address_space<workgroup>>
    memref.store %v, %a[%t] : !floats
    gpu.barrier
    %from_a = memref.load %a[%i] : !floats
    gpu.barrier
    memref.store %v, %b[%t] : !floats
    gpu.barrier
    %from_b = memref.load %b[%i] : !floats
    %late = memref.load %view[%i] : memref<?xf32, #gpu.address_space<workgroup>>
    gpu.return
  }

  // CHECK-LABEL: func @other_type_and_alignment(
  // CHECK-SAME: memref<256xi8, #gpu.address_space<workgroup>> {llvm.align = 128
  gpu.func @other_type_and_alignment(%v: f32, %i: index) workgroup(%a: !floats, %b: memref<32xindex, #gpu.address_space<workgroup>> {llvm.align = 128}) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    memref.store %v, %a[%t] : !floats
    gpu.barrier
    %from_a = memref.load %a[%i] : !floats
    gpu.barrier
    memref.store %i, %b[%t] : memref<32xindex, #gpu.address_space<workgroup>>
    gpu.return
  }

  // CHECK-LABEL: func @escaped_and_private_stay(
  // CHECK-SAME: workgroup(%{{.*}} : memref<64xf32, #gpu.address_space<workgroup>> {test.kept}, %{{.*}} : memref<256xi8
  // CHECK-SAME: private(%[[OWN:.*]] : memref<64xf32
  // CHECK: "test.keep"(%arg2)
  // CHECK: memref.store %arg0, %[[OWN]]
  gpu.func @escaped_and_private_stay(%v: f32, %i: index) workgroup(%kept: !floats {test.kept}, %a: !floats, %b: !floats) private(%own: memref<64xf32, #gpu.address_space<private>>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    "test.keep"(%kept) : (!floats) -> ()
    gpu.barrier
    memref.store %v, %a[%t] : !floats
    gpu.barrier
    %from_a = memref.load %a[%i] : !floats
    gpu.barrier
    memref.store %v, %b[%t] : !floats
    gpu.barrier
    %from_b = memref.load %b[%i] : !floats
    memref.store %v, %own[%i] : memref<64xf32, #gpu.address_space<private>>
    gpu.return
  }

  // CHECK-LABEL: func @allocations(
  // CHECK-NEXT: %[[ARENA:.*]] = memref.alloc() {alignment = 16 : i64, memopt.arena = {{.*}} : memref<256xi8
  // CHECK-NOT: memref.dealloc
  // CHECK: memref.dealloc %[[ARENA]]
  // CHECK-NEXT: gpu.return
  gpu.func @allocations(%v: f32, %i: index) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    %a = memref.alloc() : !floats
    memref.store %v, %a[%t] : !floats
    gpu.barrier
    %from_a = memref.load %a[%i] : !floats
    gpu.barrier
    memref.dealloc %a : !floats
    %b = memref.alloc() : !floats
    memref.store %v, %b[%t] : !floats
    gpu.barrier
    %from_b = memref.load %b[%i] : !floats
    memref.dealloc %b : !floats
    gpu.return
  }

  // CHECK-LABEL: func @allocation_and_attribution(
  // CHECK-SAME: memref<256xi8
  // CHECK-NOT: memref.alloc
  gpu.func @allocation_and_attribution(%v: f32, %i: index) workgroup(%a: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    %b = memref.alloc() : !floats
    memref.store %v, %a[%t] : !floats
    gpu.barrier
    %from_a = memref.load %a[%i] : !floats
    gpu.barrier
    memref.store %v, %b[%t] : !floats
    gpu.barrier
    %from_b = memref.load %b[%i] : !floats
    gpu.return
  }

  // CHECK-LABEL: func @constant_in_a_dynamic_type(
  // CHECK: memref.view %{{.*}}[%{{.*}}][%c64] : memref<256xi8
  gpu.func @constant_in_a_dynamic_type(%v: f32, %i: index) workgroup(%a: !floats) kernel {
    %n = arith.constant 64 : index
    %b = memref.alloc(%n) : memref<?xf32, #gpu.address_space<workgroup>>
    memref.store %v, %a[%i] : !floats
    gpu.barrier
    memref.store %v, %b[%i] : memref<?xf32, #gpu.address_space<workgroup>>
    gpu.return
  }

  // CHECK-LABEL: func @dynamic_size(
  // CHECK-NOT: xi8
  gpu.func @dynamic_size(%v: f32, %i: index, %n: index) workgroup(%a: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    %b = memref.alloc(%n) : memref<?xf32, #gpu.address_space<workgroup>>
    memref.store %v, %a[%t] : !floats
    gpu.barrier
    %from_a = memref.load %a[%i] : !floats
    gpu.barrier
    memref.store %v, %b[%t] : memref<?xf32, #gpu.address_space<workgroup>>
    gpu.return
  }

  // CHECK-LABEL: func @free_of_either(
  // CHECK-NOT: xi8
  gpu.func @free_of_either(%v: f32, %i: index, %flag: i1) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    %a = memref.alloc() : !floats
    %b = memref.alloc() : !floats
    memref.store %v, %a[%t] : !floats
    gpu.barrier
    %from_a = memref.load %a[%i] : !floats
    gpu.barrier
    memref.store %v, %b[%t] : !floats
    gpu.barrier
    %from_b = memref.load %b[%i] : !floats
    %either = arith.select %flag, %a, %b : !floats
    memref.dealloc %either : !floats
    gpu.return
  }

  // CHECK-LABEL: func @allocated_by_each_iteration_of_a_forall(
  // CHECK-NOT: xi8
  gpu.func @allocated_by_each_iteration_of_a_forall(%v: f32, %i: index) workgroup(%a: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    memref.store %v, %a[%t] : !floats
    gpu.barrier
    %from_a = memref.load %a[%i] : !floats
    gpu.barrier
    scf.forall (%u) in (2) {
      %b = memref.alloc() : !floats
      memref.store %v, %b[%t] : !floats
    }
    gpu.return
  }

  // CHECK-LABEL: func @several_blocks(
  // CHECK-NOT: xi8
  gpu.func @several_blocks(%v: f32, %i: index, %flag: i1) workgroup(%a: !floats, %b: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    cf.br ^again
  ^again:
    memref.store %v, %a[%t] : !floats
    gpu.barrier
    %from_a = memref.load %a[%i] : !floats
    gpu.barrier
    memref.store %v, %b[%t] : !floats
    gpu.barrier
    %from_b = memref.load %b[%i] : !floats
    cf.cond_br %flag, ^again, ^done
  ^done:
    gpu.return
  }

  // CHECK-LABEL: func @layout_of_its_own(
  // CHECK-NOT: xi8
  gpu.func @layout_of_its_own(%v: f32, %i: index) workgroup(%a: !floats) kernel {
    %b = memref.alloc() : memref<64xf32, strided<[2]>, #gpu.address_space<workgroup>>
    memref.store %v, %a[%i] : !floats
    gpu.barrier
    memref.store %v, %b[%i] : memref<64xf32, strided<[2]>, #gpu.address_space<workgroup>>
    gpu.return
  }

  // CHECK-LABEL: func @reallocated(
  // CHECK-NOT: xi8
  gpu.func @reallocated(%v: f32, %i: index) workgroup(%a: !floats) kernel {
    memref.store %v, %a[%i] : !floats
    gpu.barrier
    %b = memref.alloc() : !floats
    memref.store %v, %b[%i] : !floats
    %c = memref.realloc %b : !floats to !floats
    memref.store %v, %c[%i] : !floats
    gpu.return
  }

  // CHECK-LABEL: func @allocated_in_an_unknown_op(
  // CHECK-NOT: xi8
  gpu.func @allocated_in_an_unknown_op(%v: f32, %i: index) workgroup(%a: !floats) kernel {
    memref.store %v, %a[%i] : !floats
    gpu.barrier
    "test.later"() ({
      %b = memref.alloc() : !floats
      memref.store %v, %b[%i] : !floats
      "test.end"() : () -> ()
    }) : () -> ()
    gpu.return
  }

  // CHECK-LABEL: func @barriers_that_a_branch_skips(
  // CHECK-NOT: xi8
  gpu.func @barriers_that_a_branch_skips(%v: f32, %i: index, %flag: i1) kernel {
    %a = memref.alloc() : !floats
    memref.store %v, %a[%i] : !floats
    cf.cond_br %flag, ^wait, ^next
  ^wait:
    gpu.barrier
    cf.br ^next
  ^next:
    %b = memref.alloc() : !floats
    memref.store %v, %b[%i] : !floats
    gpu.return
  }

  // CHECK-LABEL: func @barrier_for_workgroup_memory(
  // CHECK-SAME: memref<256xi8
  gpu.func @barrier_for_workgroup_memory(%v: f32, %i: index) workgroup(%a: !floats, %b: !floats) kernel {
    memref.store %v, %a[%i] : !floats
    gpu.barrier {address_spaces = [#gpu.address_space<workgroup>]}
    memref.store %v, %b[%i] : !floats
    gpu.return
  }

  // CHECK-LABEL: func @barrier_for_global_memory(
  // CHECK-NOT: xi8
  gpu.func @barrier_for_global_memory(%v: f32, %i: index) workgroup(%a: !floats, %b: !floats) kernel {
    memref.store %v, %a[%i] : !floats
    gpu.barrier {address_spaces = [#gpu.address_space<global>]}
    memref.store %v, %b[%i] : !floats
    gpu.return
  }
}

// Its attributions cannot state an alignment.
// CHECK-LABEL: func @launch(
// CHECK: workgroup(%[[RAW:.*]] : memref<271xi8
// CHECK-NEXT: memref.extract_aligned_pointer_as_index %[[RAW]]
// CHECK: %[[GAP:.*]] = arith.andi
// CHECK-NEXT: memref.view %[[RAW]][%[[GAP]]][] {{.*}} to memref<256xi8
func.func @launch(%v: f32, %i: index, %n: index) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%t, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) workgroup(%a: !floats, %b: !floats) {
    memref.store %v, %a[%t] : !floats
    gpu.barrier
    %from_a = memref.load %a[%i] : !floats
    gpu.barrier
    memref.store %v, %b[%t] : !floats
    gpu.barrier
    %from_b = memref.load %b[%i] : !floats
    gpu.terminator
  }
  return
}

// CHECK-LABEL: func @kernel_as_a_function(
// CHECK: memref<256xi8
func.func @kernel_as_a_function(%v: f32, %i: index) {
  %t = gpu.thread_id x
  %a = memref.alloc() : !floats
  %b = memref.alloc() : !floats
  memref.store %v, %a[%t] : !floats
  gpu.barrier
  %from_a = memref.load %a[%i] : !floats
  gpu.barrier
  memref.store %v, %b[%t] : !floats
  gpu.barrier
  %from_b = memref.load %b[%i] : !floats
  return
}

// CHECK-LABEL: func @called_again_without_a_barrier(
// CHECK-NOT: xi8
func.func @called_again_without_a_barrier(%v: f32, %i: index) {
  %t = gpu.thread_id x
  %a = memref.alloc() : !floats
  %b = memref.alloc() : !floats
  memref.store %v, %a[%t] : !floats
  gpu.barrier
  %from_a = memref.load %a[%i] : !floats
  gpu.barrier
  memref.store %v, %b[%t] : !floats
  gpu.barrier
  %from_b = memref.load %b[%i] : !floats
  return
}

// CHECK-LABEL: func @called_again_after_a_barrier(
// CHECK: memref<256xi8
func.func @called_again_after_a_barrier(%v: f32, %i: index) {
  %t = gpu.thread_id x
  %a = memref.alloc() : !floats
  %b = memref.alloc() : !floats
  memref.store %v, %a[%t] : !floats
  gpu.barrier
  %from_a = memref.load %a[%i] : !floats
  gpu.barrier
  memref.store %v, %b[%t] : !floats
  gpu.barrier
  %from_b = memref.load %b[%i] : !floats
  gpu.barrier
  return
}

// CHECK-LABEL: func @caller(
func.func @caller(%v: f32, %i: index) {
  func.call @called_again_without_a_barrier(%v, %i) : (f32, index) -> ()
  func.call @called_again_after_a_barrier(%v, %i) : (f32, index) -> ()
  return
}

// CHECK-LABEL: func @host_code(
// CHECK-NOT: xi8
func.func @host_code(%v: f32, %i: index) {
  %a = memref.alloc() : !floats
  %unused = memref.alloc() : !floats
  memref.store %v, %a[%i] : !floats
  return
}
