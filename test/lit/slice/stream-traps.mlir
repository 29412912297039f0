// Chains that look as if they could stream, or write over their input, in ways that would be wrong.

// RUN: memopt-opt %s --memopt-slice='min-slice-bytes=1 max-work=0' | FileCheck %s
// RUN: memopt-check %s --memopt-slice='min-slice-bytes=1 max-work=0' --size=2

!image = memref<37x16xf32>
!padded = memref<39x16xf32>
!taps = memref<3x1xf32>
!moved = memref<37x16xf32, strided<[16, 1], offset: ?>>
#same = affine_map<(i, j) -> (i, j)>

// With the taps outermost, line 2 gets tap 0 of line 2 before tap 2 of line 0.
// CHECK-LABEL: @spread_tap_by_tap
// CHECK:         memref.alloc() : memref<39x16xf32>
func.func @spread_tap_by_tap(%x: !image, %w: !taps, %out: !image {llvm.noalias}) {
  %zero = arith.constant 0.0 : f32
  %a = memref.alloc() : !padded
  linalg.fill ins(%zero : f32) outs(%a : !padded)
  linalg.generic {
      indexing_maps = [affine_map<(k, i, j) -> (i, j)>, affine_map<(k, i, j) -> (k, 0)>, affine_map<(k, i, j) -> (i + k, j)>],
      iterator_types = ["reduction", "reduction", "parallel"]}
      ins(%x, %w : !image, !taps) outs(%a : !padded) {
  ^bb0(%in: f32, %weight: f32, %old: f32):
    %new = arith.subf %in, %old : f32
    linalg.yield %new : f32
  }
  linalg.generic {
      indexing_maps = [affine_map<(i, j, k) -> (i + k, j)>, affine_map<(i, j, k) -> (k, 0)>, affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %w : !padded, !taps) outs(%out : !image) {
  ^bb0(%in: f32, %weight: f32, %old: f32):
    %new = math.fma %in, %weight, %old : f32
    linalg.yield %new : f32
  }
  return
}

// How far the reader of %state is ahead of its writer is known only at run time.
// CHECK-LABEL: @run_time_distance
// CHECK:         scf.for
// CHECK:           linalg.conv_2d
// CHECK:         memref.dealloc
// CHECK:         linalg.tanh
func.func @run_time_distance(%x: !padded, %w: !taps, %n: index, %state: !padded {llvm.noalias}, %out: !image {llvm.noalias}) {
  %t = memref.alloc() : !padded
  %top = memref.subview %state[0, 0] [37, 16] [1, 1] : !padded to memref<37x16xf32, strided<[16, 1]>>
  %lower = memref.subview %state[%n, 0] [37, 16] [1, 1] : !padded to !moved
  linalg.exp ins(%x : !padded) outs(%t : !padded)
  linalg.conv_2d ins(%t, %w : !padded, !taps) outs(%top : memref<37x16xf32, strided<[16, 1]>>)
  linalg.tanh ins(%lower : !moved) outs(%out : !image)
  return
}

// A stream would have to fire it in the middle of a tile.
// CHECK-LABEL: @tiled_producer
// CHECK:         memref.alloc() : memref<39x16xf32>
func.func @tiled_producer(%x: !padded, %w: !taps, %out: !image {llvm.noalias}) {
  %t = memref.alloc() : !padded
  scf.forall (%i) = (0) to (39) step (3) {
    %from = memref.subview %x[%i, 0] [3, 16] [1, 1] : !padded to memref<3x16xf32, strided<[16, 1], offset: ?>>
    %to = memref.subview %t[%i, 0] [3, 16] [1, 1] : !padded to memref<3x16xf32, strided<[16, 1], offset: ?>>
    linalg.exp ins(%from : memref<3x16xf32, strided<[16, 1], offset: ?>>) outs(%to : memref<3x16xf32, strided<[16, 1], offset: ?>>)
  }
  linalg.conv_2d ins(%t, %w : !padded, !taps) outs(%out : !image)
  return
}

// Only a fill that is the first op on its buffer may move to the top of a tick.
// CHECK-LABEL: @fill_after_a_write
// CHECK:         scf.for
// CHECK:           linalg.exp
// CHECK:           linalg.fill
func.func @fill_after_a_write(%x: !padded, %w: !taps, %out: !image {llvm.noalias}) {
  %one = arith.constant 1.0 : f32
  %t = memref.alloc() : !padded
  %left = memref.subview %t[0, 0] [37, 3] [1, 1] : !padded to memref<37x3xf32, strided<[16, 1]>>
  linalg.exp ins(%x : !padded) outs(%t : !padded)
  linalg.tanh ins(%t : !padded) outs(%t : !padded)
  linalg.fill ins(%one : f32) outs(%left : memref<37x3xf32, strided<[16, 1]>>)
  linalg.conv_2d ins(%t, %w : !padded, !taps) outs(%out : !image)
  return
}

// The sum of column j reads that of column 0, which must be complete by then.
// CHECK-LABEL: @accumulator_reads_its_neighbour
// CHECK:         memref.alloc() : memref<37x16xf32>
func.func @accumulator_reads_its_neighbour(%x: !image, %sums: memref<16xf32> {llvm.noalias}) {
  %t = memref.alloc() : !image
  linalg.exp ins(%x : !image) outs(%t : !image)
  linalg.generic {
      indexing_maps = [affine_map<(j, i) -> (i, j)>, affine_map<(j, i) -> (0)>, affine_map<(j, i) -> (j)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%t, %sums : !image, memref<16xf32>) outs(%sums : memref<16xf32>) {
  ^bb0(%in: f32, %first: f32, %old: f32):
    %sum = arith.subf %in, %old : f32
    %tame = math.tanh %first : f32
    %new = arith.addf %sum, %tame : f32
    linalg.yield %new : f32
  }
  return
}

// Channel 1 of the result would start in channel 0 of the input, whose last lines are still needed.
// CHECK-LABEL: @channels_of_other_lengths
// CHECK:         %[[Y:.*]] = memref.alloc() : memref<1x2x37x16xf32>
// CHECK:         scf.for
// CHECK:         return %[[Y]]
func.func @channels_of_other_lengths(%x: memref<1x2x39x16xf32> {memopt.donate}, %up: memref<8x2x1x1xf32>,
                                     %down: memref<2x8x3x1xf32>) -> memref<1x2x37x16xf32> {
  %zero = arith.constant 0.0 : f32
  %t = memref.alloc() : memref<1x8x39x16xf32>
  %y = memref.alloc() : memref<1x2x37x16xf32>
  linalg.fill ins(%zero : f32) outs(%t : memref<1x8x39x16xf32>)
  linalg.conv_2d_nchw_fchw ins(%x, %up : memref<1x2x39x16xf32>, memref<8x2x1x1xf32>) outs(%t : memref<1x8x39x16xf32>)
  linalg.fill ins(%zero : f32) outs(%y : memref<1x2x37x16xf32>)
  linalg.conv_2d_nchw_fchw ins(%t, %down : memref<1x8x39x16xf32>, memref<2x8x3x1xf32>) outs(%y : memref<1x2x37x16xf32>)
  return %y : memref<1x2x37x16xf32>
}

// The result starts %n lines down, which may be ahead of the reads.
// CHECK-LABEL: @output_at_a_run_time_offset
// CHECK-COUNT-2: memref.alloc() : memref<39x16xf32>
func.func @output_at_a_run_time_offset(%x: !padded {memopt.donate}, %w: !taps, %n: index, %out: memref<f32> {llvm.noalias}) {
  %zero = arith.constant 0.0 : f32
  %c9 = arith.constant 9 : index
  %t = memref.alloc() : !padded
  %y = memref.alloc() : !padded
  %lower = memref.subview %y[%n, 0] [37, 16] [1, 1] : !padded to !moved
  linalg.exp ins(%x : !padded) outs(%t : !padded)
  linalg.fill ins(%zero : f32) outs(%lower : !moved)
  linalg.conv_2d ins(%t, %w : !padded, !taps) outs(%lower : !moved)
  %v = memref.load %y[%c9, %c9] : !padded
  memref.store %v, %out[] : memref<f32>
  return
}

// Line 5 of the input is read at every tick, so no result may take its place.
// CHECK-LABEL: @input_is_also_broadcast
// CHECK:         %[[Y:.*]] = memref.alloc() : memref<37x16xf32>
// CHECK:         return %[[Y]]
func.func @input_is_also_broadcast(%x: !padded {memopt.donate}, %w: !taps) -> !image {
  %t = memref.alloc() : !padded
  %y = memref.alloc() : !image
  linalg.exp ins(%x : !padded) outs(%t : !padded)
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (5, j)>, #same], iterator_types = ["parallel", "parallel"]}
      ins(%x : !padded) outs(%y : !image) {
  ^bb0(%in: f32, %old: f32):
    linalg.yield %in : f32
  }
  linalg.conv_2d ins(%t, %w : !padded, !taps) outs(%y : !image)
  return %y : !image
}

// Each line of the result is half as long, so it stays behind.
// CHECK-LABEL: @shorter_lines_trail
// CHECK-NOT:     memref.alloc() : memref<37x8xf32>
// CHECK:         return
func.func @shorter_lines_trail(%x: !padded {memopt.donate}, %w: memref<3x9xf32>, %out: memref<f32> {llvm.noalias}) {
  %zero = arith.constant 0.0 : f32
  %c5 = arith.constant 5 : index
  %t = memref.alloc() : !padded
  %y = memref.alloc() : memref<37x8xf32>
  linalg.exp ins(%x : !padded) outs(%t : !padded)
  linalg.fill ins(%zero : f32) outs(%y : memref<37x8xf32>)
  linalg.conv_2d ins(%t, %w : !padded, memref<3x9xf32>) outs(%y : memref<37x8xf32>)
  %v = memref.load %y[%c5, %c5] : memref<37x8xf32>
  memref.store %v, %out[] : memref<f32>
  return
}

// The firings of a dynamic number of lines cannot be listed, so nothing is proved.
// CHECK-LABEL: @dynamic_lines_do_not_trail
// CHECK:         %[[Y:.*]] = memref.alloc(%{{.*}}) : memref<?x16xf32>
// CHECK:         return %[[Y]]
func.func @dynamic_lines_do_not_trail(%x: memref<?x16xf32> {memopt.donate}, %w: !taps) -> memref<?x16xf32> {
  %zero = arith.constant 0.0 : f32
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %n = memref.dim %x, %c0 : memref<?x16xf32>
  %longer = arith.addi %n, %c2 : index
  %y = memref.alloc(%n) : memref<?x16xf32>
  %t = memref.alloc(%longer) : memref<?x16xf32>
  %inside = memref.subview %t[1, 0] [%n, 16] [1, 1] : memref<?x16xf32> to memref<?x16xf32, strided<[16, 1], offset: 16>>
  linalg.fill ins(%zero : f32) outs(%t : memref<?x16xf32>)
  linalg.exp ins(%x : memref<?x16xf32>) outs(%inside : memref<?x16xf32, strided<[16, 1], offset: 16>>)
  linalg.tanh ins(%x : memref<?x16xf32>) outs(%y : memref<?x16xf32>)
  linalg.conv_2d ins(%t, %w : memref<?x16xf32>, !taps) outs(%y : memref<?x16xf32>)
  return %y : memref<?x16xf32>
}

// Its lines have as many elements as the input's, but twice the bytes.
// CHECK-LABEL: @output_of_another_type(
// CHECK:         %[[Y:.*]] = memref.alloc() : memref<37x16xf64>
// CHECK:         return {{.*}}%[[Y]]
func.func @output_of_another_type(%x: !padded {memopt.donate}, %w: !taps) -> memref<37x16xf64> {
  %t = memref.alloc() : !padded
  %u = memref.alloc() : !padded
  linalg.exp ins(%x : !padded) outs(%u : !padded)
  linalg.tanh ins(%x : !padded) outs(%t : !padded)
  %zero = arith.constant 0.0 : f64
  %y = memref.alloc() : memref<37x16xf64>
  linalg.fill ins(%zero : f64) outs(%y : memref<37x16xf64>)
  linalg.conv_2d ins(%t, %w : !padded, !taps) outs(%y : memref<37x16xf64>)
  linalg.conv_2d ins(%u, %w : !padded, !taps) outs(%y : memref<37x16xf64>)
  return %y : memref<37x16xf64>
}

// Only one of them can take its place.
// CHECK-LABEL: @two_outputs_for_one_input(
// CHECK:         memref.alloc() : memref<37x16xf32>
func.func @two_outputs_for_one_input(%x: !padded {memopt.donate}, %w: !taps) -> (!image, !image) {
  %t = memref.alloc() : !padded
  %u = memref.alloc() : !padded
  linalg.exp ins(%x : !padded) outs(%u : !padded)
  linalg.tanh ins(%x : !padded) outs(%t : !padded)
  %zero = arith.constant 0.0 : f32
  %y = memref.alloc() : !image
  linalg.fill ins(%zero : f32) outs(%y : !image)
  linalg.conv_2d ins(%t, %w : !padded, !taps) outs(%y : !image)
  linalg.conv_2d ins(%u, %w : !padded, !taps) outs(%y : !image)
  %z = memref.alloc() : !image
  linalg.tanh ins(%y : !image) outs(%z : !image)
  return %y, %z : !image, !image
}

// The call comes before the loop, when all of the input is still needed.
// CHECK-LABEL: @output_is_set_early(
// CHECK:         %[[Y:.*]] = memref.alloc() : memref<37x16xf32>
// CHECK:         return {{.*}}%[[Y]]
func.func @output_is_set_early(%x: !padded {memopt.donate}, %w: !taps) -> !image {
  %t = memref.alloc() : !padded
  %u = memref.alloc() : !padded
  linalg.exp ins(%x : !padded) outs(%u : !padded)
  linalg.tanh ins(%x : !padded) outs(%t : !padded)
  %y = memref.alloc() : !image
  func.call @clear(%y) : (!image) -> ()
  linalg.conv_2d ins(%t, %w : !padded, !taps) outs(%y : !image)
  linalg.conv_2d ins(%u, %w : !padded, !taps) outs(%y : !image)
  return %y : !image
}

func.func private @clear(%y: !image) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%y : !image)
  return
}
