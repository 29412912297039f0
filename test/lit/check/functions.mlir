// RUN: memopt-check %s --cse --split-input-file | FileCheck %s --check-prefix=PUBLIC --implicit-check-not=@
// RUN: memopt-check %s --cse --split-input-file --function=helper --function @third | FileCheck %s --check-prefix=NAMED --implicit-check-not=@
// RUN: not memopt-check %s --cse --function=secnod 2>&1 | FileCheck %s --check-prefix=MISSING
// RUN: echo | not memopt-check - --cse 2>&1 | FileCheck %s --check-prefix=EMPTY

// PUBLIC: @first: same bits
// PUBLIC: @second: same bits
// PUBLIC: @third: same bits

// NAMED: @helper: same bits
// NAMED: @third: same bits

// MISSING: error: '{{.*}}functions.mlir' does not define the function 'secnod'; did you mean 'second'?
// EMPTY: error: '<stdin>' defines no public function to check

func.func private @declared(memref<4xf32>)

func.func private @helper(%x: f32) -> f32 {
  return %x : f32
}

func.func @first(%x: f32) -> f32 {
  %y = call @helper(%x) : (f32) -> f32
  return %y : f32
}

func.func @second(%mask: memref<4xi1>, %x: memref<4xbf16>) -> (i1, bf16) {
  %c1 = arith.constant 1 : index
  %bit = memref.load %mask[%c1] : memref<4xi1>
  %value = memref.load %x[%c1] : memref<4xbf16>
  return %bit, %value : i1, bf16
}

// -----

func.func @third(%in: tensor<4xf32>) -> tensor<4xf32> {
  %empty = tensor.empty() : tensor<4xf32>
  %out = linalg.exp ins(%in : tensor<4xf32>) outs(%empty : tensor<4xf32>) -> tensor<4xf32>
  return %out : tensor<4xf32>
}
