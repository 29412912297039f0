// Tensor input is bufferized first. New ops keep the locations of those that they came from.

// RUN: memopt-opt %s --memopt-pipeline --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s --implicit-check-not='loc(unknown)'
// RUN: memopt-check %s --memopt-pipeline --memopt-pipeline

// CHECK:      func.func @main(%arg0: memref<67x16xf32
// CHECK:        scf.for
// CHECK:          linalg.matmul {{.*}} loc("model.py":2:1)
// CHECK:          linalg.tanh {{.*}} loc("model.py":3:1)
// CHECK:          linalg.matmul {{.*}} loc("model.py":4:1)
// CHECK:        } loc("model.py":{{[24]}}:1)
func.func @main(%x: tensor<67x16xf32>, %up: tensor<16x128xf32>, %down: tensor<128x16xf32>) -> tensor<67x16xf32> {
  %zero = arith.constant 0.0 : f32
  %wide = tensor.empty() : tensor<67x128xf32>
  %narrow = tensor.empty() : tensor<67x16xf32>
  %wide_zeros = linalg.fill ins(%zero : f32) outs(%wide : tensor<67x128xf32>) -> tensor<67x128xf32>
  %hidden = linalg.matmul ins(%x, %up : tensor<67x16xf32>, tensor<16x128xf32>)
      outs(%wide_zeros : tensor<67x128xf32>) -> tensor<67x128xf32> loc("model.py":2:1)
  %active = linalg.tanh ins(%hidden : tensor<67x128xf32>)
      outs(%wide : tensor<67x128xf32>) -> tensor<67x128xf32> loc("model.py":3:1)
  %narrow_zeros = linalg.fill ins(%zero : f32) outs(%narrow : tensor<67x16xf32>) -> tensor<67x16xf32>
  %y = linalg.matmul ins(%active, %down : tensor<67x128xf32>, tensor<128x16xf32>)
      outs(%narrow_zeros : tensor<67x16xf32>) -> tensor<67x16xf32> loc("model.py":4:1)
  return %y : tensor<67x16xf32>
}
