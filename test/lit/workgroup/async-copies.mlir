// RUN: memopt-opt %s --memopt-plan --allow-unregistered-dialect | FileCheck %s

!floats = memref<64xf32, #gpu.address_space<workgroup>>

gpu.module @kernels {
  // CHECK-LABEL: func @waited_before_the_barrier(
  // CHECK-SAME: memref<256xi8
  gpu.func @waited_before_the_barrier(%v: f32, %i: index, %g: memref<64xf32>) workgroup(%a: !floats, %b: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    %copy = nvgpu.device_async_copy %g[%t], %a[%t], 1 : memref<64xf32> to !floats
    %group = nvgpu.device_async_create_group %copy
    nvgpu.device_async_wait %group
    gpu.barrier
    memref.store %v, %b[%t] : !floats
    gpu.barrier
    %from_b = memref.load %b[%i] : !floats
    gpu.return
  }

  // CHECK-LABEL: func @waited_after_the_barrier(
  // CHECK-NOT: xi8
  gpu.func @waited_after_the_barrier(%v: f32, %i: index, %g: memref<64xf32>) workgroup(%a: !floats, %b: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    %copy = nvgpu.device_async_copy %g[%t], %a[%t], 1 : memref<64xf32> to !floats
    %group = nvgpu.device_async_create_group %copy
    gpu.barrier
    nvgpu.device_async_wait %group
    memref.store %v, %b[%t] : !floats
    gpu.barrier
    %from_b = memref.load %b[%i] : !floats
    gpu.return
  }

  // CHECK-LABEL: func @never_waited(
  // CHECK-NOT: xi8
  gpu.func @never_waited(%v: f32, %i: index, %g: memref<64xf32>) workgroup(%a: !floats, %b: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    %copy = nvgpu.device_async_copy %g[%t], %a[%t], 1 : memref<64xf32> to !floats
    %group = nvgpu.device_async_create_group %copy
    gpu.barrier
    memref.store %v, %b[%t] : !floats
    gpu.barrier
    %from_b = memref.load %b[%i] : !floats
    gpu.return
  }

  // CHECK-LABEL: func @one_group_may_be_pending(
  // CHECK-NOT: xi8
  gpu.func @one_group_may_be_pending(%v: f32, %i: index, %g: memref<64xf32>) workgroup(%a: !floats, %b: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    %copy = nvgpu.device_async_copy %g[%t], %a[%t], 1 : memref<64xf32> to !floats
    %group = nvgpu.device_async_create_group %copy
    nvgpu.device_async_wait %group {numGroups = 1 : i32}
    gpu.barrier
    memref.store %v, %b[%t] : !floats
    gpu.barrier
    %from_b = memref.load %b[%i] : !floats
    gpu.return
  }

  // CHECK-LABEL: func @conditional_wait(
  // CHECK-NOT: xi8
  gpu.func @conditional_wait(%v: f32, %i: index, %flag: i1, %g: memref<64xf32>) workgroup(%a: !floats, %b: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    %copy = nvgpu.device_async_copy %g[%t], %a[%t], 1 : memref<64xf32> to !floats
    %group = nvgpu.device_async_create_group %copy
    scf.if %flag {
      nvgpu.device_async_wait %group
    }
    gpu.barrier
    memref.store %v, %b[%t] : !floats
    gpu.barrier
    %from_b = memref.load %b[%i] : !floats
    gpu.return
  }

  // CHECK-LABEL: func @wait_for_an_earlier_group(
  // CHECK-NOT: xi8
  gpu.func @wait_for_an_earlier_group(%v: f32, %i: index, %g: memref<64xf32>) workgroup(%a: !floats, %b: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    %earlier = nvgpu.device_async_create_group
    gpu.barrier
    %copy = nvgpu.device_async_copy %g[%t], %a[%t], 1 : memref<64xf32> to !floats
    %group = nvgpu.device_async_create_group %copy
    nvgpu.device_async_wait %earlier
    gpu.barrier
    memref.store %v, %b[%t] : !floats
    gpu.barrier
    %from_b = memref.load %b[%i] : !floats
    gpu.return
  }

  // CHECK-LABEL: func @not_in_a_group(
  // CHECK-NOT: xi8
  gpu.func @not_in_a_group(%v: f32, %i: index, %g: memref<64xf32>) workgroup(%a: !floats, %b: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    %group = nvgpu.device_async_create_group
    gpu.barrier
    %copy = nvgpu.device_async_copy %g[%t], %a[%t], 1 : memref<64xf32> to !floats
    nvgpu.device_async_wait %group {numGroups = 0 : i32}
    gpu.barrier
    memref.store %v, %b[%t] : !floats
    gpu.barrier
    %from_b = memref.load %b[%i] : !floats
    gpu.return
  }

  // CHECK-LABEL: func @token_leaves_the_loop(
  // CHECK-SAME: memref<256xi8
  gpu.func @token_leaves_the_loop(%v: f32, %i: index, %n: index, %g: memref<64xf32>) workgroup(%a: !floats, %b: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    %none = nvgpu.device_async_create_group
    gpu.barrier
    %last = affine.for %k = 0 to %n iter_args(%previous = %none) -> !nvgpu.device.async.token {
      %copy = nvgpu.device_async_copy %g[%t], %a[%t], 1 : memref<64xf32> to !floats
      %group = nvgpu.device_async_create_group %copy
      affine.yield %group : !nvgpu.device.async.token
    }
    nvgpu.device_async_wait %last
    gpu.barrier
    memref.store %v, %b[%t] : !floats
    gpu.barrier
    %from_b = memref.load %b[%i] : !floats
    gpu.return
  }

  func.func @start_copy(%g: memref<64xf32>, %a: !floats, %t: index) {
    %copy = nvgpu.device_async_copy %g[%t], %a[%t], 1 : memref<64xf32> to !floats
    %group = nvgpu.device_async_create_group %copy
    return
  }

  // CHECK-LABEL: func @copy_in_a_callee(
  // CHECK-NOT: xi8
  gpu.func @copy_in_a_callee(%v: f32, %i: index, %g: memref<64xf32>) workgroup(%a: !floats, %b: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    func.call @start_copy(%g, %a, %t) : (memref<64xf32>, !floats, index) -> ()
    gpu.barrier
    memref.store %v, %b[%t] : !floats
    gpu.barrier
    %from_b = memref.load %b[%i] : !floats
    gpu.return
  }

  // CHECK-LABEL: func @copy_outlasts_its_iteration(
  // CHECK-NOT: xi8
  gpu.func @copy_outlasts_its_iteration(%v: f32, %i: index, %n: index, %g: memref<64xf32>) workgroup(%b: !floats) kernel {
    affine.for %k = 0 to %n {
      gpu.barrier
      %a = memref.alloc() : !floats
      %copy = nvgpu.device_async_copy %g[%i], %a[%i], 1 : memref<64xf32> to !floats
    }
    %group = nvgpu.device_async_create_group
    nvgpu.device_async_wait %group
    gpu.barrier
    memref.store %v, %b[%i] : !floats
    gpu.return
  }

  // CHECK-LABEL: func @another_token_leaves_the_loop(
  // CHECK-NOT: xi8
  gpu.func @another_token_leaves_the_loop(%v: f32, %i: index, %n: index, %g: memref<64xf32>) workgroup(%a: !floats, %b: !floats) kernel {
    %none = nvgpu.device_async_create_group
    gpu.barrier
    %last:2 = affine.for %k = 0 to %n iter_args(%x = %none, %y = %none) -> (!nvgpu.device.async.token, !nvgpu.device.async.token) {
      %copy = nvgpu.device_async_copy %g[%i], %a[%i], 1 : memref<64xf32> to !floats
      %group = nvgpu.device_async_create_group %copy
      affine.yield %group, %none : !nvgpu.device.async.token, !nvgpu.device.async.token
    }
    nvgpu.device_async_wait %last#1
    gpu.barrier
    memref.store %v, %b[%i] : !floats
    gpu.return
  }

  // CHECK-LABEL: func @wait_for_the_previous_iteration(
  // CHECK-NOT: xi8
  gpu.func @wait_for_the_previous_iteration(%v: f32, %i: index, %n: index, %g: memref<64xf32>) workgroup(%a: !floats, %b: !floats) kernel {
    %none = nvgpu.device_async_create_group
    gpu.barrier
    %last = affine.for %k = 0 to %n iter_args(%previous = %none) -> !nvgpu.device.async.token {
      %copy = nvgpu.device_async_copy %g[%i], %a[%i], 1 : memref<64xf32> to !floats
      %group = nvgpu.device_async_create_group %copy
      nvgpu.device_async_wait %previous
      affine.yield %group : !nvgpu.device.async.token
    }
    gpu.barrier
    memref.store %v, %b[%i] : !floats
    gpu.return
  }
}
