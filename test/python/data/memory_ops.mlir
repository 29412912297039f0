// One of each op that the table of semantics says uses a memref without passing it to a region.

!v = memref<4xf32>
!m = memref<4x4xf32>
!shared = memref<16x16xf16, #gpu.address_space<workgroup>>
!matrix = !gpu.mma_matrix<16x16xf16, "COp">

func.func @memref(%a: !v, %b: !v, %m: !m, %bytes: memref<16xi8>, %shape: memref<2xindex>,
                  %x: f32, %i: index, %which: i1) {
  %0 = memref.subview %a[0] [2] [1] : !v to memref<2xf32, strided<[1]>>
  %1 = memref.cast %a : !v to memref<?xf32>
  %2 = memref.view %bytes[%i][] : memref<16xi8> to !v
  %3 = memref.reinterpret_cast %a to offset: [0], sizes: [4], strides: [1] : !v to !v
  %4 = memref.expand_shape %a [[0, 1]] output_shape [2, 2] : !v into memref<2x2xf32>
  %5 = memref.collapse_shape %m [[0, 1]] : !m into memref<16xf32>
  %6 = memref.transpose %m (i, j) -> (j, i) : !m to memref<4x4xf32, strided<[1, 4]>>
  %7 = memref.memory_space_cast %a : !v to memref<4xf32, 1>
  %8 = memref.assume_alignment %a, 16 : !v
  %9 = memref.reshape %a(%shape) : (!v, memref<2xindex>) -> memref<2x2xf32>
  %10:4 = memref.extract_strided_metadata %a : !v -> memref<f32>, index, index, index
  %11 = memref.extract_aligned_pointer_as_index %a : !v -> index
  %12 = memref.dim %a, %i : !v
  %13 = memref.rank %a : !v
  %14 = memref.load %a[%i] : !v
  %15 = memref.atomic_rmw addf %x, %a[%i] : (f32, !v) -> f32
  %16 = memref.generic_atomic_rmw %a[%i] : !v {
  ^bb0(%old: f32):
    memref.atomic_yield %old : f32
  }
  %17 = arith.select %which, %a, %b : !v
  %18 = bufferization.clone %a : !v to !v
  %19 = memref.realloc %b : !v to memref<8xf32>
  memref.store %x, %a[%i] : !v
  memref.prefetch %a[%i], read, locality<1>, data : !v
  memref.copy %a, %18 : !v to !v
  memref.dealloc %a : !v
  return
}

func.func @affine(%a: !v, %x: f32) {
  %0 = affine.load %a[0] : !v
  %1 = affine.vector_load %a[0] : !v, vector<4xf32>
  affine.store %x, %a[0] : !v
  affine.vector_store %1, %a[0] : !v, vector<4xf32>
  affine.prefetch %a[0], read, locality<1>, data : !v
  return
}

func.func @vector(%a: !v, %x: f32, %i: index, %mask: vector<4xi1>, %at: vector<4xi32>) {
  %0 = vector.load %a[%i] : !v, vector<4xf32>
  %1 = vector.maskedload %a[%i], %mask, %0 : !v, vector<4xi1>, vector<4xf32> into vector<4xf32>
  %2 = vector.expandload %a[%i], %mask, %0 : !v, vector<4xi1>, vector<4xf32> into vector<4xf32>
  %3 = vector.gather %a[%i][%at], %mask, %0 : !v, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  %4 = vector.transfer_read %a[%i], %x : !v, vector<4xf32>
  %5 = vector.type_cast %a : !v to memref<vector<4xf32>>
  vector.store %0, %a[%i] : !v, vector<4xf32>
  vector.maskedstore %a[%i], %mask, %0 : !v, vector<4xi1>, vector<4xf32>
  vector.compressstore %a[%i], %mask, %0 : !v, vector<4xi1>, vector<4xf32>
  vector.scatter %a[%i][%at], %mask, %0 : !v, vector<4xi32>, vector<4xi1>, vector<4xf32>
  vector.transfer_write %0, %a[%i] : vector<4xf32>, !v
  return
}

func.func @gpu(%global: memref<16x16xf16>, %shared: !shared, %i: index) {
  %0 = gpu.subgroup_mma_load_matrix %shared[%i, %i] {leadDimension = 16 : index} : !shared -> !matrix
  gpu.subgroup_mma_store_matrix %0, %shared[%i, %i] {leadDimension = 16 : index} : !matrix, !shared
  %1 = nvgpu.ldmatrix %shared[%i, %i] {numTiles = 4 : i32, transpose = false} : !shared -> vector<4x2xf16>
  %2 = nvgpu.device_async_copy %global[%i, %i], %shared[%i, %i], 8 : memref<16x16xf16> to !shared
  %3 = gpu.alloc () : !v
  gpu.dealloc %3 : !v
  return
}

func.func @linalg(%a: !m, %b: !m, %c: !m, %v: !v, %window: memref<2xf32>, %x: f32,
                  %image: memref<1x4x1xf32>, %pooled: memref<1x3x1xf32>) {
  linalg.softmax dimension(0) ins(%a : !m) outs(%b : !m)
  linalg.fill ins(%x : f32) outs(%a : !m)
  linalg.copy ins(%a : !m) outs(%b : !m)
  linalg.matmul ins(%a, %b : !m, !m) outs(%c : !m)
  linalg.elementwise kind=#linalg.elementwise_kind<exp> ins(%a : !m) outs(%b : !m)
  linalg.transpose ins(%a : !m) outs(%b : !m) permutation = [1, 0]
  linalg.broadcast ins(%v : !v) outs(%b : !m) dimensions = [0]
  linalg.map { math.exp } ins(%a : !m) outs(%b : !m)
  linalg.reduce { arith.addf } ins(%a : !m) outs(%v : !v) dimensions = [0]
  linalg.pooling_nwc_max ins(%image, %window : memref<1x4x1xf32>, memref<2xf32>) outs(%pooled : memref<1x3x1xf32>)
  linalg.generic {indexing_maps = [affine_map<(i) -> (i, i)>, affine_map<(i) -> (i, 0)>, affine_map<(i) -> (i)>],
                  iterator_types = ["parallel"]} ins(%a, %b : !m, !m) outs(%v : !v) {
  ^bb0(%unused: f32, %read: f32, %old: f32):
    %sum = arith.addf %read, %old : f32
    linalg.yield %sum : f32
  }
  return
}
