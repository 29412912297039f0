// RUN: memopt-opt %s --memopt-atomic-mutex=remarks --split-input-file --verify-diagnostics

// What may move before a critical section, and what may be retried or fused within it.

func.func @division_by_zero_on_another_path(%a: memref<8xi32>, %i: index, %valid: i1) {
  scf.forall (%t) in (8) {
    // expected-remark @below {{an index is not known before the update begins}}
    scf.execute_region no_inline {
      %x = memref.load %a[%i] : memref<8xi32>
      scf.if %valid {
        %c0 = arith.constant 0 : index
        %j = arith.divui %i, %c0 : index
        memref.store %x, %a[%j] : memref<8xi32>
      }
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @sum_that_may_be_poison(%a: memref<8xi32>, %i: index, %valid: i1) {
  scf.forall (%t) in (8) {
    // expected-remark @below {{an index is not known before the update begins}}
    scf.execute_region no_inline {
      %x = memref.load %a[%i] : memref<8xi32>
      scf.if %valid {
        %j = arith.addi %i, %t overflow<nsw> : index
        memref.store %x, %a[%j] : memref<8xi32>
      }
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @shift_that_may_be_poison(%a: memref<8xi32>, %i: index, %valid: i1) {
  scf.forall (%t) in (8) {
    // expected-remark @below {{an index is not known before the update begins}}
    scf.execute_region no_inline {
      %x = memref.load %a[%i] : memref<8xi32>
      scf.if %valid {
        %j = arith.shrui %i, %t : index
        memref.store %x, %a[%j] : memref<8xi32>
      }
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @alignment_assumed_on_one_path(%a: memref<8xi32>, %i: index, %valid: i1) {
  scf.forall (%t) in (8) {
    // expected-remark @below {{an index is not known before the update begins}}
    scf.execute_region no_inline {
      %x = memref.load %a[%i] : memref<8xi32>
      scf.if %valid {
        %b = memref.assume_alignment %a, 64 : memref<8xi32>
        memref.store %x, %b[%t] : memref<8xi32>
      }
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func private @check()

func.func @index_after_a_call_that_may_stop(%i: index) {
  %b = memref.alloc() : memref<8xi32>
  scf.forall (%t) in (8) {
    // expected-remark @below {{an index is not known before the update begins}}
    scf.execute_region no_inline {
      %x = memref.load %b[%i] : memref<8xi32>
      func.call @check() : () -> ()
      %j = arith.divui %t, %i : index
      memref.store %x, %b[%j] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func private @next(%cell: memref<index>) -> index {
  %c1 = arith.constant 1 : index
  memref.dealloc %cell : memref<index>
  return %c1 : index
}

func.func @index_from_an_op_with_effects(%a: memref<8xi32>, %i: index, %v: i32) {
  scf.forall (%t) in (8) {
    %cell = memref.alloc() : memref<index>
    // expected-remark @below {{an index is not known before the update begins}}
    scf.execute_region no_inline {
      %x = memref.load %a[%i] : memref<8xi32>
      %j = func.call @next(%cell) : (memref<index>) -> index
      memref.store %x, %a[%j] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @retry_would_grow_the_stack(%a: memref<8xi32>, %i: index, %v: i32) {
  scf.forall (%t) in (8) {
    // expected-remark @below {{it has side effects}}
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xi32>
      %scratch = memref.alloca() : memref<8xi32>
      %new = arith.muli %old, %v : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @retry_would_repeat_a_free(%a: memref<8xi32>, %i: index, %v: i32) {
  scf.forall (%t) in (8) {
    %scratch = memref.alloc() : memref<8xi32>
    // expected-remark @below {{it has side effects}}
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xi32>
      memref.dealloc %scratch : memref<8xi32>
      %new = arith.muli %old, %v : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func private @same(%v: i32) -> i32 {
  return %v : i32
}

func.func @pure_call_is_retried(%a: memref<8xi32>, %i: index, %v: i32) {
  scf.forall (%t) in (8) {
    // expected-remark @below {{became a compare-and-swap loop}}
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xi32>
      %new = func.call @same(%old) : (i32) -> i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @doubling(%a: memref<8xi32>, %i: index, %v: i32) {
  scf.forall (%t) in (8) {
    // expected-remark @below {{became a compare-and-swap loop}}
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %old : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @sum_stored_on_one_path(%a: memref<8xi32>, %i: index, %v: i32, %valid: i1) {
  scf.forall (%t) in (8) {
    // expected-remark @below {{became a compare-and-swap loop}}
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %v : i32
      scf.if %valid {
        memref.store %new, %a[%i] : memref<8xi32>
      }
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @sum_with_the_old_value_last(%a: memref<8xi32>, %i: index, %v: i32) {
  scf.forall (%t) in (8) {
    // expected-remark @below {{became memref.atomic_rmw (addi)}}
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %v, %old : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @stores_in_a_loop(%a: memref<8xi32>, %i: index, %v: i32) {
  scf.forall (%t) in (8) {
    // expected-remark @below {{takes locks}}
    scf.execute_region no_inline {
      affine.for %k = 0 to 8 {
        memref.store %v, %a[%k] : memref<8xi32>
      }
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @wide_element(%a: memref<8xi128>, %i: index, %v: i128) {
  scf.forall (%t) in (8) {
    // expected-remark @below {{hardware cannot update a 'i128'}}
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xi128>
      %new = arith.addi %old, %v : i128
      memref.store %new, %a[%i] : memref<8xi128>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @layout_without_strides(%a: memref<8xi32, affine_map<(d) -> (d mod 3)>>, %i: index, %v: i32) {
  scf.forall (%t) in (8) {
    // expected-remark @below {{the layout of}}
    scf.execute_region no_inline {
      memref.store %v, %a[%i] : memref<8xi32, affine_map<(d) -> (d mod 3)>>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @one_atomic_instruction(%a: memref<8xi32>, %i: index, %v: i32) {
  scf.forall (%t) in (8) {
    // expected-remark @below {{was inlined}}
    scf.execute_region no_inline {
      %x = memref.atomic_rmw addi %v, %a[%i] : (i32, memref<8xi32>) -> i32
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @two_atomic_instructions(%a: memref<8xi32>, %i: index, %v: i32) {
  scf.forall (%t) in (8) {
    // expected-remark @below {{takes locks}}
    scf.execute_region no_inline {
      %x = memref.atomic_rmw addi %v, %a[%i] : (i32, memref<8xi32>) -> i32
      %y = memref.atomic_rmw addi %v, %a[%t] : (i32, memref<8xi32>) -> i32
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @atomic_instruction_in_a_loop(%a: memref<8xi32>, %i: index, %v: i32) {
  scf.forall (%t) in (8) {
    // expected-remark @below {{takes locks}}
    scf.execute_region no_inline {
      affine.for %k = 0 to 8 {
        %x = memref.atomic_rmw addi %v, %a[%i] : (i32, memref<8xi32>) -> i32
      }
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @affine_maps_that_differ(%a: memref<8xi32>, %i: index, %v: i32) {
  scf.forall (%t) in (8) {
    // expected-remark @below {{it couples several elements}}
    scf.execute_region no_inline {
      %old = affine.load %a[symbol(%i)] : memref<8xi32>
      %new = arith.addi %old, %v : i32
      affine.store %new, %a[symbol(%i) + 1] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @element_through_two_views(%a: memref<8xi32>, %i: index, %v: i32) {
  %b = memref.cast %a : memref<8xi32> to memref<?xi32>
  scf.forall (%t) in (8) {
    // expected-remark @below {{became memref.atomic_rmw (addi)}}
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %b[%i] : memref<?xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @swap_on_what_may_be_read_only(%a: memref<8xi32>, %b: memref<8xi32>, %i: index, %v: i32) {
  scf.forall (%t) in (8) {
    // expected-remark @below {{a swap would write to a buffer that may be read-only}}
    scf.execute_region no_inline {
      %x = memref.load %b[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
    // expected-remark @below {{takes locks}}
    scf.execute_region no_inline {
      memref.store %v, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @two_loads(%a: memref<8xi32>, %i: index, %v: i32) {
  scf.forall (%t) in (8) {
    // expected-remark @below {{became a compare-and-swap loop}}
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xi32>
      %again = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %again : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @conditional_store_before_the_load(%a: memref<8xi32>, %i: index, %v: i32, %valid: i1) {
  scf.forall (%t) in (8) {
    // expected-remark @below {{became a compare-and-swap loop}}
    scf.execute_region no_inline {
      scf.if %valid {
        memref.store %v, %a[%i] : memref<8xi32>
      }
      %old = memref.load %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @first_address_is_made_in_a_branch(%a: memref<8xi32>, %i: index, %v: i32, %valid: i1) {
  scf.forall (%t) in (8) {
    // expected-remark @below {{became a compare-and-swap loop}}
    scf.execute_region no_inline {
      scf.if %valid {
        %c0 = arith.constant 0 : index
        %j = arith.addi %i, %c0 overflow<nsw> : index
        memref.store %v, %a[%j] : memref<8xi32>
      }
      %old = memref.load %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @certain_address_waits_for_a_load(%a: memref<8xindex>, %valid: i1) {
  %c0 = arith.constant 0 : index
  scf.forall (%t) in (8) {
    // expected-remark @below {{takes locks, as it uses its element on some paths only}}
    scf.execute_region no_inline {
      %x = scf.if %valid -> index {
        %first = memref.load %a[%c0] : memref<8xindex>
        scf.yield %first : index
      } else {
        scf.yield %t : index
      }
      %zero = arith.muli %x, %c0 : index
      %old = memref.load %a[%zero] : memref<8xindex>
      %new = arith.muli %old, %x : index
      memref.store %new, %a[%c0] : memref<8xindex>
      scf.yield
    } {memopt.atomic}
  }
  return
}
