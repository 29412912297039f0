// A static arena takes a buffer at its least bound, but not at a huge one that nobody asked for.
// RUN: memopt-opt %s --memopt-plan=arena=argument 2>/dev/null | FileCheck %s
// RUN: memopt-opt %s --memopt-plan=arena=argument --max-shape 0=100 | FileCheck %s --check-prefix=BOUNDED
// RUN: not memopt-opt %s --memopt-plan=arena=global --max-shape 0=1000000000 --index-bitwidth 32 2>&1 | FileCheck %s --check-prefix=NARROW

// NARROW: error: the arena of @formality needs 4000000000 bytes, more than an index of 32 bits can count

!d = memref<?xf32>

// CHECK:   @formality({{.*}}memref<0xi8>
// BOUNDED: @formality({{.*}}memref<400xi8>
func.func @formality(%a: !d, %x: f32) {
  %c0 = arith.constant 0 : index
  %most = arith.constant 2147483647 : index
  %n = memref.dim %a, %c0 : !d
  %size = arith.minsi %n, %most : index
  %t = memref.alloc(%size) : !d
  linalg.fill ins(%x : f32) outs(%t : !d)
  return
}

// CHECK:   @slice({{.*}}memref<16384xi8>
// BOUNDED: @slice({{.*}}memref<400xi8>
func.func @slice(%a: !d, %x: f32) {
  %c0 = arith.constant 0 : index
  %most = arith.constant 4096 : index
  %n = memref.dim %a, %c0 : !d
  %size = arith.minsi %n, %most : index
  %t = memref.alloc(%size) : !d
  linalg.fill ins(%x : f32) outs(%t : !d)
  return
}

// CHECK: @long_rows({{.*}}memref<800000000xi8>
func.func @long_rows(%x: f32, %rows: index {memopt.max_shape = array<i64: 2>}) {
  %t = memref.alloc(%rows) : memref<?x100000000xf32>
  linalg.fill ins(%x : f32) outs(%t : memref<?x100000000xf32>)
  return
}
