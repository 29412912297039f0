// RUN: memopt-opt %s --memopt-inplace | FileCheck %s --implicit-check-not=memref.alloc
// RUN: memopt-opt %s -p 'builtin.module(func.func(memopt-inplace))' | FileCheck %s --check-prefix=NESTED
// RUN: memopt-check %s --memopt-inplace

!v = memref<4xf32>

// A pass on one function cannot see whether a caller would free the result.
// CHECK-LABEL: @chain_of_three
// NESTED-LABEL: @chain_of_three
// NESTED: memref.alloc
// NESTED-LABEL: @not_donated
func.func @chain_of_three(%a: !v {memopt.donate}, %b: !v) -> !v {
  %0 = memref.alloc() : !v
  %1 = memref.alloc() : !v
  %2 = memref.alloc() : !v
  linalg.add ins(%a, %b : !v, !v) outs(%0 : !v)
  linalg.sqrt ins(%0 : !v) outs(%1 : !v)
  linalg.sqrt ins(%1 : !v) outs(%2 : !v)
  return %2 : !v
}

// CHECK-LABEL: @not_donated
// CHECK: memref.alloc
func.func @not_donated(%a: !v {llvm.noalias}) -> !v {
  %0 = memref.alloc() : !v
  linalg.sqrt ins(%a : !v) outs(%0 : !v)
  return %0 : !v
}

// CHECK-LABEL: @donated_with_a_layout
// CHECK: memref.alloc
func.func @donated_with_a_layout(%a: memref<4xf32, strided<[1]>> {memopt.donate}) -> !v {
  %0 = memref.alloc() : !v
  linalg.sqrt ins(%a : memref<4xf32, strided<[1]>>) outs(%0 : !v)
  return %0 : !v
}

// CHECK-LABEL: @donated_and_freed
// CHECK: memref.alloc
func.func private @donated_and_freed(%a: !v {memopt.donate}, %out: !v) {
  %0 = memref.alloc() : !v
  linalg.sqrt ins(%a : !v) outs(%0 : !v)
  memref.dealloc %a : !v
  memref.copy %0, %out : !v to !v
  return
}

// CHECK-LABEL: @donated_and_escaped
// CHECK: memref.alloc
func.func @donated_and_escaped(%a: !v {memopt.donate}) -> !v {
  %address = memref.extract_aligned_pointer_as_index %a : !v -> index
  %0 = memref.alloc() : !v
  linalg.sqrt ins(%a : !v) outs(%0 : !v)
  return %0 : !v
}

// CHECK-LABEL: @user_needs_alignment
// CHECK: memref.alloc
func.func @user_needs_alignment(%a: !v {memopt.donate}, %out: !v) {
  %c0 = arith.constant 0 : index
  %0 = memref.alloc() {alignment = 64} : !v
  linalg.sqrt ins(%a : !v) outs(%0 : !v)
  %lanes = vector.load %0[%c0] {alignment = 64} : !v, vector<4xf32>
  vector.store %lanes, %out[%c0] : !v, vector<4xf32>
  return
}

// CHECK-LABEL: @alignment_is_assumed
// CHECK: memref.alloc
func.func @alignment_is_assumed(%a: !v {memopt.donate}, %out: !v) {
  %0 = memref.alloc() {alignment = 64} : !v
  linalg.sqrt ins(%a : !v) outs(%0 : !v)
  %aligned = memref.assume_alignment %0, 64 : !v
  linalg.negf ins(%aligned : !v) outs(%out : !v)
  return
}

// CHECK-LABEL: @scratch_in_a_callee
func.func private @scratch_in_a_callee(%a: !v {memopt.donate}, %out: !v) {
  %0 = memref.alloc() : !v
  linalg.sqrt ins(%a : !v) outs(%0 : !v)
  linalg.negf ins(%0 : !v) outs(%out : !v)
  return
}

// CHECK-LABEL: @returned_to_a_caller
// CHECK: memref.alloc
func.func private @returned_to_a_caller(%a: !v {memopt.donate}) -> !v {
  %0 = memref.alloc() : !v
  linalg.sqrt ins(%a : !v) outs(%0 : !v)
  return %0 : !v
}

// CHECK-LABEL: @caller
// CHECK: memref.alloc
func.func @caller(%a: !v) {
  %0 = memref.alloc() : !v
  memref.copy %a, %0 : !v to !v
  %1 = call @returned_to_a_caller(%0) : (!v) -> !v
  call @scratch_in_a_callee(%1, %a) : (!v, !v) -> ()
  memref.dealloc %0 : !v
  memref.dealloc %1 : !v
  return
}
