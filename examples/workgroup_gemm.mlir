// C = transpose(relu(A * B)) in f16 with f32 sums, one 16x16 tile per workgroup of 16x16 threads.
// The main loop stages tiles of A and B in workgroup memory. The epilogue stages the result there
// too, so that neighbouring threads write neighbouring elements of C. The barrier that ends each
// iteration separates the two, and the result can take the place of the tiles:
//
//   memopt-report examples/workgroup_gemm.mlir --optimize
gpu.module @kernels {
  gpu.func @gemm(%a: memref<32x64xf16>, %b: memref<64x32xf16>, %c: memref<32x32xf32>)
      workgroup(%a_tile: memref<16x16xf16, #gpu.address_space<workgroup>>,
                %b_tile: memref<16x16xf16, #gpu.address_space<workgroup>>,
                %c_tile: memref<16x16xf32, #gpu.address_space<workgroup>>)
      kernel attributes {known_block_size = array<i32: 16, 16, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c16 = arith.constant 16 : index
    %c64 = arith.constant 64 : index
    %zero = arith.constant 0.0 : f32
    %x = gpu.thread_id x
    %y = gpu.thread_id y
    %block_x = gpu.block_id x
    %block_y = gpu.block_id y
    %top = arith.muli %block_y, %c16 : index
    %left = arith.muli %block_x, %c16 : index
    %row = arith.addi %top, %y : index
    %column = arith.addi %left, %x : index

    %sum = scf.for %k0 = %c0 to %c64 step %c16 iter_args(%outer = %zero) -> f32 {
      %a_k = arith.addi %k0, %x : index
      %b_k = arith.addi %k0, %y : index
      %a_in = memref.load %a[%row, %a_k] : memref<32x64xf16>
      %b_in = memref.load %b[%b_k, %column] : memref<64x32xf16>
      memref.store %a_in, %a_tile[%y, %x] : memref<16x16xf16, #gpu.address_space<workgroup>>
      memref.store %b_in, %b_tile[%y, %x] : memref<16x16xf16, #gpu.address_space<workgroup>>
      gpu.barrier
      %partial = scf.for %k = %c0 to %c16 step %c1 iter_args(%inner = %outer) -> f32 {
        %lhs = memref.load %a_tile[%y, %k] : memref<16x16xf16, #gpu.address_space<workgroup>>
        %rhs = memref.load %b_tile[%k, %x] : memref<16x16xf16, #gpu.address_space<workgroup>>
        %lhs_wide = arith.extf %lhs : f16 to f32
        %rhs_wide = arith.extf %rhs : f16 to f32
        %product = arith.mulf %lhs_wide, %rhs_wide : f32
        %next = arith.addf %inner, %product : f32
        scf.yield %next : f32
      }
      gpu.barrier
      scf.yield %partial : f32
    }

    %relu = arith.maximumf %sum, %zero : f32
    memref.store %relu, %c_tile[%y, %x] : memref<16x16xf32, #gpu.address_space<workgroup>>
    gpu.barrier
    %out = memref.load %c_tile[%x, %y] : memref<16x16xf32, #gpu.address_space<workgroup>>
    %out_row = arith.addi %left, %y : index
    %out_column = arith.addi %top, %x : index
    memref.store %out, %c[%out_row, %out_column] : memref<32x32xf32>
    gpu.return
  }
}
