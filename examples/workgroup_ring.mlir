// Each thread passes a value to its neighbour through three buffers in turn, and through a fourth
// as an integer, five times over. Only consecutive buffers are live together, as are the last and
// the first, so two buffers' worth of workgroup memory is enough:
//
//   memopt-report examples/workgroup_ring.mlir --optimize
!floats = memref<256xf32, #gpu.address_space<workgroup>>
!words = memref<256xi32, #gpu.address_space<workgroup>>
gpu.module @kernels {
  gpu.func @ring(%in: memref<256xf32>, %out: memref<256xf32>)
      workgroup(%a: !floats, %b: !floats, %c: !floats, %d: !words)
      kernel attributes {known_block_size = array<i32: 256, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c5 = arith.constant 5 : index
    %c33 = arith.constant 33 : index
    %c256 = arith.constant 256 : index
    %me = gpu.thread_id x
    %ahead = arith.addi %me, %c33 : index
    %neighbour = arith.remui %ahead, %c256 : index
    %own = memref.load %in[%me] : memref<256xf32>

    %result = scf.for %round = %c0 to %c5 step %c1 iter_args(%carried = %own) -> f32 {
      memref.store %carried, %a[%me] : !floats
      gpu.barrier
      %from_a = memref.load %a[%neighbour] : !floats
      %sum = arith.addf %from_a, %own : f32
      memref.store %sum, %b[%me] : !floats
      gpu.barrier
      %from_b = memref.load %b[%neighbour] : !floats
      %larger = arith.maximumf %from_b, %own : f32
      memref.store %larger, %c[%me] : !floats
      gpu.barrier
      %from_c = memref.load %c[%neighbour] : !floats
      %rounded = arith.fptosi %from_c : f32 to i32
      memref.store %rounded, %d[%me] : !words
      gpu.barrier
      %from_d = memref.load %d[%neighbour] : !words
      %next = arith.sitofp %from_d : i32 to f32
      scf.yield %next : f32
    }
    memref.store %result, %out[%me] : memref<256xf32>
    gpu.return
  }
}
