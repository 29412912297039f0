// The layers of real models. Nothing in the pass knows them.

// RUN: memopt-opt %s --memopt-slice=min-slice-bytes=32 | FileCheck %s
// RUN: memopt-check %s --memopt-slice=min-slice-bytes=32

#all = affine_map<(h, i, j) -> (h, i, j)>
#row = affine_map<(h, i, j) -> (h, i)>
#by_row = {indexing_maps = [#all, #row, #all], iterator_types = ["parallel", "parallel", "parallel"]}
!heads = memref<3x67x4xf32>
!scores = memref<3x67x67xf32>
!rows = memref<3x67xf32>

// CHECK-LABEL: @attention_by_heads_and_rows
// CHECK:         scf.for
// CHECK:           scf.for
// CHECK:             memref.alloc() : memref<1x8x67xf32>
func.func @attention_by_heads_and_rows(%q: !heads, %k: memref<3x4x67xf32>, %v: !heads, %out: !heads {llvm.noalias}) {
  %zero = arith.constant 0.0 : f32
  %scores = memref.alloc() : !scores
  linalg.fill ins(%zero : f32) outs(%scores : !scores)
  linalg.batch_matmul ins(%q, %k : !heads, memref<3x4x67xf32>) outs(%scores : !scores)
  linalg.exp ins(%scores : !scores) outs(%scores : !scores)
  %sums = memref.alloc() : !rows
  linalg.fill ins(%zero : f32) outs(%sums : !rows)
  linalg.reduce { arith.addf } ins(%scores : !scores) outs(%sums : !rows) dimensions = [2]
  linalg.generic #by_row ins(%scores, %sums : !scores, !rows) outs(%scores : !scores) {
  ^bb0(%score: f32, %sum: f32, %old: f32):
    %weight = arith.divf %score, %sum : f32
    linalg.yield %weight : f32
  }
  linalg.batch_matmul ins(%scores, %v : !scores, !heads) outs(%out : !heads)
  return
}

!narrow = memref<67x4xf32>
!wide = memref<67x16xf32>

// CHECK-LABEL: @feed_forward_by_rows
// CHECK:         scf.for
// CHECK:           memref.alloc() : memref<8x16xf32>
func.func @feed_forward_by_rows(%x: !narrow, %up: memref<4x16xf32>, %down: memref<16x4xf32>, %out: !narrow {llvm.noalias}) {
  %zero = arith.constant 0.0 : f32
  %hidden = memref.alloc() : !wide
  linalg.fill ins(%zero : f32) outs(%hidden : !wide)
  linalg.matmul ins(%x, %up : !narrow, memref<4x16xf32>) outs(%hidden : !wide)
  linalg.tanh ins(%hidden : !wide) outs(%hidden : !wide)
  linalg.matmul ins(%hidden, %down : !wide, memref<16x4xf32>) outs(%out : !narrow)
  return
}

!expanded = memref<1x7x7x101xf32>
!padded = memref<1x9x9x101xf32>
!inside = memref<1x7x7x101xf32, strided<[8181, 909, 101, 1], offset: 1010>>

// The last convolution sums over the channels, in their order. Each slice then streams its rows.
// CHECK-LABEL: @expand_pad_depthwise_by_channels
// CHECK:         scf.for
// CHECK:           memref.alloc() : memref<1x3x9x16xf32>
func.func @expand_pad_depthwise_by_channels(%x: memref<1x7x7x2xf32>, %up: memref<1x1x2x101xf32>, %w: memref<3x3x101xf32>,
                                            %down: memref<1x1x101x2xf32>, %out: memref<1x7x7x2xf32> {llvm.noalias}) {
  %zero = arith.constant 0.0 : f32
  %padded = memref.alloc() : !padded
  linalg.fill ins(%zero : f32) outs(%padded : !padded)
  %inside = memref.subview %padded[0, 1, 1, 0] [1, 7, 7, 101] [1, 1, 1, 1] : !padded to !inside
  linalg.conv_2d_nhwc_hwcf ins(%x, %up : memref<1x7x7x2xf32>, memref<1x1x2x101xf32>) outs(%inside : !inside)
  %mixed = memref.alloc() : !expanded
  linalg.fill ins(%zero : f32) outs(%mixed : !expanded)
  linalg.depthwise_conv_2d_nhwc_hwc ins(%padded, %w : !padded, memref<3x3x101xf32>) outs(%mixed : !expanded)
  linalg.conv_2d_nhwc_hwcf ins(%mixed, %down : !expanded, memref<1x1x101x2xf32>) outs(%out : memref<1x7x7x2xf32>)
  return
}

!image = memref<1x2x205x9xf32>
!features = memref<1x2x203x7xf32>
!pooled = memref<1x2x101x3xf32>

// CHECK-LABEL: @convolution_and_pooling_by_rows
// CHECK:         memref.alloc() : memref<1x2x3x7xf32>
// CHECK:         scf.for
// CHECK:           linalg.pooling_nchw_max
func.func @convolution_and_pooling_by_rows(%x: !image, %w: memref<2x2x3x3xf32>, %out: !pooled {llvm.noalias}) {
  %zero = arith.constant 0.0 : f32
  %features = memref.alloc() : !features
  linalg.fill ins(%zero : f32) outs(%features : !features)
  linalg.conv_2d_nchw_fchw ins(%x, %w : !image, memref<2x2x3x3xf32>) outs(%features : !features)
  %window = memref.alloc() : memref<3x3xf32>
  linalg.pooling_nchw_max {strides = dense<2> : vector<2xi64>, dilations = dense<1> : vector<2xi64>}
      ins(%features, %window : !features, memref<3x3xf32>) outs(%out : !pooled)
  return
}
