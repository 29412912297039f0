// RUN: memopt-opt %s --memopt-plan=arena=argument --verify-diagnostics | FileCheck %s --check-prefixes=CHECK,ARGUMENT --implicit-check-not=memref.alloc
// RUN: memopt-opt %s --memopt-plan=arena=global --verify-diagnostics | FileCheck %s --check-prefixes=CHECK,GLOBAL --implicit-check-not=memref.alloc
// RUN: memopt-check %s --memopt-plan=arena=argument | FileCheck %s --check-prefix=RUNS
// RUN: memopt-check %s --memopt-plan=arena=global | FileCheck %s --check-prefix=RUNS
// RUN: memopt-check %s --memopt-pipeline=arena=global | FileCheck %s --check-prefix=RUNS

// RUNS-COUNT-7: mallocs: {{[1-9][0-9]*}} -> 0

!row = memref<64xf32>

// A private function takes its bytes from its caller in both modes, and needs no queries.
// CHECK-NOT: @leaf_
// CHECK:     func.func private @leaf(%{{.*}}: memref<64xf32>, %{{.*}}: memref<256xi8>
func.func private @leaf(%data: !row) -> f32 {
  %a = memref.alloc() {alignment = 64} : !row
  linalg.exp ins(%data : !row) outs(%a : !row)
  linalg.tanh ins(%a : !row) outs(%data : !row)
  %c3 = arith.constant 3 : index
  %x = memref.load %a[%c3] : !row
  memref.dealloc %a : !row
  return %x : f32
}

// CHECK: func.func private @needs_nothing(%{{[a-z0-9]*}}: memref<64xf32>) {
func.func private @needs_nothing(%data: !row) {
  linalg.negf ins(%data : !row) outs(%data : !row)
  return
}

// ARGUMENT: func.func @calls_share_bytes({{.*}}: memref<256xi8> {{.*}}memopt.workspace_alignment = 64
// GLOBAL:   @calls_share_bytes_arena : memref<256xi8> = uninitialized {alignment = 64
// CHECK:      call @leaf({{.*}}) {note = "kept"} : (memref<64xf32>, memref<256xi8>) -> f32
func.func @calls_share_bytes(%data: !row) -> f32 {
  %x = call @leaf(%data) {note = "kept"} : (!row) -> f32
  call @needs_nothing(%data) : (!row) -> ()
  %y = call @leaf(%data) : (!row) -> f32
  %sum = arith.addf %x, %y : f32
  return %sum : f32
}

// CHECK: func.func private @holds_across_call({{.*}}: memref<512xi8>
func.func private @holds_across_call(%data: !row) {
  %a = memref.alloc() : !row
  linalg.abs ins(%data : !row) outs(%a : !row)
  call @leaf(%data) : (!row) -> f32
  linalg.add ins(%a, %data : !row, !row) outs(%data : !row)
  memref.dealloc %a : !row
  return
}

// CHECK: func.func private @done_before_call({{.*}}: memref<256xi8>
func.func private @done_before_call(%data: !row) {
  %a = memref.alloc() : !row
  linalg.abs ins(%data : !row) outs(%a : !row)
  linalg.sqrt ins(%a : !row) outs(%data : !row)
  call @leaf(%data) : (!row) -> f32
  memref.dealloc %a : !row
  return
}

// ARGUMENT: func.func @diamond({{.*}}: memref<512xi8>
// GLOBAL:   @diamond_arena : memref<512xi8>
func.func @diamond(%data: !row) {
  call @done_before_call(%data) : (!row) -> ()
  call @holds_across_call(%data) : (!row) -> ()
  return
}

// ARGUMENT: func.func @call_in_loop({{.*}}: memref<512xi8>
// GLOBAL:   @call_in_loop_arena : memref<512xi8>
func.func @call_in_loop(%data: !row, %trips: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %sum = memref.alloc() : !row
  memref.copy %data, %sum : !row to !row
  scf.for %i = %c0 to %trips step %c1 {
    linalg.add ins(%sum, %data : !row, !row) outs(%sum : !row)
    func.call @leaf(%data) : (!row) -> f32
  }
  memref.copy %sum, %data : !row to !row
  memref.dealloc %sum : !row
  return
}

// ARGUMENT: func.func @either_callee({{.*}}: memref<512xi8>
// GLOBAL:   @either_callee_arena : memref<512xi8>
func.func @either_callee(%data: !row, %which: i1) {
  scf.if %which {
    func.call @holds_across_call(%data) : (!row) -> ()
  } else {
    func.call @done_before_call(%data) : (!row) -> ()
  }
  return
}

// A public callee has callers elsewhere, so `global` leaves its signature alone.
// ARGUMENT: func.func @calls_public({{.*}}: memref<512xi8>
// ARGUMENT:   call @diamond({{.*}}) : (memref<64xf32>, memref<512xi8>) -> ()
// GLOBAL-NOT: @calls_public_arena
// GLOBAL:     call @diamond({{.*}}) : (memref<64xf32>) -> ()
func.func @calls_public(%data: !row) {
  call @diamond(%data) : (!row) -> ()
  return
}

// CHECK: call @defined_later(%{{.*}}, %{{.*}}) {arg_attrs = [{llvm.noalias}, {}]}
func.func @call_with_attributes(%data: !row) {
  "func.call"(%data) <{callee = @defined_later, arg_attrs = [{llvm.noalias}]}> : (!row) -> ()
  return
}

func.func private @defined_later(%data: !row) {
  call @leaf(%data) : (!row) -> f32
  return
}

// ARGUMENT: func.func @lends_a_buffer({{.*}}: memref<512xi8>
// GLOBAL:   @lends_a_buffer_arena : memref<512xi8>
func.func @lends_a_buffer(%data: !row) {
  %a = memref.alloc() : !row
  linalg.abs ins(%data : !row) outs(%a : !row)
  call @leaf(%a) : (!row) -> f32
  memref.copy %a, %data : !row to !row
  memref.dealloc %a : !row
  return
}
