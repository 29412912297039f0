// RUN: memopt-opt %s --memopt-atomic-mutex | FileCheck %s
// RUN: memopt-opt %s --memopt-atomic-mutex=max-locks=3 | FileCheck %s --check-prefix=STRIPED

// STRIPED-LABEL: func @beside_the_buffer(
// STRIPED: memref.alloc() : memref<3xi32>
// STRIPED-COUNT-2: arith.remui %{{.*}}, %c3
// CHECK-LABEL: func @beside_the_buffer(
// CHECK-NEXT: %[[A:.*]] = memref.alloc() : memref<8xf32>
// CHECK-NEXT: %[[LOCKS:.*]] = memref.alloc() : memref<8xi32>
// CHECK: linalg.fill ins(%c0_i32 : i32) outs(%[[LOCKS]]
// CHECK-NEXT: arith.constant 1.0
// CHECK: memref.dealloc %[[LOCKS]]
// CHECK-NEXT: memref.dealloc %[[A]]
func.func @beside_the_buffer(%i: index, %j: index) {
  %a = memref.alloc() : memref<8xf32>
  %unrelated = arith.constant 1.0 : f32
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %x = memref.load %a[%i] : memref<8xf32>
      memref.store %x, %a[%j] : memref<8xf32>
      scf.yield
    } {memopt.atomic}
  }
  memref.dealloc %a : memref<8xf32>
  return
}

