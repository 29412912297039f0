// Tensor functions get their frees, whatever other functions do by hand.

// RUN: memopt-opt %s --split-input-file --verify-diagnostics --memopt-pipeline | FileCheck %s

!t = tensor<8xf32>
!v = memref<8xf32>

func.func private @by_hand(%x: !v) -> !v {
  %scratch = memref.alloc() : !v
  %result = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%scratch : !v)
  linalg.add ins(%scratch, %x : !v, !v) outs(%result : !v)
  memref.dealloc %scratch : !v
  return %result : !v
}

// CHECK-LABEL: @same
// CHECK-NEXT:  return
func.func private @same(%x: !v) -> !v {
  return %x : !v
}

// CHECK-LABEL: @identity
// CHECK:       memref.alloc
func.func private @identity(%x: !t) -> !t {
  return %x : !t
}

// CHECK-LABEL: @frees_what_it_is_given
// CHECK-COUNT-2: memref.dealloc
func.func @frees_what_it_is_given(%x: !t, %y: !v) -> f32 {
  %c0 = arith.constant 0 : index
  %copy = call @identity(%x) : (!t) -> !t
  %made = call @by_hand(%y) : (!v) -> !v
  %left = tensor.extract %copy[%c0] : !t
  %right = memref.load %made[%c0] : !v
  %sum = arith.addf %left, %right : f32
  return %sum : f32
}

// Upstream would free its argument.
// CHECK-LABEL: @gets_its_argument_back
// CHECK-NOT:   memref.dealloc
// CHECK:       return
// expected-warning @below {{buffers of @gets_its_argument_back may leak}}
func.func @gets_its_argument_back(%x: !t, %y: !v) -> !t {
  %again = call @same(%y) : (!v) -> !v
  return %x : !t
}

// -----

func.func private @kernel(tensor<8xf32>) -> tensor<8xf32>

// CHECK-LABEL: @result_of_an_external_call
// CHECK:       %[[RESULT:.*]] = call @kernel
// CHECK:       memref.dealloc
func.func @result_of_an_external_call(%x: tensor<8xf32>, %i: index) -> f32 {
  %result = call @kernel(%x) : (tensor<8xf32>) -> tensor<8xf32>
  %element = tensor.extract %result[%i] : tensor<8xf32>
  return %element : f32
}

// -----

func.func @task_outlives_the_call(%x: tensor<8xf32>, %out: memref<8xf32>) -> !async.token {
  %empty = tensor.empty() : tensor<8xf32>
  %y = linalg.exp ins(%x : tensor<8xf32>) outs(%empty : tensor<8xf32>) -> tensor<8xf32>
  // expected-error @below {{would free a buffer while this task may still use it}}
  %token = async.execute {
    bufferization.materialize_in_destination %y in writable %out : (tensor<8xf32>, memref<8xf32>) -> ()
    async.yield
  }
  return %token : !async.token
}
