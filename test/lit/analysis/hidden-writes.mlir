// A copy stays if its source may change, however indirectly, before the copy is read.
// RUN: memopt-opt %s --allow-unregistered-dialect --memopt-elide-copies \
// RUN:   | FileCheck %s --implicit-check-not=memref.copy

!s = memref<f32>

memref.global "private" @state : !s
memref.global "private" constant @one : !s = dense<1.0>
func.func private @external()

func.func private @reads(%a: !s) -> f32 {
  %one = memref.get_global @one : !s
  %x = affine.load %a[] : !s
  return %x : f32
}

func.func private @writes(%a: !s, %x: f32) {
  affine.store %x, %a[] : !s
  return
}

func.func private @is_donated(%a: !s {memopt.donate}) {
  return
}

func.func private @writes_a_global(%x: f32) {
  %state = memref.get_global @state : !s
  affine.store %x, %state[] : !s
  return
}

func.func private @calls_out() {
  call @external() : () -> ()
  return
}

func.func private @returns_a_global() -> !s {
  %state = memref.get_global @state : !s
  return %state : !s
}

// CHECK-LABEL: @callee_only_reads
func.func @callee_only_reads(%a: !s) -> f32 {
  %0 = memref.alloc() : !s
  memref.copy %a, %0 : !s to !s
  %y = call @reads(%a) : (!s) -> f32
  %x = affine.load %0[] : !s
  return %x : f32
}

// CHECK-LABEL: @others_may_write_an_argument
// CHECK-COUNT-8: memref.copy
func.func @others_may_write_an_argument(%a: !s, %b: !s, %x: f32, %slot: memref<!s>) {
  %global = call @returns_a_global() : () -> !s
  %loaded = memref.load %slot[] : memref<!s>
  %0 = memref.alloc() : !s
  memref.copy %a, %0 : !s to !s
  call @writes(%b, %x) : (!s, f32) -> ()
  %after_a_write = affine.load %0[] : !s
  memref.copy %a, %0 : !s to !s
  call @is_donated(%a) : (!s) -> ()
  %after_a_donation = affine.load %0[] : !s
  memref.copy %a, %0 : !s to !s
  call @writes_a_global(%x) : (f32) -> ()
  %after_a_write_to_a_global = affine.load %0[] : !s
  memref.copy %a, %0 : !s to !s
  call @calls_out() : () -> ()
  %after_an_external_call = affine.load %0[] : !s
  memref.copy %a, %0 : !s to !s
  "my.op"() : () -> ()
  %after_an_unknown_op = affine.load %0[] : !s
  memref.copy %a, %0 : !s to !s
  affine.store %x, %global[] : !s
  %after_a_write_to_a_result = affine.load %0[] : !s
  memref.copy %a, %0 : !s to !s
  affine.store %x, %loaded[] : !s
  %after_a_write_to_a_loaded_memref = affine.load %0[] : !s
  memref.copy %a, %0 : !s to !s
  memref.dealloc %b : !s
  %after_a_free = affine.load %0[] : !s
  return
}

// CHECK-LABEL: @nothing_else_reaches_a_local
func.func @nothing_else_reaches_a_local(%x: f32) -> f32 {
  %local = memref.alloca() : !s
  %0 = memref.alloc() : !s
  memref.copy %local, %0 : !s to !s
  "my.op"() : () -> ()
  %y = affine.load %0[] : !s
  return %y : f32
}

// CHECK-LABEL: @local_that_escaped
// CHECK: memref.copy
func.func @local_that_escaped(%x: f32) -> f32 {
  %local = memref.alloca() : !s
  "my.keep"(%local) : (!s) -> ()
  %0 = memref.alloc() : !s
  memref.copy %local, %0 : !s to !s
  "my.op"() : () -> ()
  %y = affine.load %0[] : !s
  return %y : f32
}

// CHECK-LABEL: @mutable_global
// CHECK: memref.copy
func.func @mutable_global(%x: f32, %maybe_state: !s) -> f32 {
  %state = memref.get_global @state : !s
  %0 = memref.alloc() : !s
  memref.copy %state, %0 : !s to !s
  affine.store %x, %maybe_state[] : !s
  %y = affine.load %0[] : !s
  return %y : f32
}

// CHECK-LABEL: @local_that_another_thread_writes
// CHECK: memref.copy
func.func @local_that_another_thread_writes(%x: f32) {
  %local = memref.alloca() : !s
  scf.forall (%i) in (2) {
    affine.store %x, %local[] : !s
    %0 = memref.alloc() : !s
    memref.copy %local, %0 : !s to !s
    "my.barrier"() : () -> ()
    %y = affine.load %0[] : !s
  }
  return
}

func.func private @checks(%holds: i1) {
  cf.assert %holds, "it holds"
  return
}

// The target is not written before a check in a callee has passed.
// CHECK-LABEL: @callee_may_stop_the_program
// CHECK: memref.copy
func.func @callee_may_stop_the_program(%x: f32, %holds: i1, %out: !s) {
  %0 = memref.alloc() : !s
  affine.store %x, %0[] : !s
  call @checks(%holds) : (i1) -> ()
  memref.copy %0, %out : !s to !s
  return
}
