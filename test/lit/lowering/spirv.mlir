// What lowers to SPIR-V with stock passes still does so after ours. SPIR-V has no view of bytes,
// so only buffers of one type share storage, by becoming one buffer.

// DEFINE: %{lower} = mlir-opt --map-memref-spirv-storage-class --convert-gpu-to-spirv
// RUN: cat %s | %{lower} | grep 'GlobalVariable.*Workgroup>' | count 8
// RUN: memopt-opt %s --memopt-pipeline | %{lower} | grep 'GlobalVariable.*Workgroup>' | count 6
// RUN: memopt-opt %s --memopt-alias --memopt-plan=insert-barriers | %{lower} | grep 'GlobalVariable.*Workgroup>' | count 5
// RUN: memopt-opt %s --memopt-plan=remarks 2>%t | FileCheck %s --implicit-check-not=memref.view
// RUN: FileCheck %s --check-prefix=REMARK < %t

!numbered = memref<32xf32, 3>
!floats = memref<32xf32, #spirv.storage_class<Workgroup>>
!words = memref<32xi32, #spirv.storage_class<Workgroup>>
#entry = #spirv.entry_point_abi<workgroup_size = [32, 1, 1]>
#target = #spirv.target_env<#spirv.vce<v1.3, [Shader], [SPV_KHR_storage_buffer_storage_class]>, #spirv.resource_limits<>>

module attributes {gpu.container_module, spirv.target_env = #target} {
  gpu.module @kernels {
    // CHECK-LABEL: func @one_type
    // CHECK:         %[[BOTH:.*]] = memref.alloc()
    // CHECK-NOT:     memref.alloc()
    // CHECK-COUNT-2: memref.store %{{.*}}, %[[BOTH]]
    // CHECK:         memref.dealloc %[[BOTH]]
    // CHECK-NEXT:    gpu.return
    gpu.func @one_type(%out: memref<32xf32>, %v: f32) kernel attributes {spirv.entry_point_abi = #entry} {
      %me = gpu.thread_id x
      %first = arith.constant 0 : index
      %a = memref.alloc() : !numbered
      memref.store %v, %a[%me] : !numbered
      gpu.barrier
      %from_a = memref.load %a[%first] : !numbered
      memref.dealloc %a : !numbered
      gpu.barrier
      %b = memref.alloc() : !numbered
      memref.store %from_a, %b[%me] : !numbered
      gpu.barrier
      %from_b = memref.load %b[%first] : !numbered
      memref.dealloc %b : !numbered
      memref.store %from_b, %out[%me] : memref<32xf32>
      gpu.return
    }

    // The buffer that stays was made in a branch, and the other is used after it.
    // CHECK-LABEL: func @made_in_a_branch
    // CHECK-NEXT:    memref.alloc()
    // CHECK-NOT:     memref.{{(de)?}}alloc
    gpu.func @made_in_a_branch(%out: memref<32xf32>, %v: f32) kernel attributes {spirv.entry_point_abi = #entry} {
      %me = gpu.thread_id x
      %first = arith.constant 0 : index
      %leads = arith.cmpi eq, %me, %first : index
      scf.if %leads {
        %a = memref.alloc() : !floats
        memref.store %v, %a[%me] : !floats
        %from_a = memref.load %a[%me] : !floats
        memref.store %from_a, %out[%me] : memref<32xf32>
      }
      gpu.barrier
      %b = memref.alloc() : !floats
      memref.store %v, %b[%me] : !floats
      gpu.barrier
      %from_b = memref.load %b[%first] : !floats
      memref.store %from_b, %out[%me] : memref<32xf32>
      gpu.return
    }

    // CHECK-LABEL:   func @two_types
    // CHECK-COUNT-2:   memref.alloc()
    // REMARK-DAG: kept memref<32xi32, {{.*}}: no unconditional barrier separates it from one of its type, as SPIR-V needs{{$}}
    gpu.func @two_types(%out: memref<32xi32>, %v: f32) kernel attributes {spirv.entry_point_abi = #entry} {
      %me = gpu.thread_id x
      %first = arith.constant 0 : index
      %a = memref.alloc() : !floats
      %b = memref.alloc() : !words
      memref.store %v, %a[%me] : !floats
      gpu.barrier
      %from_a = memref.load %a[%first] : !floats
      %bits = arith.bitcast %from_a : f32 to i32
      gpu.barrier
      memref.store %bits, %b[%me] : !words
      gpu.barrier
      %from_b = memref.load %b[%first] : !words
      memref.store %from_b, %out[%me] : memref<32xi32>
      gpu.return
    }

    // CHECK-LABEL:   func @no_barrier
    // CHECK-COUNT-2:   memref.alloc()
    // REMARK-DAG: kept memref<32xf32, {{.*}}; insert-barriers would add one
    gpu.func @no_barrier(%out: memref<32xf32>, %v: f32) kernel attributes {spirv.entry_point_abi = #entry} {
      %me = gpu.thread_id x
      %first = arith.constant 0 : index
      %a = memref.alloc() : !floats
      %b = memref.alloc() : !floats
      memref.store %v, %a[%me] : !floats
      gpu.barrier
      %from_a = memref.load %a[%first] : !floats
      memref.store %from_a, %b[%me] : !floats
      gpu.barrier
      %from_b = memref.load %b[%first] : !floats
      memref.store %from_b, %out[%me] : memref<32xf32>
      gpu.return
    }
  }
}
