// A callee may count on the 16 bytes to which `malloc` aligns, and an argument may have fewer.

// RUN: memopt-opt %s --split-input-file --memopt-elide-copies | FileCheck %s
// RUN: memopt-check %s --split-input-file --memopt-elide-copies

func.func private @first(%v: memref<4xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %x = memref.load %v[%c0] : memref<4xf32>
  return %x : f32
}

// CHECK-LABEL: @nothing_is_assumed
// CHECK-NOT: memref.copy
func.func @nothing_is_assumed(%a: memref<4xf32> {llvm.noalias}) -> f32 {
  %0 = memref.alloc() : memref<4xf32>
  memref.copy %a, %0 : memref<4xf32> to memref<4xf32>
  %x = call @first(%0) : (memref<4xf32>) -> f32
  return %x : f32
}

// -----

func.func private @first(%v: memref<4xf32> {llvm.align = 16}) -> f32 {
  %c0 = arith.constant 0 : index
  %x = memref.load %v[%c0] : memref<4xf32>
  return %x : f32
}

// CHECK-LABEL: @in_the_signature
// CHECK: memref.copy
func.func @in_the_signature(%a: memref<4xf32> {llvm.noalias}) -> f32 {
  %0 = memref.alloc() : memref<4xf32>
  memref.copy %a, %0 : memref<4xf32> to memref<4xf32>
  %x = call @first(%0) : (memref<4xf32>) -> f32
  return %x : f32
}

// -----

func.func private @first(%v: memref<4xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %aligned = call @promise(%v) : (memref<4xf32>) -> memref<4xf32>
  %x = memref.load %aligned[%c0] : memref<4xf32>
  return %x : f32
}

func.func private @promise(%v: memref<4xf32>) -> memref<4xf32> {
  %aligned = memref.assume_alignment %v, 16 : memref<4xf32>
  return %aligned : memref<4xf32>
}

// CHECK-LABEL: @two_calls_down
// CHECK: memref.copy
func.func @two_calls_down(%a: memref<4xf32> {llvm.noalias}) -> f32 {
  %0 = memref.alloc() : memref<4xf32>
  memref.copy %a, %0 : memref<4xf32> to memref<4xf32>
  %x = call @first(%0) : (memref<4xf32>) -> f32
  return %x : f32
}

// -----

func.func private @first(%v: memref<4xf32>) -> f32 {
  %whole = vector.type_cast %v : memref<4xf32> to memref<vector<4xf32>>
  %lanes = memref.load %whole[] : memref<vector<4xf32>>
  %x = vector.extract %lanes[0] : f32 from vector<4xf32>
  return %x : f32
}

// CHECK-LABEL: @by_a_wider_element
// CHECK: memref.copy
func.func @by_a_wider_element(%a: memref<4xf32> {llvm.noalias}) -> f32 {
  %0 = memref.alloc() : memref<4xf32>
  memref.copy %a, %0 : memref<4xf32> to memref<4xf32>
  %x = call @first(%0) : (memref<4xf32>) -> f32
  return %x : f32
}

// -----

func.func private @first(%v: memref<4xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %x = memref.load %v[%c0] : memref<4xf32>
  return %x : f32
}

// CHECK-LABEL: @stated_by_the_allocation
// CHECK: memref.copy
func.func @stated_by_the_allocation(%a: memref<4xf32> {llvm.noalias}) -> f32 {
  %0 = memref.alloc() {alignment = 64} : memref<4xf32>
  memref.copy %a, %0 : memref<4xf32> to memref<4xf32>
  %x = call @first(%0) : (memref<4xf32>) -> f32
  return %x : f32
}
