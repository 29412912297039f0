// RUN: memopt-opt %s --memopt-usage="json=%t.json remarks=false" 2>%t.remarks | FileCheck %s
// RUN: count 0 < %t.remarks
// RUN: FileCheck %s --check-prefix=JSON < %t.json
// RUN: not memopt-opt %s --memopt-usage="json=%t.missing/a.json" 2>&1 | FileCheck %s --check-prefix=ERROR

// Tensors are bufferized on a copy.
// CHECK: func.func @square(%arg0: tensor<10xf32>)
// CHECK-NOT: memref
// JSON: "version": 1
// JSON-SAME: "name": "square"
// JSON-SAME: "peakBytes": 40, "peakRequestedBytes": 104
// ERROR: error: cannot write '{{.*}}a.json': No such file or directory
func.func @square(%x: tensor<10xf32>) -> tensor<10xf32> {
  %empty = tensor.empty() : tensor<10xf32>
  %y = linalg.mul ins(%x, %x : tensor<10xf32>, tensor<10xf32>) outs(%empty : tensor<10xf32>) -> tensor<10xf32>
  return %y : tensor<10xf32>
}
