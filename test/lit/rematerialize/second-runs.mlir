// A cheap producer runs again where its readers can only be sliced along different axes.

// RUN: memopt-opt %s --memopt-rematerialize=max-work=50 | FileCheck %s
// RUN: memopt-check %s --memopt-rematerialize=max-work=50 --memopt-slice=min-slice-bytes=1
// RUN: memopt-opt %s --memopt-rematerialize=max-work=50 --memopt-slice=min-slice-bytes=1 | FileCheck %s --check-prefix=SLICED
// RUN: memopt-opt %s --memopt-rematerialize=max-work=0 | FileCheck %s --check-prefix=CAPPED

// SLICED-LABEL: @statistics_then_values(
// SLICED-NOT:     memref.alloc() : memref<101x17xf32>
// SLICED:         return
// CAPPED-LABEL: @statistics_then_values(
// CAPPED:         arith.mulf
// CAPPED-NOT:     arith.mulf
// CAPPED:         return

!audio = memref<101xf32>
!channels = memref<17xf32>
!wide = memref<101x17xf32>
!narrow = memref<101x3xf32>
#same = affine_map<(t, c) -> (t, c)>
#channel = affine_map<(t, c) -> (c)>
#outer = {indexing_maps = [affine_map<(t, c) -> (t)>, #channel, #same], iterator_types = ["parallel", "parallel"]}
#centre = {indexing_maps = [#same, #channel, #same], iterator_types = ["parallel", "parallel"]}

// The sums need all of time, and the matmul all channels.
// CHECK-LABEL: @statistics_then_values(
// CHECK:         arith.mulf
// CHECK:         linalg.reduce
// CHECK:         arith.mulf
// CHECK:         linalg.matmul
func.func @statistics_then_values(%audio: !audio {llvm.noalias}, %gains: !channels, %w: memref<17x3xf32>,
    %out: memref<101x3xf32> {llvm.noalias}) {
  %zero = arith.constant 0.0 : f32
  %y = memref.alloc() : !wide
  %sums = memref.alloc() : !channels
  linalg.generic #outer ins(%audio, %gains : !audio, !channels) outs(%y : !wide) {
  ^bb0(%a: f32, %g: f32, %old: f32):
    %p = arith.mulf %a, %g : f32
    linalg.yield %p : f32
  }
  linalg.fill ins(%zero : f32) outs(%sums : !channels)
  linalg.reduce { arith.addf } ins(%y : !wide) outs(%sums : !channels) dimensions = [0]
  linalg.generic #centre ins(%y, %sums : !wide, !channels) outs(%y : !wide) {
  ^bb0(%v: f32, %s: f32, %old: f32):
    %d = arith.subf %v, %s : f32
    linalg.yield %d : f32
  }
  linalg.matmul ins(%y, %w : !wide, memref<17x3xf32>) outs(%out : memref<101x3xf32>)
  return
}

// CHECK-LABEL: @input_changes_meanwhile(
// CHECK:         arith.mulf
// CHECK-NOT:     arith.mulf
// CHECK:         return
func.func @input_changes_meanwhile(%audio: !audio {llvm.noalias}, %gains: !channels, %w: memref<17x3xf32>,
    %out: memref<101x3xf32> {llvm.noalias}) {
  %zero = arith.constant 0.0 : f32
  %y = memref.alloc() : !wide
  %sums = memref.alloc() : !channels
  linalg.generic #outer ins(%audio, %gains : !audio, !channels) outs(%y : !wide) {
  ^bb0(%a: f32, %g: f32, %old: f32):
    %p = arith.mulf %a, %g : f32
    linalg.yield %p : f32
  }
  linalg.fill ins(%zero : f32) outs(%sums : !channels)
  linalg.reduce { arith.addf } ins(%y : !wide) outs(%sums : !channels) dimensions = [0]
  linalg.tanh ins(%audio : !audio) outs(%audio : !audio)
  linalg.generic #centre ins(%y, %sums : !wide, !channels) outs(%y : !wide) {
  ^bb0(%v: f32, %s: f32, %old: f32):
    %d = arith.subf %v, %s : f32
    linalg.yield %d : f32
  }
  linalg.matmul ins(%y, %w : !wide, memref<17x3xf32>) outs(%out : memref<101x3xf32>)
  return
}

