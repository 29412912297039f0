// A `func.func` can be GPU code too, and then runs on many threads.

// RUN: memopt-opt %s --memopt-atomic-mutex | FileCheck %s

// CHECK-LABEL: @in_a_gpu_module
// CHECK: memref.atomic_rmw
gpu.module @device {
  func.func @in_a_gpu_module(%count: memref<i32>, %v: i32) {
    scf.execute_region no_inline {
      %old = memref.load %count[] : memref<i32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %count[] : memref<i32>
      scf.yield
    } {memopt.atomic}
    return
  }
}

// CHECK-LABEL: @marked
// CHECK: memref.atomic_rmw
module {
  func.func @marked(%count: memref<i32>, %v: i32) attributes {gpu.kernel} {
    scf.execute_region no_inline {
      %old = memref.load %count[] : memref<i32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %count[] : memref<i32>
      scf.yield
    } {memopt.atomic}
    return
  }
}

// CHECK-LABEL: @with_a_device_op
// CHECK: memref.atomic_rmw
module {
  func.func @with_a_device_op(%count: memref<i32>, %v: i32) {
    amdgpu.lds_barrier
    scf.execute_region no_inline {
      %old = memref.load %count[] : memref<i32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %count[] : memref<i32>
      scf.yield
    } {memopt.atomic}
    return
  }
}

// CHECK-LABEL: @called_by_a_kernel
// CHECK: memref.atomic_rmw
module {
  func.func private @called_by_a_kernel(%count: memref<i32>, %v: i32) {
    scf.execute_region no_inline {
      %old = memref.load %count[] : memref<i32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %count[] : memref<i32>
      scf.yield
    } {memopt.atomic}
    return
  }

  func.func @kernel(%count: memref<i32>, %v: i32) attributes {gpu.kernel} {
    call @called_by_a_kernel(%count, %v) : (memref<i32>, i32) -> ()
    return
  }
}

// Device ops in a launch leave the function around it on one thread.
// CHECK-LABEL: @host
// CHECK-NOT: atomic
module {
  func.func @host(%count: memref<i32>, %v: i32, %n: index) {
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
               threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
      gpu.barrier
      gpu.terminator
    }
    scf.execute_region no_inline {
      %old = memref.load %count[] : memref<i32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %count[] : memref<i32>
      scf.yield
    } {memopt.atomic}
    return
  }
}
