// A size that is computed again where its arena starts has the value that the program gives it.
// RUN: memopt-opt %s --memopt-plan=arena=dynamic-argument 2>/dev/null | FileCheck %s --implicit-check-not=memref.alloc
// RUN: memopt-opt %s --memopt-plan=arena=dynamic-argument --index-bitwidth 32 2>/dev/null | FileCheck %s --check-prefix=NARROW
// RUN: memopt-check %s --memopt-plan=arena=dynamic-argument --size 2
// RUN: memopt-check %s --memopt-plan --function negative_mod --arg 1=-3
// RUN: memopt-check %s --memopt-plan=arena=dynamic-argument --function negative_mod --function unsigned_minimum --arg 1=-3

!d = memref<?xf32>

// CHECK-LABEL: @negative_mod(
// CHECK-SAME:  memopt.workspace
// CHECK-NOT:   arith.rem
func.func @negative_mod(%x: f32, %k: index, %a: !d) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : !d
  %row = memref.alloc(%n) : !d
  linalg.exp ins(%a : !d) outs(%row : !d)
  %size = affine.apply affine_map<()[k] -> (k mod 1000)>()[%k]
  %t = memref.alloc(%size) : !d
  linalg.fill ins(%x : f32) outs(%t : !d)
  memref.copy %row, %a : !d to !d
  return
}

// CHECK-LABEL: @remainder_of_a_hash_workspace_size(
// CHECK-NOT:   return
// CHECK:       arith.remui
func.func @remainder_of_a_hash(%x: f32, %a: !d) {
  %c0 = arith.constant 0 : index
  %c100 = arith.constant 100 : index
  %factor = arith.constant 7046029254386353131 : index
  %n = memref.dim %a, %c0 : !d
  %hash = arith.muli %n, %factor : index
  %size = arith.remui %hash, %c100 : index
  %t = memref.alloc(%size) : !d
  linalg.fill ins(%x : f32) outs(%t : !d)
  return
}

// CHECK-LABEL: @unsigned_minimum(
// CHECK:       memref.alloc
func.func @unsigned_minimum(%x: f32, %k: index) {
  %c100 = arith.constant 100 : index
  %size = arith.minui %k, %c100 : index
  %t = memref.alloc(%size) : !d
  linalg.fill ins(%x : f32) outs(%t : !d)
  return
}

// CHECK-LABEL: @unsigned_type(
// CHECK:       memref.alloc
func.func @unsigned_type(%x: f32, %k: ui64) {
  %size = index.castu %k : ui64 to index
  %t = memref.alloc(%size) : !d
  linalg.fill ins(%x : f32) outs(%t : !d)
  return
}

// An index of 32 bits cannot hold %k, only the minimum.
// CHECK-LABEL:  @wider_than_index(
// NARROW-LABEL: @wider_than_index(
// NARROW-NOT:   arith.index_cast %arg1
// NARROW:       memref.alloc
func.func @wider_than_index(%x: f32, %k: i64) {
  %c100 = arith.constant 100 : i64
  %least = arith.minsi %k, %c100 : i64
  %size = arith.index_cast %least : i64 to index
  %t = memref.alloc(%size) : !d
  linalg.fill ins(%x : f32) outs(%t : !d)
  return
}

// Neither division runs, and either would trap at the start.
// CHECK-LABEL: @division_by_zero(
// CHECK-NOT:   arith.{{floordiv|rem}}
// CHECK:       scf.if
// CHECK:       memref.alloc
func.func @division_by_zero(%x: f32, %a: !d) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : !d
  %never = arith.cmpi ult, %n, %c0 : index
  scf.if %never {
    %quotient = arith.floordivsi %n, %c0 : index
    %0 = memref.alloc(%quotient) : !d
    linalg.fill ins(%x : f32) outs(%0 : !d)
    %remainder = arith.remui %n, %c0 : index
    %1 = memref.alloc(%remainder, %quotient) : memref<?x?xf32>
    linalg.fill ins(%x : f32) outs(%1 : memref<?x?xf32>)
  }
  return
}
