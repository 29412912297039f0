// RUN: memopt-opt %s --memopt-plan=insert-barriers | FileCheck %s
// RUN: memopt-opt %s --memopt-plan="insert-barriers remarks" -o /dev/null 2>&1 | FileCheck %s --check-prefix=REMARK

// REMARK-NOT: kept
// REMARK: added a barrier here
// REMARK: packed 2 workgroup buffers of 512 B into 256 B
// REMARK: no unconditional barrier separates it

!floats = memref<64xf32, #gpu.address_space<workgroup>>

gpu.module @kernels {
  // CHECK-LABEL: func @between_two_buffers(
  // CHECK-SAME: memref<256xi8
  // CHECK: memref.load
  // CHECK-NEXT: gpu.barrier
  // CHECK-NEXT: memref.store
  gpu.func @between_two_buffers(%v: f32, %i: index) workgroup(%a: !floats, %b: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    memref.store %v, %a[%t] : !floats
    gpu.barrier
    %from_a = memref.load %a[%i] : !floats
    memref.store %v, %b[%t] : !floats
    gpu.barrier
    %from_b = memref.load %b[%i] : !floats
    gpu.return
  }

  // CHECK-LABEL: func @on_the_back_edge(
  // CHECK-SAME: memref<256xi8
  // CHECK: affine.for
  // CHECK-NEXT: memref.store
  // CHECK-COUNT-2: memref.load
  // CHECK-NEXT: gpu.barrier
  // CHECK-NEXT: }
  gpu.func @on_the_back_edge(%v: f32, %i: index, %n: index) workgroup(%a: !floats, %b: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    affine.for %k = 0 to %n {
      memref.store %v, %a[%t] : !floats
      gpu.barrier
      %from_a = memref.load %a[%i] : !floats
      gpu.barrier
      memref.store %v, %b[%t] : !floats
      gpu.barrier
      %from_b = memref.load %b[%i] : !floats
    }
    gpu.return
  }

  // CHECK-LABEL: func @nothing_to_gain(
  // CHECK-NOT: gpu.barrier
  gpu.func @nothing_to_gain(%v: f32, %i: index) workgroup(%a: !floats, %b: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    memref.store %v, %a[%t] : !floats
    memref.store %v, %b[%t] : !floats
    %from_a = memref.load %a[%i] : !floats
    gpu.return
  }

  // CHECK-LABEL: func @not_where_threads_diverge(
  // CHECK-NOT: gpu.barrier
  gpu.func @not_where_threads_diverge(%v: f32, %flag: i1) workgroup(%a: !floats, %b: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    scf.if %flag {
      memref.store %v, %a[%t] : !floats
      memref.store %v, %b[%t] : !floats
    }
    gpu.return
  }

  // CHECK-LABEL: func @not_in_a_loop_without_one(
  // CHECK-NOT: gpu.barrier
  gpu.func @not_in_a_loop_without_one(%v: f32, %n: index) workgroup(%a: !floats, %b: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    affine.for %k = 0 to %n {
      memref.store %v, %a[%t] : !floats
      memref.store %v, %b[%t] : !floats
    }
    gpu.return
  }
}

// CHECK-LABEL: func @not_in_a_function_without_one(
// CHECK-NOT: gpu.barrier
func.func @not_in_a_function_without_one(%v: f32, %i: index) {
  %t = gpu.thread_id x
  %a = memref.alloc() : !floats
  %b = memref.alloc() : !floats
  memref.store %v, %a[%t] : !floats
  memref.store %v, %b[%t] : !floats
  return
}

// REMARK: it is carried out of its block
// CHECK-LABEL: func @used_in_a_later_block(
// CHECK-NOT: gpu.barrier
func.func @used_in_a_later_block(%v: f32) {
  %t = gpu.thread_id x
  scf.execute_region {
    %a = memref.alloc() : !floats
    cf.br ^later
  ^later:
    memref.store %v, %a[%t] : !floats
    scf.yield
  }
  return
}

// REMARK: it is not allocated in a GPU kernel
// CHECK-LABEL: func @not_on_the_host(
// CHECK-NOT: gpu.barrier
func.func @not_on_the_host(%v: f32, %i: index) {
  %a = memref.alloc() : !floats
  memref.store %v, %a[%i] : !floats
  return
}
