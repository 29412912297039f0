// TOSA goes in as it is, to the pipeline, the check and the report.

// RUN: memopt-opt %s --memopt-pipeline | FileCheck %s --implicit-check-not=tosa.
// RUN: memopt-check %s
// RUN: memopt-report %s --optimize | FileCheck %s --check-prefix=REPORT

// REPORT: @main

// CHECK: func.func @main(%arg0: memref<1x8x8x2xi8>
// CHECK:   linalg.conv_2d_nhwc_fhwc
// CHECK:   scf.if
func.func @main(%x: tensor<1x8x8x2xi8>, %w: tensor<4x3x3x2xi8>, %b: tensor<4xi32>, %flip: tensor<i1>) -> tensor<1x8x8x4xi8> {
  %zero8 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %zero32 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %scale = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %shift = "tosa.const"() <{values = dense<33> : tensor<1xi8>}> : () -> tensor<1xi8>
  %sums = tosa.conv2d %x, %w, %b, %zero8, %zero8 {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}
      : (tensor<1x8x8x2xi8>, tensor<4x3x3x2xi8>, tensor<4xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x8x8x4xi32>
  %y = tosa.rescale %sums, %scale, %shift, %zero32, %zero8 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true}
      : (tensor<1x8x8x4xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x8x8x4xi8>
  %r = tosa.cond_if %flip : tensor<i1> -> tensor<1x8x8x4xi8> {
    %flipped = tosa.reverse %y {axis = 1 : i32} : (tensor<1x8x8x4xi8>) -> tensor<1x8x8x4xi8>
    tosa.yield %flipped : tensor<1x8x8x4xi8>
  } else {
    tosa.yield %y : tensor<1x8x8x4xi8>
  }
  return %r : tensor<1x8x8x4xi8>
}
