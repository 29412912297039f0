// Upstream's deallocation aborts on tensors that outlive different blocks, so they are refused.

// RUN: split-file %s %t --leading-lines
// RUN: not memopt-opt %t/two.mlir --memopt-pipeline 2>&1 | FileCheck %s
// RUN: not memopt-report %t/two.mlir 2>&1 | FileCheck %s
// RUN: memopt-opt %t/two.mlir --lift-cf-to-scf -o %t/lifted.mlir && memopt-check %t/lifted.mlir
// RUN: memopt-opt %t/one.mlir --memopt-pipeline | FileCheck %s --check-prefix=ONE
// RUN: memopt-check %t/one.mlir

//--- two.mlir
func.func @main(%c: i1, %d: i1, %x: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>) {
  %first = tensor.empty() : tensor<8xf32>
  %a = linalg.exp ins(%x : tensor<8xf32>) outs(%first : tensor<8xf32>) -> tensor<8xf32>
  cf.cond_br %c, ^left, ^right
^left:
  // CHECK: :[[@LINE+1]]:{{.*}} error: cannot bufferize the tensors: {{.*}} run --lift-cf-to-scf first
  %second = tensor.empty() : tensor<8xf32>
  %b = linalg.tanh ins(%a : tensor<8xf32>) outs(%second : tensor<8xf32>) -> tensor<8xf32>
  cf.cond_br %d, ^forward, ^backward
^forward:
  return %a, %b : tensor<8xf32>, tensor<8xf32>
^backward:
  return %b, %a : tensor<8xf32>, tensor<8xf32>
^right:
  return %a, %a : tensor<8xf32>, tensor<8xf32>
}

//--- one.mlir
// Those of one block may outlive it, and the signature need not show that there are any.
// ONE:     func.func @branches
// ONE-NOT:   tensor<
func.func @branches(%c: i1, %x: f32) -> f32 {
  %pair = tensor.from_elements %x, %x : tensor<2xf32>
  %one = arith.index_castui %c : i1 to index
  cf.cond_br %c, ^left, ^right
^left:
  %a = tensor.extract %pair[%one] : tensor<2xf32>
  return %a : f32
^right:
  return %x : f32
}

// Neither scalars nor tensors that stay within their blocks count.
// ONE:     func.func @scalars
// ONE-NOT:   tensor<
func.func @scalars(%c: i1, %d: i1, %x: f32) -> f32 {
  %i = arith.index_castui %c : i1 to index
  %first = tensor.from_elements %x, %x : tensor<2xf32>
  %a = tensor.extract %first[%i] : tensor<2xf32>
  cf.cond_br %c, ^left, ^done(%x : f32)
^left:
  %second = tensor.from_elements %a, %x : tensor<2xf32>
  %b = tensor.extract %second[%i] : tensor<2xf32>
  cf.cond_br %d, ^again, ^done(%a : f32)
^again:
  %sum = arith.addf %a, %b : f32
  cf.br ^done(%sum : f32)
^done(%result: f32):
  return %result : f32
}
