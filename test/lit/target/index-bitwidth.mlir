// A 32-bit target can be stated where the module has none, and its programs can be checked here.

// RUN: memopt-report %s --index-bitwidth=32 | FileCheck %s --check-prefix=REPORT
// RUN: memopt-check %s --index-bitwidth=32 --memopt-atomic-mutex --memopt-pipeline | FileCheck %s --check-prefix=NARROW
// RUN: memopt-opt %s --index-bitwidth=32 --memopt-atomic-mutex --memopt-pipeline -o %t
// RUN: FileCheck %s < %t
// RUN: not memopt-opt %t --index-bitwidth=64 2>&1 | FileCheck %s --check-prefix=CONFLICT

// REPORT:   @main: peak 192 B
// NARROW:    @main: same bits
// NARROW:    peak: 192 ->
// CONFLICT: error: the module's data layout gives index 32 bits, not 64

// CHECK: module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i32, "dlti.endianness" = "little">}
module attributes {dlti.dl_spec = #dlti.dl_spec<"dlti.endianness" = "little">} {
  memref.global "private" constant @steps : memref<4xindex> = dense<[1, 2, 3, 4]>

  // CHECK: memref.atomic_rmw addi {{.*}} -> i32
  func.func @main(%counts: memref<16xindex> {llvm.noalias}) {
    %c4 = arith.constant 4 : index
    %steps = memref.get_global @steps : memref<4xindex>
    %a = memref.alloc() : memref<16xindex>
    %b = memref.alloc() : memref<32xi32>
    linalg.copy ins(%counts : memref<16xindex>) outs(%a : memref<16xindex>)
    scf.forall (%i) in (32) {
      %bin = arith.remui %i, %c4 : index
      %step = memref.load %steps[%bin] : memref<4xindex>
      %word = arith.index_cast %step : index to i32
      memref.store %word, %b[%i] : memref<32xi32>
      scf.execute_region no_inline {
        %old = memref.load %a[%bin] : memref<16xindex>
        %new = arith.addi %old, %step : index
        memref.store %new, %a[%bin] : memref<16xindex>
        scf.yield
      } {memopt.atomic}
    }
    linalg.copy ins(%a : memref<16xindex>) outs(%counts : memref<16xindex>)
    %last = memref.load %b[%c4] : memref<32xi32>
    %first = arith.index_cast %last : i32 to index
    memref.store %first, %counts[%c4] : memref<16xindex>
    memref.dealloc %a : memref<16xindex>
    memref.dealloc %b : memref<32xi32>
    return
  }
}
