// RUN: memopt-opt %s --memopt-thread-shape=target=amdgpu | FileCheck %s

#matmul = {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>], iterator_types = ["parallel", "parallel", "reduction"]}
#rhs_by_k = {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>], iterator_types = ["parallel", "parallel", "reduction"]}
#batched = {indexing_maps = [affine_map<(b, m, n, k) -> (b, m, k)>, affine_map<(b, m, n, k) -> (n, k)>, affine_map<(b, m, n, k) -> (b, m, n)>], iterator_types = ["parallel", "parallel", "parallel", "reduction"]}
!half = vector<16x16xf16>
!sums = vector<16x16xf32>

// CHECK-LABEL: func @mfma_16x16x16(
// CHECK-SAME: {memopt.thread_shape = array<i64: 1, 4>}
// CHECK-SAME: {memopt.thread_shape = array<i64: 1, 4>}
// CHECK-SAME: {memopt.thread_shape = array<i64: 4, 1>}
// CHECK-NEXT: vector.contract{{.*}}[array<i64: 4, 1>]
func.func @mfma_16x16x16(%a: !half, %b: !half, %c: !sums) {
  %d = vector.contract #matmul %a, %b, %c : !half, !half into !sums
  return
}

// CHECK-LABEL: func @mfma_32x32x8(
// CHECK-SAME: {memopt.thread_shape = array<i64: 1, 4>}
// CHECK-SAME: {memopt.thread_shape = array<i64: 1, 4>}
// CHECK-SAME: {memopt.thread_shape = array<i64: 16, 1>}
func.func @mfma_32x32x8(%a: vector<32x8xf16>, %b: vector<32x8xf16>, %c: vector<32x32xf32>) {
  %d = vector.contract #matmul %a, %b, %c : vector<32x8xf16>, vector<32x8xf16> into vector<32x32xf32>
  return
}

// CHECK-LABEL: func @maps_order_the_dimensions(
// CHECK-SAME: {memopt.thread_shape = array<i64: 1, 4>}
// CHECK-SAME: {memopt.thread_shape = array<i64: 4, 1>}
// CHECK-SAME: {memopt.thread_shape = array<i64: 4, 1>}
func.func @maps_order_the_dimensions(%a: !half, %b: !half, %c: !sums) {
  %d = vector.contract #rhs_by_k %a, %b, %c : !half, !half into !sums
  return
}

// CHECK-LABEL: func @several_tiles(
// CHECK-SAME: {memopt.thread_shape = array<i64: 3, 8>}
// CHECK-SAME: {memopt.thread_shape = array<i64: 1, 8>}
// CHECK-SAME: {memopt.thread_shape = array<i64: 12, 1>}
func.func @several_tiles(%a: vector<48x32xf16>, %b: vector<16x32xf16>, %c: vector<48x16xf32>) {
  %d = vector.contract #matmul %a, %b, %c : vector<48x32xf16>, vector<16x32xf16> into vector<48x16xf32>
  return
}

// CHECK-LABEL: func @outer_dimension_stays_whole(
// CHECK-SAME: {memopt.thread_shape = array<i64: 2, 1, 4>}
// CHECK-SAME: {memopt.thread_shape = array<i64: 1, 4>}
// CHECK-SAME: {memopt.thread_shape = array<i64: 2, 4, 1>}
func.func @outer_dimension_stays_whole(%a: vector<2x16x16xf16>, %b: !half, %c: vector<2x16x16xf32>) {
  %d = vector.contract #batched %a, %b, %c : vector<2x16x16xf16>, !half into vector<2x16x16xf32>
  return
}

// CHECK-LABEL: func @no_instruction_for_the_type(
// CHECK-NOT: thread_shape
func.func @no_instruction_for_the_type(%a: vector<16x16xf32>, %b: vector<16x16xf32>, %c: vector<16x16xf32>) {
  %d = vector.contract #matmul %a, %b, %c : vector<16x16xf32>, vector<16x16xf32> into vector<16x16xf32>
  return
}

// CHECK-LABEL: func @annotated_read(
// CHECK: vector.load{{.*}}[array<i64: 1, 4>]
// CHECK: vector.load{{.*}}[array<i64: 2, 2>]
func.func @annotated_read(%m: memref<64x64xf32>, %i: index) {
  %x = vector.load %m[%i, %i] {memopt.elements_per_thread = 4} : memref<64x64xf32>, !sums
  %y = vector.load %m[%i, %i] {memopt.elements_per_thread = array<i64: 2, 2>} : memref<64x64xf32>, !sums
  return
}

// CHECK-LABEL: func @annotated_write(
// CHECK: math.exp{{.*}}[array<i64: 1, 8>]
func.func @annotated_write(%m: memref<64x64xf32>, %i: index, %v: !sums) {
  %e = math.exp %v : !sums
  vector.transfer_write %e, %m[%i, %i] {memopt.elements_per_thread = 8} : !sums, memref<64x64xf32>
  return
}

// CHECK-LABEL: func @reduction(
// CHECK-SAME: {memopt.thread_shape = array<i64: 4>}
func.func @reduction(%v: vector<256xf32>) {
  %sum = vector.reduction <add>, %v : vector<256xf32> into f32
  return
}

// CHECK-LABEL: func @rows_reduced(
// CHECK-SAME: {memopt.thread_shape = array<i64: 4, 1>}
// CHECK-SAME: {memopt.thread_shape = array<i64: 4>}
// CHECK-NEXT: vector.multi_reduction{{.*}}[array<i64: 4>]
func.func @rows_reduced(%v: vector<8x32xf32>, %start: vector<8xf32>) {
  %rows = vector.multi_reduction <add>, %v, %start [1] : vector<8x32xf32> to vector<8xf32>
  return
}

// CHECK-LABEL: func @reduction_takes_any_shape(
// CHECK: math.exp{{.*}}[array<i64: 16>]
func.func @reduction_takes_any_shape(%m: memref<256xf32>, %i: index) {
  %v = vector.load %m[%i] {memopt.elements_per_thread = 16} : memref<256xf32>, vector<256xf32>
  %e = math.exp %v : vector<256xf32>
  %sum = vector.reduction <add>, %e : vector<256xf32> into f32
  return
}

// CHECK-LABEL: func @warp_region(
// CHECK: math.exp{{.*}}[array<i64: 2>]
// CHECK: arith.constant{{.*}}[array<i64: 4>]
// CHECK: }{{.*}}[array<i64: 2>, array<i64: 4>]
func.func @warp_region(%lane: index, %part: vector<2xf32>) {
  %r:2 = gpu.warp_execute_on_lane_0(%lane)[32] args(%part : vector<2xf32>) -> (vector<2xf32>, vector<4xf32>) {
  ^bb0(%whole: vector<64xf32>):
    %e = math.exp %whole : vector<64xf32>
    %k = arith.constant dense<1.0> : vector<128xf32>
    gpu.yield %e, %k : vector<64xf32>, vector<128xf32>
  }
  return
}
