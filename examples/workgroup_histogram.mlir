// 256 threads count their keys into eight bins of workgroup memory, and multiply them into eight
// more. The first region becomes one atomic instruction, and the second a compare-and-swap loop:
//
//   memopt-opt examples/workgroup_histogram.mlir --memopt-atomic-mutex=remarks
!bins = memref<8xi32, #gpu.address_space<workgroup>>
gpu.module @kernels {
  gpu.func @histogram(%keys: memref<256xi32>, %out: memref<2x8xi32>)
      workgroup(%counts: !bins, %products: !bins)
      kernel attributes {known_block_size = array<i32: 256, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %me = gpu.thread_id x
    %owns_bin = arith.cmpi ult, %me, %c8 : index
    scf.if %owns_bin {
      memref.store %zero, %counts[%me] : !bins
      memref.store %one, %products[%me] : !bins
    }
    gpu.barrier

    %key = memref.load %keys[%me] : memref<256xi32>
    %key_index = arith.index_castui %key : i32 to index
    %bin = arith.remui %key_index, %c8 : index
    %odd = arith.ori %key, %one : i32
    scf.execute_region no_inline {
      %old = memref.load %counts[%bin] : !bins
      %new = arith.addi %old, %one : i32
      memref.store %new, %counts[%bin] : !bins
      scf.yield
    } {memopt.atomic}
    scf.execute_region no_inline {
      %old = memref.load %products[%bin] : !bins
      %new = arith.muli %old, %odd : i32
      memref.store %new, %products[%bin] : !bins
      scf.yield
    } {memopt.atomic}
    gpu.barrier

    scf.if %owns_bin {
      %count = memref.load %counts[%me] : !bins
      %product = memref.load %products[%me] : !bins
      memref.store %count, %out[%c0, %me] : memref<2x8xi32>
      memref.store %product, %out[%c1, %me] : memref<2x8xi32>
    }
    gpu.return
  }
}
