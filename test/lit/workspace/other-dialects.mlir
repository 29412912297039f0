// Ops of other dialects may call a function in ways that an added argument or a global would break.

// RUN: memopt-opt %s --allow-unregistered-dialect --memopt-plan=arena=global --verify-diagnostics | FileCheck %s --implicit-check-not=_arena --implicit-check-not=workspace

// CHECK-LABEL: @named_in_a_body(
func.func private @named_in_a_body(%data: memref<8xf32>) {
  // expected-warning @below {{@named_in_a_body may be entered from calls that cannot be followed}}
  %a = memref.alloc() : memref<8xf32>
  memref.copy %a, %data : memref<8xf32> to memref<8xf32>
  return
}

func.func private @named_in_a_table(%data: memref<8xf32>) {
  // expected-warning @below {{@named_in_a_table may be entered from calls that cannot be followed}}
  %a = memref.alloc() : memref<8xf32>
  memref.copy %a, %data : memref<8xf32> to memref<8xf32>
  return
}

func.func @called_in_a_region(%data: memref<8xf32>) {
  // expected-warning @below {{@called_in_a_region may be entered from calls that cannot be followed}}
  %a = memref.alloc() : memref<8xf32>
  memref.copy %a, %data : memref<8xf32> to memref<8xf32>
  return
}

func.func private @called_by_a_coroutine(%data: memref<8xf32>) {
  // expected-warning @below {{@called_by_a_coroutine may be entered from calls that cannot be followed}}
  %a = memref.alloc() : memref<8xf32>
  memref.copy %a, %data : memref<8xf32> to memref<8xf32>
  return
}

module @library {
  func.func private @named_by_its_path(%data: memref<8xf32>) {
    // expected-warning @below {{@named_by_its_path may be entered from calls that cannot be followed}}
    %a = memref.alloc() : memref<8xf32>
    memref.copy %a, %data : memref<8xf32> to memref<8xf32>
    return
  }
}

"my.table"() {handlers = [{on_start = @named_in_a_table}, @library::@named_by_its_path]} : () -> ()

async.func @coroutine(%data: memref<8xf32>) -> !async.token {
  func.call @called_by_a_coroutine(%data) : (memref<8xf32>) -> ()
  return
}

func.func private @external()

func.func @main(%data: memref<8xf32>) {
  "my.spawn"(%data) {callee = @named_in_a_body} : (memref<8xf32>) -> ()
  omp.parallel {
    func.call @external() : () -> ()
    func.call @called_in_a_region(%data) : (memref<8xf32>) -> ()
    omp.terminator
  }
  return
}

gpu.module @kernels {
  func.func @device_function(%data: memref<8xf32>) {
    // expected-warning @below {{@device_function may be entered on several threads at once}}
    %a = memref.alloc() : memref<8xf32>
    memref.copy %a, %data : memref<8xf32> to memref<8xf32>
    return
  }
  gpu.func @kernel(%data: memref<8xf32>) kernel {
    func.call @device_function(%data) : (memref<8xf32>) -> ()
    gpu.return
  }
}
