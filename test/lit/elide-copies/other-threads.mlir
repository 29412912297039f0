// An argument that overlaps no other is still shared by all the threads that run the function.

// RUN: memopt-opt %s --allow-unregistered-dialect --memopt-elide-copies | FileCheck %s

!v = memref<64xf32>

func.func private @external()

func.func private @wait() {
  gpu.barrier
  return
}

func.func private @log() {
  vector.print str "here"
  return
}

// CHECK-LABEL: @across_a_barrier
// CHECK: memref.copy
func.func @across_a_barrier(%shared: !v {llvm.noalias}, %i: index, %j: index, %flag: memref<i32>) {
  %old = memref.alloc() : !v
  memref.copy %shared, %old : !v to !v
  omp.barrier
  %x = memref.load %old[%i] : !v
  memref.store %x, %shared[%j] : !v
  return
}

// CHECK-LABEL: @across_a_callee_that_waits
// CHECK: memref.copy
func.func @across_a_callee_that_waits(%shared: !v {llvm.noalias}, %i: index, %j: index, %flag: memref<i32>) {
  %old = memref.alloc() : !v
  memref.copy %shared, %old : !v to !v
  call @wait() : () -> ()
  %x = memref.load %old[%i] : !v
  memref.store %x, %shared[%j] : !v
  return
}

// CHECK-LABEL: @across_an_atomic_region
// CHECK: memref.copy
func.func @across_an_atomic_region(%shared: !v {llvm.noalias}, %i: index, %j: index, %flag: memref<i32>) {
  %old = memref.alloc() : !v
  memref.copy %shared, %old : !v to !v
  scf.execute_region no_inline {
    scf.yield
  } {memopt.atomic}
  %x = memref.load %old[%i] : !v
  memref.store %x, %shared[%j] : !v
  return
}

// CHECK-LABEL: @across_any_call_on_a_gpu
// CHECK: memref.copy
func.func @across_any_call_on_a_gpu(%shared: !v {llvm.noalias}, %i: index, %j: index, %flag: memref<i32>) {
  %old = memref.alloc() : !v
  memref.copy %shared, %old : !v to !v
  %lane = gpu.lane_id
  call @external() : () -> ()
  %x = memref.load %old[%i] : !v
  memref.store %x, %shared[%j] : !v
  return
}

// CHECK-LABEL: @on_a_gpu_without_a_fence
// CHECK-NOT: memref.copy
func.func @on_a_gpu_without_a_fence(%shared: !v {llvm.noalias}, %i: index, %j: index, %flag: memref<i32>) {
  %old = memref.alloc() : !v
  memref.copy %shared, %old : !v to !v
  %lane = gpu.lane_id
  %x = memref.load %old[%i] : !v
  memref.store %x, %shared[%j] : !v
  return
}

// CHECK-LABEL: @across_calls_that_order_nothing
// CHECK-NOT: memref.copy
func.func @across_calls_that_order_nothing(%shared: !v {llvm.noalias}, %i: index, %j: index, %flag: memref<i32>) {
  %old = memref.alloc() : !v
  memref.copy %shared, %old : !v to !v
  call @external() : () -> ()
  call @log() : () -> ()
  %x = memref.load %old[%i] : !v
  memref.store %x, %shared[%j] : !v
  return
}

// CHECK-LABEL: @across_threads_of_its_own
// CHECK-NOT: memref.copy
func.func @across_threads_of_its_own(%shared: !v {llvm.noalias}, %i: index, %j: index, %flag: memref<i32>) {
  %old = memref.alloc() : !v
  memref.copy %shared, %old : !v to !v
  %one = arith.constant 1 : i32
  scf.forall (%k) in (4) {
    %seen = memref.atomic_rmw addi %one, %flag[] : (i32, memref<i32>) -> i32
  }
  %x = memref.load %old[%i] : !v
  memref.store %x, %shared[%j] : !v
  return
}