// CHECK-LABEL: func @in_order_and_once(
// CHECK: %[[LOCKS:.*]] = memref.alloc() : memref<8xi32>
// CHECK: scf.forall
// CHECK-NEXT: %[[LOW:.*]] = arith.minui %arg1, %arg2
// CHECK-NEXT: %[[HIGH:.*]] = arith.maxui %arg1, %arg2
// CHECK-NEXT: %[[DIFFER:.*]] = arith.cmpi ne, %[[HIGH]], %[[LOW]]
// CHECK: atomic_rmw assign %c1_i32, %[[LOCKS]][%[[LOW]]]
// CHECK: scf.if %[[DIFFER]]
// CHECK: atomic_rmw assign %c1_i32, %[[LOCKS]][%[[HIGH]]]
// CHECK: memref.store
// CHECK-NEXT: scf.if %[[DIFFER]]
// CHECK-NEXT: atomic_rmw assign %c0_i32{{.*}}, %[[LOCKS]][%[[HIGH]]]
// CHECK: atomic_rmw assign %c0_i32{{.*}}, %[[LOCKS]][%[[LOW]]]
// CHECK-NEXT: }
// CHECK-NEXT: memref.dealloc %[[LOCKS]]
func.func @in_order_and_once(%a: memref<8xi32>, %i: index, %j: index, %v: i32) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %x = memref.load %a[%i] : memref<8xi32>
      memref.store %x, %a[%j] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @order_known_beforehand(
// CHECK: %[[REAL:.*]] = arith.muli %arg1, %c2
// CHECK-NOT: scf.if
// CHECK: atomic_rmw assign %c1_i32, %alloc[%[[REAL]]]
// CHECK-NOT: scf.if
// CHECK: atomic_rmw assign %c1_i32
func.func @order_known_beforehand(%a: memref<8x2xi32>, %i: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %x = memref.load %a[%i, %c1] : memref<8x2xi32>
      memref.store %x, %a[%i, %c0] : memref<8x2xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @tables_in_one_order(
// CHECK: atomic_rmw assign %c1_i32, %[[FIRST:.*]][
// CHECK: atomic_rmw assign %c1_i32, %[[SECOND:.*]][
// CHECK: memref.store
// CHECK: atomic_rmw assign %c1_i32{{.*}}, %[[FIRST]][
// CHECK: atomic_rmw assign %c1_i32{{.*}}, %[[SECOND]][
func.func @tables_in_one_order(%a: memref<8xi32> {llvm.noalias}, %b: memref<8xi32> {llvm.noalias}, %i: index, %v: i32) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %x = memref.load %a[%i] : memref<8xi32>
      memref.store %x, %b[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
    scf.execute_region no_inline {
      %x = memref.load %b[%i] : memref<8xi32>
      memref.store %x, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @element_of_the_root(
// CHECK: memref.alloc() : memref<16xi32>
// CHECK-NEXT: memref.alloc() : memref<16xi32>
// CHECK: %[[STEP:.*]] = arith.muli %arg1, %c2
// CHECK-NEXT: %[[ELEMENT:.*]] = arith.addi %[[STEP]], %arg0
// CHECK-NEXT: arith.minui %[[ELEMENT]], %arg1
func.func @element_of_the_root(%i: index, %j: index) {
  %a = memref.alloc() : memref<16xi32>
  scf.forall (%t) in (8) {
    %view = memref.subview %a[%i] [4] [2] : memref<16xi32> to memref<4xi32, strided<[2], offset: ?>>
    scf.execute_region no_inline {
      %x = memref.load %view[%j] : memref<4xi32, strided<[2], offset: ?>>
      memref.store %x, %a[%j] : memref<16xi32>
      scf.yield
    } {memopt.atomic}
  }
  memref.dealloc %a : memref<16xi32>
  return
}

// STRIPED-LABEL: func @dynamic_extent(
// STRIPED: %[[COUNT:.*]] = arith.minui %{{.*}}, %c3
// STRIPED-NEXT: memref.alloc(%[[COUNT]])
// STRIPED: arith.remui %{{.*}}, %[[COUNT]]
// CHECK-LABEL: func @dynamic_extent(
// CHECK: %[[ROWS:.*]] = memref.dim
// CHECK-NEXT: %[[ALL:.*]] = arith.muli %[[ROWS]], %c4
// CHECK-NEXT: %[[COUNT:.*]] = arith.maxui %[[ALL]], %c1
// CHECK-NEXT: memref.alloc(%[[COUNT]]) : memref<?xi32>
func.func @dynamic_extent(%a: memref<?x4xi32>, %i: index, %j: index) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %x = memref.load %a[%i, %j] : memref<?x4xi32>
      memref.store %x, %a[%j, %i] : memref<?x4xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @extent_past_32_bits(
// CHECK: memref.alloc() : memref<10000000000xi32>
func.func @extent_past_32_bits(%a: memref<100000x100000xi8>, %i: index, %j: index) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %x = memref.load %a[%i, %j] : memref<100000x100000xi8>
      memref.store %x, %a[%j, %i] : memref<100000x100000xi8>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @index_evaluated_once(
// CHECK: %[[J:.*]] = memref.load %arg1
// CHECK-NEXT: arith.minui %arg2, %[[J]]
// CHECK-NOT: memref.load %arg1
// CHECK: memref.store %{{.*}}, %arg0[%[[J]]]
func.func @index_evaluated_once(%a: memref<8xi32>, %bins: memref<8xindex>, %i: index) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %x = memref.load %a[%i] : memref<8xi32>
      %j = memref.load %bins[%t] : memref<8xindex>
      memref.store %x, %a[%j] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @conditional_index_stays_in_range(
// CHECK: %[[J:.*]] = arith.muli %arg1, %arg1
// CHECK: arith.remui %{{.*}}, %c8
// CHECK: scf.if %arg2
// CHECK-NEXT: memref.store %{{.*}}, %arg0[%[[J]]]
func.func @conditional_index_stays_in_range(%a: memref<8xi32>, %i: index, %valid: i1) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %x = memref.load %a[%i] : memref<8xi32>
      scf.if %valid {
        %j = arith.muli %i, %i : index
        memref.store %x, %a[%j] : memref<8xi32>
      }
      scf.yield
    } {memopt.atomic}
  }
  return
}

// %i may be zero when the condition is false.
// CHECK-LABEL: func @conditional_division(
// CHECK: memref.alloc() : memref<1xi32>
// CHECK: scf.if %arg2
// CHECK-NEXT: arith.divui
func.func @conditional_division(%a: memref<8xi32>, %i: index, %valid: i1) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %x = memref.load %a[%i] : memref<8xi32>
      scf.if %valid {
        %j = arith.divui %t, %i : index
        memref.store %x, %a[%j] : memref<8xi32>
      }
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @division_after_an_assertion(
// CHECK: memref.alloc() : memref<1xi32>
// CHECK: cf.assert
// CHECK-NEXT: arith.divui
func.func @division_after_an_assertion(%a: memref<8xi32>, %i: index, %valid: i1) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %x = memref.load %a[%i] : memref<8xi32>
      cf.assert %valid, "zero"
      %j = arith.divui %t, %i : index
      memref.store %x, %a[%j] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @index_through_private_memory(
// CHECK: memref.alloc() : memref<1xi32>
func.func @index_through_private_memory(%a: memref<8xi32>, %i: index) {
  scf.forall (%t) in (8) {
    %cell = memref.alloca() : memref<index>
    scf.execute_region no_inline {
      %x = memref.load %a[%i] : memref<8xi32>
      memref.store %t, %cell[] : memref<index>
      %j = memref.load %cell[] : memref<index>
      memref.store %x, %a[%j] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @append(
// CHECK-COUNT-2: memref.alloc() : memref<1xi32>
// CHECK-COUNT-2: scf.while
// CHECK: memref.load %arg0
func.func @append(%count: memref<index> {llvm.noalias}, %list: memref<8xi32> {llvm.noalias}, %v: i32, %one: index) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %n = memref.load %count[] : memref<index>
      memref.store %v, %list[%n] : memref<8xi32>
      %next = arith.addi %n, %one : index
      memref.store %next, %count[] : memref<index>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @whole_buffer(
// CHECK: memref.alloc() : memref<1xi32>
// CHECK-NOT: atomic_rmw addi
// CHECK: return
func.func @whole_buffer(%a: memref<8xi32>, %i: index, %v: i32) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      linalg.fill ins(%v : i32) outs(%a : memref<8xi32>)
      scf.yield
    } {memopt.atomic}
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @elements_of_a_loop(
// CHECK: memref.alloc() : memref<1xi32>
func.func @elements_of_a_loop(%a: memref<8xi32>, %v: i32) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      affine.for %i = 0 to 8 {
        %old = memref.load %a[%i] : memref<8xi32>
        %new = arith.muli %old, %v : i32
        memref.store %new, %a[%i] : memref<8xi32>
      }
      scf.yield
    } {memopt.atomic}
  }
  return
}

// The arguments may overlap, so both use locks of the wider element.
// CHECK-LABEL: func @two_widths(
// CHECK: memref.alloc() : memref<12xi32>
// CHECK-COUNT-2: arith.divui %{{.*}}, %c8
func.func @two_widths(%a: memref<8xi32>, %b: memref<8xi64>, %i: index, %w: i64) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %x = memref.load %a[%i] : memref<8xi32>
      memref.store %w, %b[%i] : memref<8xi64>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// A complex number is aligned to half its width, so it may lie in two granules.
// CHECK-LABEL: func @widths_that_may_straddle(
// CHECK-COUNT-3: arith.divui %{{.*}}, %c8
// CHECK-COUNT-3: scf.while
func.func @widths_that_may_straddle(%a: memref<8xi32>, %b: memref<8xcomplex<f32>>, %i: index, %w: complex<f32>) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %x = memref.load %a[%i] : memref<8xi32>
      memref.store %w, %b[%i] : memref<8xcomplex<f32>>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @strided_argument(
// CHECK: extract_aligned_pointer_as_index
func.func @strided_argument(%spaced: memref<8xi32, strided<[2]>>, %i: index, %j: index) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %x = memref.load %spaced[%i] : memref<8xi32, strided<[2]>>
      memref.store %x, %spaced[%j] : memref<8xi32, strided<[2]>>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @view_past_the_shape_of_an_argument(
// CHECK: arith.remui %{{.*}}, %c8
func.func @view_past_the_shape_of_an_argument(%a: memref<8xi32>, %i: index, %j: index) {
  %wide = memref.reinterpret_cast %a to offset: [0], sizes: [16], strides: [1] : memref<8xi32> to memref<16xi32>
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %x = memref.load %wide[%i] : memref<16xi32>
      memref.store %x, %wide[%j] : memref<16xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @freed_on_one_path(
// CHECK: %[[LOCKS:.*]] = memref.alloc() : memref<8xi32>
// CHECK-NEXT: arith.constant 0
// CHECK: memref.dealloc %[[LOCKS]]
// CHECK-NEXT: scf.if
func.func @freed_on_one_path(%i: index, %j: index, %valid: i1) {
  %a = memref.alloc() : memref<8xf32>
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %x = memref.load %a[%i] : memref<8xf32>
      memref.store %x, %a[%j] : memref<8xf32>
      scf.yield
    } {memopt.atomic}
  }
  scf.if %valid {
    memref.dealloc %a : memref<8xf32>
  }
  return
}

// CHECK-LABEL: func @never_freed(
// CHECK: memref.dealloc %{{.*}} : memref<8xi32>
func.func @never_freed(%i: index, %j: index) {
  %a = memref.alloc() : memref<8xf32>
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %x = memref.load %a[%i] : memref<8xf32>
      memref.store %x, %a[%j] : memref<8xf32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @size_known_only_in_the_loop(
// CHECK: memref.alloc() : memref<1024xi32>
func.func @size_known_only_in_the_loop(%rows: memref<8xmemref<?xi32>>, %i: index, %j: index) {
  scf.forall (%t) in (8) {
    %row = memref.load %rows[%t] : memref<8xmemref<?xi32>>
    scf.execute_region no_inline {
      %x = memref.load %row[%i] : memref<?xi32>
      memref.store %x, %row[%j] : memref<?xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// A granule of 48 bytes may end within an aligned element of 32.
// CHECK-LABEL: func @width_that_does_not_divide_the_granule(
// CHECK-COUNT-4: arith.divui %{{.*}}, %c48
func.func @width_that_does_not_divide_the_granule(%a: memref<?xvector<8xi32>>, %b: memref<?xvector<3x4xi32>>, %i: index, %w: vector<3x4xi32>) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %x = memref.load %a[%i] : memref<?xvector<8xi32>>
      memref.store %w, %b[%i] : memref<?xvector<3x4xi32>>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @a_table_for_each_loop(
// CHECK: memref.alloc() : memref<8xi32>
// CHECK: memref.dealloc
// CHECK: memref.alloc() : memref<8xi32>
func.func @a_table_for_each_loop(%a: memref<8xf32>, %i: index, %j: index) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %x = memref.load %a[%i] : memref<8xf32>
      memref.store %x, %a[%j] : memref<8xf32>
      scf.yield
    } {memopt.atomic}
  }
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %x = memref.load %a[%i] : memref<8xf32>
      memref.store %x, %a[%j] : memref<8xf32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @made_and_published_in_the_loop(
// CHECK: memref.alloc() : memref<1024xi32>
func.func @made_and_published_in_the_loop(%rows: memref<8xmemref<?xi32>>, %i: index, %j: index) {
  scf.forall (%t) in (8) {
    %row = memref.alloc(%t) : memref<?xi32>
    memref.store %row, %rows[%t] : memref<8xmemref<?xi32>>
    scf.execute_region no_inline {
      %x = memref.load %row[%i] : memref<?xi32>
      memref.store %x, %row[%j] : memref<?xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @size_known_in_another_region(
// CHECK: memref.alloc() : memref<1024xi32>
func.func @size_known_in_another_region(%size: memref<index>, %i: index, %j: index) {
  %a = scf.execute_region -> memref<?xi32> {
    %n = memref.load %size[] : memref<index>
    %made = memref.alloc(%n) : memref<?xi32>
    scf.yield %made : memref<?xi32>
  }
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %x = memref.load %a[%i] : memref<?xi32>
      memref.store %x, %a[%j] : memref<?xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @size_known_after_the_loop(
// CHECK: memref.alloc() : memref<8xi32>
// CHECK: scf.forall
func.func @size_known_after_the_loop(%first: memref<8xi32>, %size: memref<index>, %i: index, %j: index) {
  %start = memref.cast %first : memref<8xi32> to memref<?xi32>
  %last = affine.for %k = 0 to 4 iter_args(%a = %start) -> memref<?xi32> {
    scf.forall (%t) in (8) {
      scf.execute_region no_inline {
        %x = memref.load %a[%i] : memref<?xi32>
        memref.store %x, %a[%j] : memref<?xi32>
        scf.yield
      } {memopt.atomic}
    }
    %n = memref.load %size[] : memref<index>
    %next = memref.alloc(%n) : memref<?xi32>
    affine.yield %next : memref<?xi32>
  }
  return
}

// CHECK-LABEL: func @unranked_argument(
// CHECK: memref.alloc() : memref<1024xi32>
func.func @unranked_argument(%any: memref<*xi32>, %i: index, %j: index) {
  %a = memref.cast %any : memref<*xi32> to memref<?xi32>
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %x = memref.load %a[%i] : memref<?xi32>
      memref.store %x, %a[%j] : memref<?xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @index_from_a_loop_that_can_move(
// CHECK: %[[LOCKS:.*]] = memref.alloc() : memref<8xi32>
// CHECK: affine.for
// CHECK: atomic_rmw assign %c1_i32, %[[LOCKS]]
// CHECK: memref.load
func.func @index_from_a_loop_that_can_move(%a: memref<8xi32>, %i: index) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %x = memref.load %a[%i] : memref<8xi32>
      %j = affine.for %k = 0 to 3 iter_args(%sum = %i) -> index {
        %more = arith.addi %sum, %k : index
        affine.yield %more : index
      }
      memref.store %x, %a[%j] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK-LABEL: func @one_table_beside_the_buffer_for_two_loops(
// CHECK: memref.alloc() : memref<8xi32>
// CHECK-NOT: memref.alloc
// CHECK: return
func.func @one_table_beside_the_buffer_for_two_loops(%i: index, %j: index) {
  %a = memref.alloc() : memref<8xf32>
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %x = memref.load %a[%i] : memref<8xf32>
      memref.store %x, %a[%j] : memref<8xf32>
      scf.yield
    } {memopt.atomic}
  }
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %x = memref.load %a[%i] : memref<8xf32>
      memref.store %x, %a[%j] : memref<8xf32>
      scf.yield
    } {memopt.atomic}
  }
  memref.dealloc %a : memref<8xf32>
  return
}
