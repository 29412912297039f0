// A result stays on the heap, for the caller to free. As an out-parameter it needs no malloc.

// DEFINE: %{bufferize} = --one-shot-bufferize='bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map'
// DEFINE: %{out-params} = --buffer-results-to-out-params='add-result-attr hoist-static-allocs modify-public-functions'
// RUN: memopt-check %s --memopt-pipeline=arena=argument 2>&1 | FileCheck %s --check-prefix=RETURNED
// RUN: memopt-opt %s %{bufferize} %{out-params} -o %t.mlir
// RUN: memopt-opt %t.mlir --memopt-pipeline=arena=argument --verify-diagnostics | FileCheck %s --implicit-check-not=memref.alloc
// RUN: memopt-check %t.mlir --memopt-pipeline=arena=global | FileCheck %s --check-prefix=NONE

// RETURNED: warning: arena=argument leaves a malloc for memref<8x8xf32> (256 B): it is returned
// RETURNED: mallocs: {{[0-9]+}} -> 1
// NONE:     mallocs: {{[1-9]}} -> 0

func.func private @square(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<8x8xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<8x8xf32>) -> tensor<8x8xf32>
  %y = linalg.matmul ins(%x, %x : tensor<8x8xf32>, tensor<8x8xf32>) outs(%zeros : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %y : tensor<8x8xf32>
}

// CHECK: func.func @main({{.*}} {bufferize.result}, %{{.*}}: memref<256xi8> {{{.*}}memopt.workspace}) attributes
func.func @main(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %second = call @square(%x) : (tensor<8x8xf32>) -> tensor<8x8xf32>
  %fourth = call @square(%second) : (tensor<8x8xf32>) -> tensor<8x8xf32>
  return %fourth : tensor<8x8xf32>
}