// One loop over channels takes in all of this.
// CHECK-LABEL: @channels_stay_apart(
// CHECK:         arith.mulf
// CHECK-NOT:     arith.mulf
// CHECK:         return
func.func @channels_stay_apart(%audio: !audio, %gains: !channels, %w: memref<3x101xf32>,
    %out: memref<3x17xf32> {llvm.noalias}) {
  %zero = arith.constant 0.0 : f32
  %y = memref.alloc() : !wide
  %sums = memref.alloc() : !channels
  linalg.generic #outer ins(%audio, %gains : !audio, !channels) outs(%y : !wide) {
  ^bb0(%a: f32, %g: f32, %old: f32):
    %p = arith.mulf %a, %g : f32
    linalg.yield %p : f32
  }
  linalg.fill ins(%zero : f32) outs(%sums : !channels)
  linalg.reduce { arith.addf } ins(%y : !wide) outs(%sums : !channels) dimensions = [0]
  linalg.generic #centre ins(%y, %sums : !wide, !channels) outs(%y : !wide) {
  ^bb0(%v: f32, %s: f32, %old: f32):
    %d = arith.subf %v, %s : f32
    linalg.yield %d : f32
  }
  linalg.matmul ins(%w, %y : memref<3x101xf32>, !wide) outs(%out : memref<3x17xf32>)
  return
}

// Each row of the result needs all keys, but only its own query.
// CHECK-LABEL: @keys_then_queries(
// CHECK:         linalg.tanh
// CHECK:         linalg.matmul
// CHECK:         linalg.tanh
// CHECK:         linalg.matmul
func.func @keys_then_queries(%x: !wide, %w: memref<17x3xf32>, %out: !narrow {llvm.noalias}) {
  %zero = arith.constant 0.0 : f32
  %n = memref.alloc() : !wide
  %k = memref.alloc() : !narrow
  %q = memref.alloc() : !narrow
  %s = memref.alloc() : memref<3x3xf32>
  linalg.tanh ins(%x : !wide) outs(%n : !wide)
  linalg.fill ins(%zero : f32) outs(%k : !narrow)
  linalg.matmul ins(%n, %w : !wide, memref<17x3xf32>) outs(%k : !narrow)
  linalg.fill ins(%zero : f32) outs(%q : !narrow)
  linalg.matmul ins(%n, %w : !wide, memref<17x3xf32>) outs(%q : !narrow)
  %turned = memref.transpose %k (i, j) -> (j, i) : !narrow to memref<3x101xf32, strided<[1, 3]>>
  linalg.fill ins(%zero : f32) outs(%s : memref<3x3xf32>)
  linalg.matmul ins(%turned, %k : memref<3x101xf32, strided<[1, 3]>>, !narrow) outs(%s : memref<3x3xf32>)
  linalg.matmul ins(%q, %s : !narrow, memref<3x3xf32>) outs(%out : !narrow)
  return
}

// CHECK-LABEL: @rows_stay_apart(
// CHECK:         linalg.tanh
// CHECK-NOT:     linalg.tanh
// CHECK:         return
func.func @rows_stay_apart(%x: !wide, %w: memref<17x3xf32>, %out: !narrow {llvm.noalias}) {
  %zero = arith.constant 0.0 : f32
  %n = memref.alloc() : !wide
  %k = memref.alloc() : !narrow
  %q = memref.alloc() : !narrow
  linalg.tanh ins(%x : !wide) outs(%n : !wide)
  linalg.fill ins(%zero : f32) outs(%k : !narrow)
  linalg.matmul ins(%n, %w : !wide, memref<17x3xf32>) outs(%k : !narrow)
  linalg.fill ins(%zero : f32) outs(%q : !narrow)
  linalg.matmul ins(%n, %w : !wide, memref<17x3xf32>) outs(%q : !narrow)
  linalg.mul ins(%q, %k : !narrow, !narrow) outs(%out : !narrow)
  return
}
