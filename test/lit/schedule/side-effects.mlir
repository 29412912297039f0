// The peak would be lower if `%a` were used up before `%b` is made, or `%b` before `%a`.

// RUN: memopt-opt %s --allow-unregistered-dialect --memopt-schedule | FileCheck %s
// RUN: memopt-check %s --allow-unregistered-dialect --memopt-schedule --function assertion_guards_what_follows

!v = memref<101xf32>

func.func private @may_exit()

// CHECK-LABEL: @assertion_guards_what_follows
// CHECK:         cf.assert
// CHECK:         linalg.tanh
func.func @assertion_guards_what_follows(%x: !v, %p: !v {llvm.noalias}, %q: !v {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %a = memref.alloc() : !v
  %b = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%a : !v)
  linalg.abs ins(%x : !v) outs(%b : !v)
  %first = memref.load %b[%c0] : !v
  %is_number = arith.cmpf ord, %first, %first : f32
  scf.execute_region {
    cf.assert %is_number, "NaN"
    scf.yield
  }
  linalg.tanh ins(%a : !v) outs(%p : !v)
  linalg.add ins(%b, %p : !v, !v) outs(%q : !v)
  return
}

// CHECK-LABEL: @assertion_in_a_body_guards_only_that
// CHECK:         linalg.tanh
// CHECK:         cf.assert
func.func @assertion_in_a_body_guards_only_that(%x: !v, %ok: i1, %p: !v {llvm.noalias}, %q: !v {llvm.noalias}) {
  %a = memref.alloc() : !v
  %b = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%a : !v)
  linalg.map outs(%b : !v) (%old: f32) {
    cf.assert %ok, "not ok"
    %one = arith.constant 1.0 : f32
    linalg.yield %one : f32
  }
  linalg.tanh ins(%a : !v) outs(%p : !v)
  linalg.add ins(%b, %p : !v, !v) outs(%q : !v)
  return
}

// CHECK-LABEL: @external_call_may_not_return
// CHECK:         call @may_exit
// CHECK:         linalg.tanh
func.func @external_call_may_not_return(%x: !v, %p: !v {llvm.noalias}, %q: !v {llvm.noalias}) {
  %a = memref.alloc() : !v
  %b = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%a : !v)
  linalg.abs ins(%x : !v) outs(%b : !v)
  call @may_exit() : () -> ()
  linalg.tanh ins(%a : !v) outs(%p : !v)
  linalg.add ins(%b, %p : !v, !v) outs(%q : !v)
  return
}

// CHECK-LABEL: @unknown_op_may_not_return
// CHECK:         "other.check"
// CHECK:         linalg.tanh
func.func @unknown_op_may_not_return(%x: !v, %p: !v {llvm.noalias}, %q: !v {llvm.noalias}) {
  %a = memref.alloc() : !v
  %b = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%a : !v)
  linalg.abs ins(%x : !v) outs(%b : !v)
  "other.check"() : () -> ()
  %unrelated = arith.constant 0 : index
  linalg.tanh ins(%a : !v) outs(%p : !v)
  linalg.add ins(%b, %p : !v, !v) outs(%q : !v)
  return
}

// CHECK-LABEL: @prints_keep_their_order
// CHECK:         vector.print %{{.*}} : f32
// CHECK:         vector.print %{{.*}} : index
// CHECK:         cf.assert
func.func @prints_keep_their_order(%x: !v {llvm.noalias}, %ok: i1, %p: !v {llvm.noalias}, %q: !v {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %a = memref.alloc() : !v
  %b = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%a : !v)
  linalg.abs ins(%x : !v) outs(%b : !v)
  %first = memref.load %b[%c0] : !v
  vector.print %first : f32
  vector.print %c0 : index
  cf.assert %ok, "not ok"
  linalg.tanh ins(%a : !v) outs(%p : !v)
  linalg.add ins(%b, %p : !v, !v) outs(%q : !v)
  return
}

// CHECK-LABEL: @inside_an_unknown_op
// CHECK:         linalg.exp
// CHECK-NEXT:    memref.alloc
func.func @inside_an_unknown_op(%s: f32) {
  "other.region"() ({
    %a = memref.alloc() : !v
    linalg.exp ins(%a : !v) outs(%a : !v)
    %b = memref.alloc() : !v
    linalg.fill ins(%s : f32) outs(%b : !v)
    memref.dealloc %a : !v
    memref.dealloc %b : !v
    "other.end"() : () -> ()
  }) : () -> ()
  return
}
