// A function that may run twice at once, or whose callers cannot all be edited, keeps its mallocs.

// RUN: memopt-opt %s --split-input-file --memopt-plan=arena=global --verify-diagnostics | FileCheck %s --implicit-check-not=_arena
// RUN: memopt-opt %s --split-input-file --memopt-plan=arena=argument --verify-diagnostics | FileCheck %s
// RUN: memopt-check %s --split-input-file --memopt-plan=arena=global --threads --function main
// RUN: memopt-check %s --split-input-file --memopt-pipeline=arena=argument --function main

// CHECK: func.func @main(%{{[a-z0-9]*}}: memref<8xf32>, %{{[a-z0-9]*}}: index) {
func.func @main(%data: memref<8xf32>, %depth: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-warning @below {{leaves a malloc for memref<8xf32> (32 B): @main may be entered recursively}}
  %a = memref.alloc() : memref<8xf32>
  linalg.tanh ins(%data : memref<8xf32>) outs(%a : memref<8xf32>)
  %goes_on = arith.cmpi ugt, %depth, %c0 : index
  scf.if %goes_on {
    %less = arith.subi %depth, %c1 : index
    func.call @calls_back(%data, %less) : (memref<8xf32>, index) -> ()
  }
  linalg.add ins(%a, %data : memref<8xf32>, memref<8xf32>) outs(%data : memref<8xf32>)
  memref.dealloc %a : memref<8xf32>
  return
}

// CHECK: func.func private @calls_back(%{{[a-z0-9]*}}: memref<8xf32>, %{{[a-z0-9]*}}: index) {
func.func private @calls_back(%data: memref<8xf32>, %depth: index) {
  // expected-warning @below {{@calls_back may be entered recursively}}
  %a = memref.alloc() : memref<8xf32>
  linalg.negf ins(%data : memref<8xf32>) outs(%a : memref<8xf32>)
  call @main(%a, %depth) : (memref<8xf32>, index) -> ()
  memref.copy %a, %data : memref<8xf32> to memref<8xf32>
  memref.dealloc %a : memref<8xf32>
  return
}

// -----

!row = memref<8xf32, strided<[1], offset: ?>>

// CHECK: func.func @two_calls_deep(%{{[a-z0-9]*}}: memref<8xf32, strided<[1], offset: ?>>) {
func.func @two_calls_deep(%row: !row) {
  // expected-warning @below {{@two_calls_deep may be entered on several threads at once}}
  %a = memref.alloc() : memref<8xf32>
  linalg.exp ins(%row : !row) outs(%a : memref<8xf32>)
  linalg.tanh ins(%a : memref<8xf32>) outs(%row : !row)
  memref.dealloc %a : memref<8xf32>
  return
}

func.func private @per_row(%row: !row) {
  call @two_calls_deep(%row) : (!row) -> ()
  return
}

func.func @main(%data: memref<64x8xf32>) {
  scf.forall (%i) in (64) {
    %row = memref.subview %data[%i, 0] [1, 8] [1, 1] : memref<64x8xf32> to !row
    func.call @per_row(%row) : (!row) -> ()
  }
  return
}

// -----

// CHECK: func.func private @address_taken(%{{[a-z0-9]*}}: memref<8xf32>) {
func.func private @address_taken(%data: memref<8xf32>) {
  // expected-warning @below {{@address_taken may be entered from calls that cannot be followed}}
  %a = memref.alloc() : memref<8xf32>
  linalg.exp ins(%data : memref<8xf32>) outs(%a : memref<8xf32>)
  linalg.tanh ins(%a : memref<8xf32>) outs(%data : memref<8xf32>)
  memref.dealloc %a : memref<8xf32>
  return
}

func.func @main(%data: memref<8xf32>) {
  %pointer = constant @address_taken : (memref<8xf32>) -> ()
  call_indirect %pointer(%data) : (memref<8xf32>) -> ()
  call @address_taken(%data) : (memref<8xf32>) -> ()
  return
}
