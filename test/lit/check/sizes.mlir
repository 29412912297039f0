// RUN: memopt-check %s --cse | FileCheck %s -DBYTES=182
// RUN: memopt-check %s --cse --size=3 | FileCheck %s -DBYTES=12
// RUN: memopt-check %s --cse --size=0 --seed=5 | FileCheck %s -DBYTES=0
// RUN: memopt-check %s --cse --arg 0=2x5 --arg 1=100 | FileCheck %s -DBYTES=110
// CHECK: peak: [[BYTES]] -> [[BYTES]] bytes

// RUN: not memopt-check %s --cse --arg 0=7 2>&1 | FileCheck %s --check-prefix=SHAPE
// RUN: not memopt-check %s --cse --arg 1=many 2>&1 | FileCheck %s --check-prefix=VALUE
// RUN: not memopt-check %s --cse --arg 2=1 2>&1 | FileCheck %s --check-prefix=POSITION
// RUN: not memopt-check %s --cse --arg 4x7 2>&1 | FileCheck %s --check-prefix=SYNTAX
// RUN: not memopt-check %s --cse --size=-1 2>&1 | FileCheck %s --check-prefix=SIZE
// RUN: not memopt-check %s --cse --size=2000000000 2>&1 | FileCheck %s --check-prefix=HUGE
// SYNTAX: error: argument --arg: '4x7' is not POSITION=VALUE
// SIZE: error: argument --size: '-1' is not a number from 0
// HUGE: error: argument 0 takes 4000000000000000000 bytes, which this machine does not have
// SHAPE: sizes.mlir:[[#@LINE+3]]:1: error: '7' is not a shape for argument 0, of type memref<?x?xi8>
// VALUE: sizes.mlir:[[#@LINE+2]]:1: error: 'many' is not a value for argument 1, of type index
// POSITION: sizes.mlir:[[#@LINE+1]]:1: error: there is no argument 2: the function takes 2
func.func @main(%in: memref<?x?xi8>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %in, %c0 : memref<?x?xi8>
  %columns = memref.dim %in, %c1 : memref<?x?xi8>
  %a = memref.alloc(%rows, %columns) : memref<?x?xi8>
  %b = memref.alloc(%n) : memref<?xi8>
  memref.dealloc %a : memref<?x?xi8>
  memref.dealloc %b : memref<?xi8>
  return
}
