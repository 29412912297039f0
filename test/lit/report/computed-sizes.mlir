// RUN: memopt-report %s --top 0 | FileCheck %s --check-prefix=FORMULA
// RUN: memopt-report %s --top 0 --arg 0=3x10 | FileCheck %s --check-prefix=GIVEN

// FORMULA-DAG: @product: peak 4 B·n·m
// GIVEN-DAG: @product: peak 120 B
func.func @product(%x: memref<?x?xi8>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %x, %c0 : memref<?x?xi8>
  %columns = memref.dim %x, %c1 : memref<?x?xi8>
  %n = affine.apply affine_map<()[s0, s1] -> (s0 * s1)>()[%rows, %columns]
  %a = memref.alloc(%n) : memref<?xf32>
  return
}

// FORMULA-DAG: @strided_window: peak 1 B·n
// GIVEN-DAG: @strided_window: peak 4 B
func.func @strided_window(%x: memref<?x?xi8>) {
  %c1 = arith.constant 1 : index
  %columns = memref.dim %x, %c1 : memref<?x?xi8>
  %n = affine.apply affine_map<()[s0] -> ((s0 - 3) floordiv 2 + 1)>()[%columns]
  %a = memref.alloc(%n) : memref<?xi8>
  return
}

// FORMULA-DAG: @shift_and_divide: peak 2 B·n
// GIVEN-DAG: @shift_and_divide: peak 20 B
func.func @shift_and_divide(%x: memref<?x?xi8>) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c3 = arith.constant 3 : index
  %columns = memref.dim %x, %c1 : memref<?x?xi8>
  %bits = arith.shli %columns, %c3 : index
  %n = index.ceildivu %bits, %c4
  %a = memref.alloc(%n) : memref<?xi8>
  return
}
