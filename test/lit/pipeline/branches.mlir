// Upstream's deallocation aborts on tensors that outlive different blocks, so they are refused.

// RUN: not memopt-opt %s --memopt-pipeline 2>&1 | FileCheck %s
// RUN: not memopt-report %s 2>&1 | FileCheck %s
// RUN: memopt-opt %s --lift-cf-to-scf -o %t && memopt-check %t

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
