// Tensor functions get their frees, whatever other functions do by hand.

// RUN: memopt-opt %s --split-input-file --verify-diagnostics --memopt-pipeline=max-inlined-ops=0 | FileCheck %s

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
// CHECK:       memref.copy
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

// Upstream would free one buffer twice.
// CHECK-LABEL: @gets_its_allocation_back
// CHECK-NOT:   memref.dealloc
// CHECK:       return
// expected-warning @below {{buffers of @gets_its_allocation_back may leak}}
func.func @gets_its_allocation_back(%x: !t) -> (!t, !v) {
  %own = memref.alloc() : !v
  %again = call @same(%own) : (!v) -> !v
  return %x, %own : !t, !v
}

memref.global "private" @table : !v = dense<1.0>

func.func private @lends_a_global() -> !v {
  %table = memref.get_global @table : !v
  return %table : !v
}

// CHECK-LABEL: @borrows
// CHECK-NOT:   memref.dealloc
// CHECK:       return
// expected-warning @below {{buffers of @borrows may leak}}
func.func @borrows(%x: !t) -> !t {
  %table = call @lends_a_global() : () -> !v
  return %x : !t
}

// Nothing here needs upstream's deallocation, so there is no warning.
// CHECK-LABEL: @frees_its_own
func.func @frees_its_own(%x: !t, %i: index, %y: !v) -> f32 {
  %own = memref.alloc() : !v
  linalg.exp ins(%y : !v) outs(%own : !v)
  linalg.add ins(%own, %y : !v, !v) outs(%y : !v)
  memref.dealloc %own : !v
  %element = tensor.extract %x[%i] : !t
  return %element : f32
}

func.func private @external(!t) -> !t

// CHECK-LABEL: @calls_out
// CHECK:       call @external
// CHECK:       memref.dealloc
func.func @calls_out(%x: !t, %i: index) -> f32 {
  %result = call @external(%x) : (!t) -> !t
  %element = tensor.extract %result[%i] : !t
  return %element : f32
}

// CHECK-LABEL: @calls_itself
// CHECK:       call @calls_itself
// CHECK:       memref.dealloc
func.func @calls_itself(%x: !t, %again: i1) -> !t {
  %empty = tensor.empty() : !t
  %result = linalg.exp ins(%x : !t) outs(%empty : !t) -> !t
  scf.if %again {
    %never = arith.constant false
    %unused = func.call @calls_itself(%x, %never) : (!t, i1) -> !t
  }
  return %result : !t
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

func.func private @consume(tensor<8xf32>)

// CHECK-LABEL: @escapes_to_no_task
// CHECK:       call @consume
// CHECK-NEXT:  memref.dealloc
func.func @escapes_to_no_task(%x: tensor<8xf32>) {
  %empty = tensor.empty() : tensor<8xf32>
  %y = linalg.exp ins(%x : tensor<8xf32>) outs(%empty : tensor<8xf32>) -> tensor<8xf32>
  call @consume(%y) : (tensor<8xf32>) -> ()
  return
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
