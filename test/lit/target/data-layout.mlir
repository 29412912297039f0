// Sizes and atomics follow the data layout of the module around them.

// RUN: memopt-report %s | FileCheck %s
// RUN: memopt-opt %s --memopt-atomic-mutex | FileCheck %s --check-prefix=ATOMIC

// CHECK-DAG: @host: peak 800 B
func.func @host() -> memref<100xindex> {
  %a = memref.alloc() : memref<100xindex>
  return %a : memref<100xindex>
}

module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i32, i16 = dense<32> : vector<2xi64>>} {
  // CHECK-DAG: @narrow: peak 400 B
  func.func @narrow() -> memref<100xindex> {
    %a = memref.alloc() : memref<100xindex>
    return %a : memref<100xindex>
  }

  // CHECK-DAG: @padded: peak 40 B
  func.func @padded() -> memref<10xi16> {
    %a = memref.alloc() : memref<10xi16>
    return %a : memref<10xi16>
  }

  // Two pointers of 8 bytes and three indices of 4, padded to 32.
  // CHECK-DAG: @descriptors: peak 320 B
  func.func @descriptors() -> memref<10xmemref<4xf32>> {
    %a = memref.alloc() : memref<10xmemref<4xf32>>
    return %a : memref<10xmemref<4xf32>>
  }

  module attributes {llvm.data_layout = "e-m:e-p:32:32-i64:64-n32-S64"} {
    // CHECK-DAG: @small_descriptors: peak 200 B
    func.func @small_descriptors() -> memref<10xmemref<4xf32>> {
      %a = memref.alloc() : memref<10xmemref<4xf32>>
      return %a : memref<10xmemref<4xf32>>
    }
  }

  // ATOMIC: memref.atomic_rmw addi {{.*}} (i32, memref<8xi32>) -> i32
  func.func @count(%counts: memref<8xindex>) {
    %c1 = arith.constant 1 : index
    scf.forall (%i) in (8) {
      scf.execute_region no_inline {
        %old = memref.load %counts[%i] : memref<8xindex>
        %new = arith.addi %old, %c1 : index
        memref.store %new, %counts[%i] : memref<8xindex>
        scf.yield
      } {memopt.atomic}
    }
    return
  }
}
