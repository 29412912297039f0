// RUN: memopt-opt %s --memopt-atomic-mutex=remarks --verify-diagnostics

func.func @forms(%a: memref<8xi32>, %i: index, %j: index, %v: i32) {
  // expected-remark @below {{was inlined: it needs no protection}}
  scf.execute_region no_inline {
    %old = memref.load %a[%i] : memref<8xi32>
    %new = arith.addi %old, %v : i32
    memref.store %new, %a[%i] : memref<8xi32>
    scf.yield
  } {memopt.atomic}
  scf.forall (%t) in (8) {
    // expected-remark @below {{became memref.atomic_rmw (addi)}}
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
    // expected-remark @below {{became a compare-and-swap loop}}
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.muli %old, %v : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  scf.forall (%t) in (8) {
    // expected-remark @below {{takes locks, as it couples several elements}}
    scf.execute_region no_inline {
      %x = memref.load %a[%i] : memref<8xi32>
      memref.store %x, %a[%j] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
    // expected-remark @below {{takes locks, as another region on its buffer takes locks}}
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  scf.forall (%t) in (8) {
    // expected-remark @below {{one lock guards a whole buffer, as 'linalg.fill' may use many elements}}
    scf.execute_region no_inline {
      linalg.fill ins(%v : i32) outs(%a : memref<8xi32>)
      scf.yield
    } {memopt.atomic}
  }
  return
}
