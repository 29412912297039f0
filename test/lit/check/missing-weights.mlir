// RUN: not memopt-check %s --function elided 2>&1 | FileCheck %s --check-prefix=REFUSED
// RUN: memopt-check %s --function elided --dry | FileCheck %s --check-prefix=DRY
// RUN: memopt-check %s --function present | FileCheck %s

// REFUSED: [[@LINE+3]]:{{.*}} error: the file has no blob for dense_resource<left_out>
// DRY: @elided: metered
func.func @elided(%x: tensor<4xi8>) -> tensor<4xi8> {
  %w = arith.constant dense_resource<left_out> : tensor<4xi8>
  %y = linalg.mul ins(%x, %w : tensor<4xi8>, tensor<4xi8>) outs(%x : tensor<4xi8>) -> tensor<4xi8>
  return %y : tensor<4xi8>
}

// CHECK: @present: same bits
func.func @present(%x: tensor<4xi8>) -> tensor<4xi8> {
  %w = arith.constant dense_resource<blob> : tensor<4xi8>
  %y = linalg.mul ins(%x, %w : tensor<4xi8>, tensor<4xi8>) outs(%x : tensor<4xi8>) -> tensor<4xi8>
  return %y : tensor<4xi8>
}

{-# dialect_resources: { builtin: { blob: "0x0100000001020304" } } #-}
