// RUN: memopt-opt %s --memopt-atomic-mutex=remarks --split-input-file --verify-diagnostics

// A table may be any buffer but those that it indexes: for these that would be an error.
func.func @table_for_all_updates(%a: memref<8xi32>, %b: memref<8xi32>, %bins: memref<8xindex>, %v: i32) {
  %own = memref.alloca() : memref<8xi32>
  scf.forall (%t) in (8) {
    // expected-remark @below {{became memref.atomic_rmw (addi, addi, addi)}}
    scf.execute_region no_inline {
      %i = memref.load %bins[%t] : memref<8xindex>
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %a[%i] : memref<8xi32>
      %old2 = memref.load %b[%i] : memref<8xi32>
      %new2 = arith.addi %old2, %v : i32
      memref.store %new2, %b[%i] : memref<8xi32>
      %old3 = memref.load %own[%t] : memref<8xi32>
      %new3 = arith.addi %old3, %v : i32
      memref.store %new3, %own[%t] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @table_that_may_be_the_counter(%list: memref<8xi32>, %read: memref<index>, %written: memref<index>, %v: i32, %one: index) {
  scf.forall (%t) in (8) {
    // expected-remark @below {{an index is not known before the update begins}}
    scf.execute_region no_inline {
      %n = memref.load %read[] : memref<index>
      memref.store %v, %list[%n] : memref<8xi32>
      %next = arith.addi %n, %one : index
      memref.store %next, %written[] : memref<index>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

memref.global "private" @cursor : memref<index>

func.func private @advance(%one: index) {
  %cursor = memref.get_global @cursor : memref<index>
  // expected-remark @below {{another region on its buffer takes locks}}
  scf.execute_region no_inline {
    %old = memref.load %cursor[] : memref<index>
    %new = arith.addi %old, %one : index
    memref.store %new, %cursor[] : memref<index>
    scf.yield
  } {memopt.atomic}
  return
}

func.func @table_that_a_callee_updates(%a: memref<8xi32>, %v: i32, %one: index) {
  %cursor = memref.get_global @cursor : memref<index>
  scf.forall (%t) in (8) {
    func.call @advance(%one) : (index) -> ()
    // expected-remark @below {{an index is not known before the update begins}}
    scf.execute_region no_inline {
      %i = memref.load %cursor[] : memref<index>
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.muli %old, %v : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func private @follow(%a: memref<8xindex>, %bins: memref<8xindex>, %i: index) {
  // expected-remark @below {{an index is not known before the update begins}}
  scf.execute_region no_inline {
    %j = memref.load %bins[%i] : memref<8xindex>
    memref.store %i, %a[%j] : memref<8xindex>
    scf.yield
  } {memopt.atomic}
  return
}

func.func @table_and_target_change_places(%a: memref<8xindex> {llvm.noalias}, %b: memref<8xindex> {llvm.noalias}) {
  scf.forall (%t) in (8) {
    func.call @follow(%a, %b, %t) : (memref<8xindex>, memref<8xindex>, index) -> ()
    func.call @follow(%b, %a, %t) : (memref<8xindex>, memref<8xindex>, index) -> ()
  }
  return
}

// -----

func.func private @scatter(%a: memref<8xindex>, %bins: memref<8xindex>) {
  scf.forall (%t) in (8) {
    // expected-remark @below {{an index is not known before the update begins}}
    scf.execute_region no_inline {
      %j = memref.load %bins[%t] : memref<8xindex>
      memref.store %t, %a[%j] : memref<8xindex>
      scf.yield
    } {memopt.atomic}
  }
  return
}

func.func private @middle(%a: memref<8xindex>, %bins: memref<8xindex>) {
  func.call @scatter(%a, %bins) : (memref<8xindex>, memref<8xindex>) -> ()
  return
}

func.func @caller_passes_one_buffer_twice(%a: memref<8xindex>) {
  func.call @middle(%a, %a) : (memref<8xindex>, memref<8xindex>) -> ()
  return
}

// -----

func.func private @scatter(%a: memref<8xindex>, %bins: memref<8xindex>) {
  scf.forall (%t) in (8) {
    // expected-remark @below {{became memref.atomic_rmw (assign)}}
    scf.execute_region no_inline {
      %j = memref.load %bins[%t] : memref<8xindex>
      memref.store %t, %a[%j] : memref<8xindex>
      scf.yield
    } {memopt.atomic}
  }
  return
}

func.func @caller_passes_two_buffers(%a: memref<8xindex>, %b: memref<8xindex>) {
  func.call @scatter(%a, %b) : (memref<8xindex>, memref<8xindex>) -> ()
  return
}

// -----

func.func @table_that_differs_by_thread(%a: memref<8xindex>, %tables: memref<8xmemref<8xindex>>) {
  scf.forall (%t) in (8) {
    %bins = memref.load %tables[%t] : memref<8xmemref<8xindex>>
    // expected-remark @below {{an index is not known before the update begins}}
    scf.execute_region no_inline {
      %j = memref.load %bins[%t] : memref<8xindex>
      memref.store %t, %a[%j] : memref<8xindex>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @two_types_that_may_overlap(%count: memref<8xi32>, %sum: memref<8xi64>, %i: index, %v: i32, %w: i64) {
  scf.forall (%t) in (8) {
    // expected-remark @below {{takes locks, as it uses several buffers that may overlap}}
    scf.execute_region no_inline {
      %old = memref.load %count[%i] : memref<8xi32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %count[%i] : memref<8xi32>
      %old2 = memref.load %sum[%i] : memref<8xi64>
      %new2 = arith.addi %old2, %w : i64
      memref.store %new2, %sum[%i] : memref<8xi64>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @two_types_apart(%count: memref<8xi32> {llvm.noalias}, %sum: memref<8xi64>, %i: index, %v: i32, %w: i64) {
  scf.forall (%t) in (8) {
    // expected-remark @below {{became memref.atomic_rmw (addi, addi)}}
    scf.execute_region no_inline {
      %old = memref.load %count[%i] : memref<8xi32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %count[%i] : memref<8xi32>
      %old2 = memref.load %sum[%i] : memref<8xi64>
      %new2 = arith.addi %old2, %w : i64
      memref.store %new2, %sum[%i] : memref<8xi64>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @buffers_that_a_branch_chose(%a: memref<8xi32>, %b: memref<8xi32>, %flag: i1, %i: index, %v: i32) {
  cf.cond_br %flag, ^run(%a, %b : memref<8xi32>, memref<8xi32>), ^run(%b, %a : memref<8xi32>, memref<8xi32>)
^run(%from: memref<8xi32>, %to: memref<8xi32>):
  scf.forall (%t) in (8) {
    // expected-remark @below {{takes locks}}
    scf.execute_region no_inline {
      %old = memref.load %from[%i] : memref<8xi32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %to[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @view_widened_over_its_neighbour(%i: index) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %arena = memref.alloc() : memref<64xi8>
  %a = memref.view %arena[%c0][] : memref<64xi8> to memref<8xi32>
  %b = memref.view %arena[%c32][] : memref<64xi8> to memref<8xi32>
  %both = memref.reinterpret_cast %a to offset: [0], sizes: [16], strides: [1] : memref<8xi32> to memref<16xi32>
  scf.forall (%t) in (8) {
    // expected-remark @below {{takes locks}}
    scf.execute_region no_inline {
      %w = memref.load %both[%t] : memref<16xi32>
      %old = memref.load %b[%i] : memref<8xi32>
      %new = arith.addi %old, %w : i32
      memref.store %new, %b[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func private @release(%a: memref<8xi32>) {
  memref.dealloc %a : memref<8xi32>
  return
}

func.func @retry_would_free_twice(%a: memref<8xi32>, %i: index, %v: i32) {
  scf.forall (%t) in (8) {
    %scratch = memref.alloc() : memref<8xi32>
    // expected-remark @below {{it has side effects}}
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xi32>
      func.call @release(%scratch) : (memref<8xi32>) -> ()
      %new = arith.muli %old, %v : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func private @make(%v: i32) -> memref<8xi32> {
  %a = memref.alloc() : memref<8xi32>
  return %a : memref<8xi32>
}

func.func @retry_would_leak(%a: memref<8xi32>, %i: index, %v: i32) {
  scf.forall (%t) in (8) {
    // expected-remark @below {{it has side effects}}
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xi32>
      %made = func.call @make(%old) : (i32) -> memref<8xi32>
      %new = arith.muli %old, %v : i32
      memref.store %new, %a[%i] : memref<8xi32>
      memref.dealloc %made : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @tiled_loop(%a: memref<8xi32>, %b: memref<8xi32>, %c: memref<8xi32>, %d: memref<8xi32>) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  scf.forall (%t) in (8) {
    // expected-remark @below {{one lock guards a whole buffer}}
    scf.execute_region no_inline {
      scf.forall (%k) = (0) to (8) step (4) {
        %x = memref.subview %a[%k] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: ?>>
        %y = memref.subview %b[%k] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: ?>>
        linalg.copy ins(%x : memref<4xi32, strided<[1], offset: ?>>) outs(%y : memref<4xi32, strided<[1], offset: ?>>)
      }
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func private @count(%a: memref<i32>, %v: i32) {
  // expected-remark @below {{became memref.atomic_rmw (addi)}}
  scf.execute_region no_inline {
    %old = memref.load %a[] : memref<i32>
    %new = arith.addi %old, %v : i32
    memref.store %new, %a[] : memref<i32>
    scf.yield
  } {memopt.atomic}
  return
}

async.func @caller_of_another_dialect(%a: memref<i32>, %v: i32) -> !async.token {
  func.call @count(%a, %v) : (memref<i32>, i32) -> ()
  return
}

// -----

func.func private @publish(memref<8xi32>)

func.func @escaped_buffer_may_be_an_argument(%b: memref<8xi32>, %i: index) {
  %a = memref.alloc() : memref<8xi32>
  func.call @publish(%a) : (memref<8xi32>) -> ()
  scf.forall (%t) in (8) {
    // expected-remark @below {{takes locks}}
    scf.execute_region no_inline {
      %w = memref.load %b[%t] : memref<8xi32>
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %w : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func private @publish(memref<8xi32>)

func.func @escaped_input_may_be_an_argument(%a: memref<8xi32>, %i: index, %v: i32) {
  %b = memref.alloc() : memref<8xi32>
  func.call @publish(%b) : (memref<8xi32>) -> ()
  scf.forall (%t) in (8) {
    // expected-remark @below {{takes locks}}
    scf.execute_region no_inline {
      %w = memref.load %b[%t] : memref<8xi32>
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %w : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

memref.global "private" @sums : memref<8xi32>
memref.global "private" @weights : memref<8xi32>

func.func @two_globals_are_apart(%i: index) {
  %a = memref.get_global @sums : memref<8xi32>
  %b = memref.get_global @weights : memref<8xi32>
  scf.forall (%t) in (8) {
    // expected-remark @below {{became memref.atomic_rmw (addi)}}
    scf.execute_region no_inline {
      %w = memref.load %b[%t] : memref<8xi32>
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %w : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

memref.global "private" @sums : memref<8xi32>
func.func private @unknown()

func.func @callee_may_use_the_global(%i: index, %v: i32) {
  %a = memref.get_global @sums : memref<8xi32>
  scf.forall (%t) in (8) {
    // expected-remark @below {{it holds a 'func.call'}}
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %a[%i] : memref<8xi32>
      func.call @unknown() : () -> ()
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @view_at_an_unknown_offset(%i: index) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %arena = memref.alloc() : memref<64xi8>
  %a = memref.view %arena[%c0][] : memref<64xi8> to memref<8xi32>
  %b = memref.view %arena[%i][] : memref<64xi8> to memref<8xi32>
  scf.forall (%t) in (8) {
    // expected-remark @below {{takes locks}}
    scf.execute_region no_inline {
      %w = memref.load %b[%t] : memref<8xi32>
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %w : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @view_of_an_unknown_size(%i: index) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %arena = memref.alloc() : memref<64xi8>
  %a = memref.view %arena[%c0][] : memref<64xi8> to memref<8xi32>
  %b = memref.view %arena[%c0][%i] : memref<64xi8> to memref<?xi32>
  scf.forall (%t) in (8) {
    // expected-remark @below {{takes locks}}
    scf.execute_region no_inline {
      %w = memref.load %a[%t] : memref<8xi32>
      %old = memref.load %b[%i] : memref<?xi32>
      %new = arith.addi %old, %w : i32
      memref.store %new, %b[%i] : memref<?xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @offsets_from_two_origins(%i: index) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %arena = memref.alloc() : memref<64xi8>
  %a = memref.view %arena[%c32][] : memref<64xi8> to memref<8xi32>
  %half = memref.view %arena[%c32][] : memref<64xi8> to memref<32xi8>
  %b = memref.view %half[%c0][] : memref<32xi8> to memref<8xi32>
  scf.forall (%t) in (8) {
    // expected-remark @below {{takes locks}}
    scf.execute_region no_inline {
      %w = memref.load %b[%t] : memref<8xi32>
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %w : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func private @unknown()

func.func @table_that_a_callee_may_update(%a: memref<8xindex>, %bins: memref<8xindex>) {
  scf.forall (%t) in (8) {
    // expected-remark @below {{takes locks}}
    scf.execute_region no_inline {
      %j = memref.load %bins[%t] : memref<8xindex>
      memref.store %t, %a[%j] : memref<8xindex>
      scf.yield
    } {memopt.atomic}
    // expected-remark @below {{takes locks}}
    scf.execute_region no_inline {
      func.call @unknown() : () -> ()
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func private @publish(memref<8xindex>)

func.func @table_that_may_be_an_escaped_buffer(%a: memref<8xindex>, %bins: memref<8xindex>) {
  %other = memref.alloc() : memref<8xindex>
  func.call @publish(%other) : (memref<8xindex>) -> ()
  scf.forall (%t) in (8) {
    // expected-remark @below {{an index is not known before the update begins}}
    scf.execute_region no_inline {
      %j = memref.load %bins[%t] : memref<8xindex>
      memref.store %t, %a[%j] : memref<8xindex>
      memref.store %t, %other[%t] : memref<8xindex>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @table_that_the_region_advances(%a: memref<8xindex>) {
  %bins = memref.alloc() : memref<8xindex>
  scf.forall (%t) in (8) {
    // expected-remark @below {{an index is not known before the update begins}}
    scf.execute_region no_inline {
      %j = memref.load %bins[%t] : memref<8xindex>
      memref.store %t, %a[%j] : memref<8xindex>
      memref.store %t, %bins[%t] : memref<8xindex>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @one_of_two_tables(%a: memref<8xindex>, %b: memref<8xindex>, %c: memref<8xindex>, %flag: i1) {
  scf.forall (%t) in (8) {
    %bins = arith.select %flag, %b, %c : memref<8xindex>
    // expected-remark @below {{an index is not known before the update begins}}
    scf.execute_region no_inline {
      %j = memref.load %bins[%t] : memref<8xindex>
      memref.store %t, %a[%j] : memref<8xindex>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

memref.global "private" @target : memref<8xindex>

func.func private @scatter(%bins: memref<8xindex>) {
  %a = memref.get_global @target : memref<8xindex>
  scf.forall (%t) in (8) {
    // expected-remark @below {{an index is not known before the update begins}}
    scf.execute_region no_inline {
      %j = memref.load %bins[%t] : memref<8xindex>
      memref.store %t, %a[%j] : memref<8xindex>
      scf.yield
    } {memopt.atomic}
  }
  return
}

func.func @caller_passes_the_global() {
  %a = memref.get_global @target : memref<8xindex>
  func.call @scatter(%a) : (memref<8xindex>) -> ()
  return
}

// -----

memref.global "private" constant @weights : memref<8xi32> = dense<3>

func.func @constant_input(%a: memref<8xi32>, %i: index) {
  %b = memref.get_global @weights : memref<8xi32>
  scf.forall (%t) in (8) {
    // expected-remark @below {{became memref.atomic_rmw (addi)}}
    scf.execute_region no_inline {
      %w = memref.load %b[%t] : memref<8xi32>
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %w : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func private @make() -> memref<8xi32> {
  %a = memref.alloc() : memref<8xi32>
  return %a : memref<8xi32>
}

func.func @result_of_a_call(%i: index, %v: i32) {
  scf.forall (%t) in (8) {
    %a = func.call @make() : () -> memref<8xi32>
    // expected-remark @below {{became memref.atomic_rmw (addi)}}
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @escaped_input_that_no_one_here_writes(%a: memref<8xi32>, %i: index, %v: i32) {
  %b = memref.alloc() : memref<8xi32>
  %cell = memref.alloca() : memref<memref<8xi32>>
  memref.store %b, %cell[] : memref<memref<8xi32>>
  scf.forall (%t) in (8) {
    // expected-remark @below {{takes locks}}
    scf.execute_region no_inline {
      %w = memref.load %b[%t] : memref<8xi32>
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %w : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func private @record(memref<8xindex>, index)

func.func @loaded_value_given_to_a_call(%a: memref<8xindex>, %i: index) {
  scf.forall (%t) in (8) {
    // expected-remark @below {{takes locks, as it holds a 'func.call'}}
    scf.execute_region no_inline {
      %x = memref.load %a[%i] : memref<8xindex>
      func.call @record(%a, %x) : (memref<8xindex>, index) -> ()
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @scatter(%a: memref<8xindex>, %bins: memref<8xindex>) {
  scf.forall (%t) in (8) {
    // expected-remark @below {{an index is not known before the update begins}}
    scf.execute_region no_inline {
      %j = memref.load %bins[%t] : memref<8xindex>
      memref.store %t, %a[%j] : memref<8xindex>
      scf.yield
    } {memopt.atomic}
  }
  return
}

func.func private @fallback(%a: memref<8xindex>, %b: memref<8xindex>) {
  // expected-remark @below {{it needs no protection}}
  scf.execute_region no_inline {
    scf.yield
  } {memopt.atomic}
  return
}

// %given may be @scatter.
func.func @one_buffer_twice_through_a_pointer(%a: memref<8xindex>, %given: (memref<8xindex>, memref<8xindex>) -> ()) {
  %fallback = func.constant @fallback : (memref<8xindex>, memref<8xindex>) -> ()
  func.call_indirect %given(%a, %a) : (memref<8xindex>, memref<8xindex>) -> ()
  return
}

// -----

func.func @view_of_either_arena(%i: index, %flag: i1) {
  %c0 = arith.constant 0 : index
  %one = memref.alloc() : memref<64xi8>
  %other = memref.alloc() : memref<64xi8>
  %either = arith.select %flag, %one, %other : memref<64xi8>
  %a = memref.view %either[%c0][] : memref<64xi8> to memref<8xi32>
  %b = memref.view %other[%c0][] : memref<64xi8> to memref<8xi32>
  scf.forall (%t) in (8) {
    // expected-remark @below {{takes locks}}
    scf.execute_region no_inline {
      %w = memref.load %b[%t] : memref<8xi32>
      memref.store %w, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @view_of_elements_of_an_unknown_size(%i: index, %v: i32) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %arena = memref.alloc() : memref<256xi8>
  %a = memref.view %arena[%c32][] : memref<256xi8> to memref<8xi32>
  %b = memref.view %arena[%c0][] : memref<256xi8> to memref<8xi96>
  scf.forall (%t) in (8) {
    // expected-remark @below {{the layout of memref<8xi96> is not known}}
    scf.execute_region no_inline {
      %wide = memref.load %b[%t] : memref<8xi96>
      memref.store %v, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

func.func @waiting_for_a_reader_writes_nothing(%i: index, %v: i32) {
  %a = memref.alloc() : memref<8xi32>
  memref.store %v, %a[%i] : memref<8xi32>
  scf.forall (%t) in (8) {
    // expected-remark @below {{it needs no protection}}
    scf.execute_region no_inline {
      %x = memref.load %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
    // expected-remark @below {{takes locks}}
    scf.execute_region no_inline {
      %reader = async.execute {
        %x = memref.load %a[%t] : memref<8xi32>
        async.yield
      }
      async.await %reader : !async.token
      scf.yield
    } {memopt.atomic}
  }
  return
}
