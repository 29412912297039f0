// RUN: memopt-opt %s --memopt-atomic-mutex --split-input-file --verify-diagnostics
// RUN: not memopt-opt %s --memopt-atomic-mutex=max-locks=0 2>&1 | FileCheck %s

// CHECK: max-locks must be a positive

// expected-note @below {{the buffer is defined here}}
func.func @index_from_the_buffer(%a: memref<8xindex>, %i: index) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      // expected-note @below {{the index comes from this load}}
      %j = memref.load %a[%i] : memref<8xindex>
      %k = arith.addi %j, %t : index
      // expected-error @below {{the index of this store depends on argument 0 (memref<8xindex>)}}
      memref.store %t, %a[%k] : memref<8xindex>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @index_read_before_the_region(%a: memref<8xindex>, %i: index) {
  scf.forall (%t) in (8) {
    %j = memref.load %a[%i] : memref<8xindex>
    scf.execute_region no_inline {
      memref.store %t, %a[%j] : memref<8xindex>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @nested(%i: index, %v: i32) {
  // expected-note @below {{the buffer is defined here}}
  %a = memref.alloc() : memref<8xi32>
  // expected-note @below {{the outer region is here}}
  scf.execute_region no_inline {
    // expected-error @below {{nested in another atomic region that updates the heap buffer memref<8xi32>}}
    scf.execute_region no_inline {
      memref.store %v, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
    scf.yield
  } {memopt.atomic}
  return
}

// -----

func.func @inner(%a: memref<8xi32>, %i: index, %v: i32) {
  scf.execute_region no_inline {
    memref.store %v, %a[%i] : memref<8xi32>
    scf.yield
  } {memopt.atomic}
  return
}

// expected-note @below {{the buffer is defined here}}
func.func @nested_through_a_call(%a: memref<8xi32>, %i: index, %v: i32) {
  // expected-note @below {{the outer region is here}}
  scf.execute_region no_inline {
    // expected-error @below {{this call, which leads to an atomic region, is nested in another atomic region that updates argument 0}}
    func.call @inner(%a, %i, %v) : (memref<8xi32>, index, i32) -> ()
    scf.yield
  } {memopt.atomic}
  return
}

// -----

gpu.module @kernels {
  // expected-note @below {{the buffer is defined here}}
  gpu.func @locks_in_a_kernel(%a: memref<8xi32>, %i: index, %j: index) kernel {
    // expected-error @below {{updating argument 0 (memref<8xi32>) needs locks, which can deadlock in a GPU kernel}}
    scf.execute_region no_inline {
      %x = memref.load %a[%i] : memref<8xi32>
      memref.store %x, %a[%j] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
    gpu.return
  }
}

// -----

memref.global "private" @state : memref<8xi32>

func.func @device(%i: index, %j: index) {
  // expected-note @below {{the buffer is defined here}}
  %a = memref.get_global @state : memref<8xi32>
  // expected-error @below {{updating @state (memref<8xi32>) needs locks}}
  scf.execute_region no_inline {
    %x = memref.load %a[%i] : memref<8xi32>
    memref.store %x, %a[%j] : memref<8xi32>
    scf.yield
  } {memopt.atomic}
  return
}

func.func @locks_in_a_callee_of_a_launch(%n: index) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%x, %y, %z) in (%sx = %n, %sy = %n, %sz = %n) {
    func.call @device(%x, %y) : (index, index) -> ()
    gpu.terminator
  }
  return
}

// -----

func.func @marker_on_another_op(%a: memref<8xi32>, %i: index, %v: i32) {
  // expected-error @below {{'memopt.atomic' belongs on 'scf.execute_region', not on 'memref.store'}}
  memref.store %v, %a[%i] {memopt.atomic} : memref<8xi32>
  return
}

// -----

// expected-error @below {{an atomic region must be inside a 'func.func' or a 'gpu.func'}}
scf.execute_region no_inline {
  scf.yield
} {memopt.atomic}

// -----

// expected-note @below {{the buffer is defined here}}
func.func @locks_in_a_loop_mapped_to_threads(%a: memref<8xi32>, %i: index, %j: index) {
  scf.forall (%t) in (8) {
    scf.forall (%u) in (2) {
      // expected-error @below {{can deadlock in a GPU kernel}}
      scf.execute_region no_inline {
        %x = memref.load %a[%i] : memref<8xi32>
        memref.store %x, %a[%j] : memref<8xi32>
        scf.yield
      } {memopt.atomic}
    }
  } {mapping = [#gpu.thread<x>]}
  return
}

// -----

gpu.module @kernels {
  // expected-note @below {{the buffer is defined here}}
  func.func @device(%a: memref<8xi32>, %i: index, %j: index) {
    // expected-error @below {{can deadlock in a GPU kernel}}
    scf.execute_region no_inline {
      %x = memref.load %a[%i] : memref<8xi32>
      memref.store %x, %a[%j] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
    return
  }

  gpu.func @locks_in_a_callee_of_a_kernel(%a: memref<8xi32>, %i: index) kernel {
    func.call @device(%a, %i, %i) : (memref<8xi32>, index, index) -> ()
    gpu.return
  }
}

// -----

// expected-note @below {{the buffer is defined here}}
func.func @index_through_a_view(%a: memref<8xindex>, %i: index) {
  %b = memref.cast %a : memref<8xindex> to memref<?xindex>
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      // expected-note @below {{the index comes from this load}}
      %j = memref.load %b[%i] : memref<?xindex>
      // expected-error @below {{the index of this store depends on argument 0}}
      memref.store %t, %a[%j] : memref<8xindex>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @index_of_a_load_from_the_buffer(%a: memref<8xindex>, %i: index) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %j = memref.load %a[%i] : memref<8xindex>
      %x = memref.load %a[%j] : memref<8xindex>
      memref.store %x, %a[%i] : memref<8xindex>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

memref.global "private" @next : memref<8xindex>

func.func @index_through_another_name_of_a_global(%i: index) {
  // expected-note @below {{the buffer is defined here}}
  %a = memref.get_global @next : memref<8xindex>
  %b = memref.get_global @next : memref<8xindex>
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      // expected-note @below {{the index comes from this load}}
      %j = memref.load %b[%i] : memref<8xindex>
      // expected-error @below {{the index of this store depends on @next}}
      memref.store %t, %a[%j] : memref<8xindex>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

// expected-note @below {{the buffer is defined here}}
func.func @index_from_the_same_part_of_an_arena(%arena: memref<128xi8>, %i: index) {
  %c64 = arith.constant 64 : index
  %a = memref.view %arena[%c64][] : memref<128xi8> to memref<8xindex>
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      // expected-note @below {{the index comes from this load}}
      %j = memref.load %a[%i] : memref<8xindex>
      // expected-error @below {{the index of this store depends on argument 0}}
      memref.store %t, %a[%j] : memref<8xindex>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

// expected-note @below {{the buffer is defined here}}
func.func @index_through_a_conditional(%a: memref<8xindex>, %i: index, %flag: i1) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %j = scf.if %flag -> index {
        // expected-note @below {{the index comes from this load}}
        %k = memref.load %a[%i] : memref<8xindex>
        scf.yield %k : index
      } else {
        scf.yield %i : index
      }
      // expected-error @below {{the index of this store depends on argument 0}}
      memref.store %t, %a[%j] : memref<8xindex>
      scf.yield
    } {memopt.atomic}
  }
  return
}
