// A scatter or a histogram takes its input in order, so its producer can run a slice ahead of it.

// RUN: memopt-opt %s --memopt-slice=min-slice-bytes=256 | FileCheck %s
// RUN: memopt-check %s --memopt-slice=min-slice-bytes=256
// RUN: memopt-opt %s --memopt-slice='stream=false max-work=100' | FileCheck %s --check-prefix=HALOS
// RUN: memopt-check %s --memopt-slice='min-slice-bytes=1 stream=false max-work=100' --size=1
// RUN: memopt-check %s --memopt-pipeline --size=67

!rows = memref<67x8xf32>
!nodes = memref<5x8xf32>
!row = memref<8xf32, strided<[1], offset: ?>>
#same = affine_map<(i, j) -> (i, j)>

// The loop keeps its indices. The last slice has 3 rows.
// CHECK-LABEL: @rows_in_a_loop
// CHECK:         scf.for %[[START:.*]] = %c0{{.*}} to %c64 step %c8 {
// CHECK:           memref.alloc() : memref<8x8xf32>
// CHECK:           linalg.exp
// CHECK:           scf.for %{{.*}} = %[[START]] to
// CHECK:             linalg.sub
// CHECK:         memref.alloc() : memref<3x8xf32>
// CHECK:         scf.for %{{.*}} = %c64 to %c67
func.func @rows_in_a_loop(%x: !rows, %out: !nodes {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %c67 = arith.constant 67 : index
  %m = memref.alloc() : !rows
  linalg.exp ins(%x : !rows) outs(%m : !rows)
  scf.for %e = %c0 to %c67 step %c1 {
    %square = arith.muli %e, %e : index
    %t = arith.remui %square, %c5 : index
    %from = memref.subview %m[%e, 0] [1, 8] [1, 1] : !rows to !row
    %to = memref.subview %out[%t, 0] [1, 8] [1, 1] : !nodes to !row
    linalg.sub ins(%from, %to : !row, !row) outs(%to : !row)
  }
  return
}

// CHECK-LABEL: @dynamic_rows
// CHECK:         scf.for
// CHECK:           arith.minsi
// CHECK:           linalg.exp
// CHECK:           scf.for
// CHECK:             linalg.sub
func.func @dynamic_rows(%x: memref<?x8xf32>, %out: !nodes {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %n = memref.dim %x, %c0 : memref<?x8xf32>
  %m = memref.alloc(%n) : memref<?x8xf32>
  linalg.exp ins(%x : memref<?x8xf32>) outs(%m : memref<?x8xf32>)
  scf.for %e = %c0 to %n step %c1 {
    %t = arith.remui %e, %c5 : index
    %from = memref.subview %m[%e, 0] [1, 8] [1, 1] : memref<?x8xf32> to !row
    %to = memref.subview %out[%t, 0] [1, 8] [1, 1] : !nodes to !row
    linalg.sub ins(%from, %to : !row, !row) outs(%to : !row)
  }
  return
}

// Every third row from the second on, element by element, and only the large ones.
// CHECK-LABEL: @histogram_with_a_step
// CHECK-NOT:     memref.alloc() : memref<67x8xf32>
// CHECK:         scf.for
// CHECK:           linalg.abs
// CHECK:           scf.for
// CHECK:             scf.if
func.func @histogram_with_a_step(%x: !rows, %bins: memref<7xf32> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c7 = arith.constant 7 : index
  %c8 = arith.constant 8 : index
  %c65 = arith.constant 65 : index
  %least = arith.constant 0.125 : f32
  %m = memref.alloc() : !rows
  linalg.abs ins(%x : !rows) outs(%m : !rows)
  scf.for %i = %c1 to %c65 step %c3 {
    scf.for %j = %c0 to %c8 step %c1 {
      %v = memref.load %m[%i, %j] : !rows
      %counts = arith.cmpf ogt, %v, %least : f32
      scf.if %counts {
        %bits = arith.bitcast %v : f32 to i32
        %wide = arith.index_cast %bits : i32 to index
        %key = arith.addi %wide, %i : index
        %bin = arith.remui %key, %c7 : index
        %old = memref.load %bins[%bin] : memref<7xf32>
        %new = arith.subf %v, %old : f32
        memref.store %new, %bins[%bin] : memref<7xf32>
      }
    }
  }
  return
}

// The columns could be cut too, but 8 are too few.
// CHECK-LABEL: @perfect_affine_nest
// CHECK:         memref.alloc() : memref<8x8xf32>
func.func @perfect_affine_nest(%x: !rows, %keys: memref<67xi8>, %out: !nodes {llvm.noalias}) {
  %c5 = arith.constant 5 : index
  %m = memref.alloc() : !rows
  linalg.exp ins(%x : !rows) outs(%m : !rows)
  affine.for %e = 0 to 67 {
    affine.for %j = 0 to 8 {
      %key = affine.load %keys[%e] : memref<67xi8>
      %wide = arith.index_castui %key : i8 to index
      %t = arith.remui %wide, %c5 : index
      %v = affine.load %m[%e, %j] : !rows
      %old = memref.load %out[%t, %j] : !nodes
      %new = arith.subf %v, %old : f32
      memref.store %new, %out[%t, %j] : !nodes
    }
  }
  return
}

// CHECK-LABEL: @perfect_nest_with_a_computed_target
// CHECK:         memref.alloc() : memref<8x8xf32>
func.func @perfect_nest_with_a_computed_target(%x: !rows, %out: !nodes {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %c8 = arith.constant 8 : index
  %c67 = arith.constant 67 : index
  %m = memref.alloc() : !rows
  linalg.exp ins(%x : !rows) outs(%m : !rows)
  scf.for %e = %c0 to %c67 step %c1 {
    scf.for %j = %c0 to %c8 step %c1 {
      %t = arith.remui %e, %c5 : index
      %v = memref.load %m[%e, %j] : !rows
      %old = memref.load %out[%t, %j] : !nodes
      %new = arith.subf %v, %old : f32
      memref.store %new, %out[%t, %j] : !nodes
    }
  }
  return
}

// CHECK-LABEL: @body_that_stores(
// CHECK:         scf.for
// CHECK:           memref.alloc() : memref<8x8xf32>
// CHECK:           linalg.exp
// CHECK:           linalg.generic
// CHECK:             memref.store
func.func @body_that_stores(%x: !rows, %bins: memref<5xf32> {llvm.noalias}) {
  %c5 = arith.constant 5 : index
  %m = memref.alloc() : !rows
  linalg.exp ins(%x : !rows) outs(%m : !rows)
  linalg.generic {indexing_maps = [#same], iterator_types = ["reduction", "reduction"]} ins(%m : !rows) {
  ^bb0(%v: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %key = arith.muli %i, %j : index
    %bin = arith.remui %key, %c5 : index
    %old = memref.load %bins[%bin] : memref<5xf32>
    %new = arith.subf %v, %old : f32
    memref.store %new, %bins[%bin] : memref<5xf32>
    linalg.yield
  }
  return
}

// Only the 67 could be cut, and that would take the elements in another order.
// CHECK-LABEL: @body_that_stores_by_columns
// CHECK:         memref.alloc() : memref<67x8xf32>
// CHECK-NOT:     scf.for
func.func @body_that_stores_by_columns(%x: !rows, %bins: memref<5xf32> {llvm.noalias}) {
  %c5 = arith.constant 5 : index
  %m = memref.alloc() : !rows
  linalg.exp ins(%x : !rows) outs(%m : !rows)
  linalg.generic {indexing_maps = [affine_map<(j, i) -> (i, j)>], iterator_types = ["reduction", "reduction"]} ins(%m : !rows) {
  ^bb0(%v: f32):
    %i = linalg.index 1 : index
    %bin = arith.remui %i, %c5 : index
    %old = memref.load %bins[%bin] : memref<5xf32>
    %new = arith.subf %v, %old : f32
    memref.store %new, %bins[%bin] : memref<5xf32>
    linalg.yield
  }
  return
}

// A stream feeds the loop as well.
// CHECK-LABEL: @behind_a_window
// CHECK-NOT:     memref.alloc() : memref<6{{.}}x8xf32>
// CHECK:         return
func.func @behind_a_window(%x: memref<69x8xf32>, %w: memref<3x1xf32>, %out: !nodes {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %c67 = arith.constant 67 : index
  %zero = arith.constant 0.0 : f32
  %a = memref.alloc() : memref<69x8xf32>
  %m = memref.alloc() : !rows
  linalg.exp ins(%x : memref<69x8xf32>) outs(%a : memref<69x8xf32>)
  linalg.fill ins(%zero : f32) outs(%m : !rows)
  linalg.conv_2d ins(%a, %w : memref<69x8xf32>, memref<3x1xf32>) outs(%m : !rows)
  scf.for %e = %c0 to %c67 step %c1 {
    %t = arith.remui %e, %c5 : index
    %from = memref.subview %m[%e, 0] [1, 8] [1, 1] : !rows to !row
    %to = memref.subview %out[%t, 0] [1, 8] [1, 1] : !nodes to !row
    linalg.sub ins(%from, %to : !row, !row) outs(%to : !row)
  }
  return
}

// A halo would make some rows twice, and so update %state twice. A stream does not.
// CHECK-LABEL: @state_is_not_updated_twice
// CHECK:         memref.alloc() : memref<9x8xf32>
// HALOS-LABEL: @state_is_not_updated_twice
// HALOS:         memref.alloc() : memref<67x8xf32>
func.func @state_is_not_updated_twice(%x: !rows, %w: memref<2x1xf32>, %state: memref<8xf32> {llvm.noalias},
                                      %out: memref<66x8xf32> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c67 = arith.constant 67 : index
  %m = memref.alloc() : !rows
  scf.for %e = %c0 to %c67 step %c1 {
    %from = memref.subview %x[%e, 0] [1, 8] [1, 1] : !rows to !row
    %to = memref.subview %m[%e, 0] [1, 8] [1, 1] : !rows to !row
    linalg.sub ins(%from, %state : !row, memref<8xf32>) outs(%state : memref<8xf32>)
    linalg.copy ins(%state : memref<8xf32>) outs(%to : !row)
  }
  linalg.conv_2d ins(%m, %w : !rows, memref<2x1xf32>) outs(%out : memref<66x8xf32>)
  return
}

// CHECK-LABEL: @producer_reads_the_target
// CHECK:         memref.alloc() : memref<67x8xf32>
func.func @producer_reads_the_target(%out: !nodes {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %c67 = arith.constant 67 : index
  %m = memref.alloc() : !rows
  %first = memref.subview %out[0, 0] [1, 8] [1, 1] : !nodes to memref<8xf32, strided<[1]>>
  linalg.broadcast ins(%first : memref<8xf32, strided<[1]>>) outs(%m : !rows) dimensions = [0]
  scf.for %e = %c0 to %c67 step %c1 {
    %t = arith.remui %e, %c5 : index
    %from = memref.subview %m[%e, 0] [1, 8] [1, 1] : !rows to !row
    %to = memref.subview %out[%t, 0] [1, 8] [1, 1] : !nodes to !row
    linalg.add ins(%from, %to : !row, !row) outs(%to : !row)
  }
  return
}

// CHECK-LABEL: @target_may_be_the_input
// CHECK:         memref.alloc() : memref<67x8xf32>
func.func @target_may_be_the_input(%x: !rows, %out: !nodes) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %c67 = arith.constant 67 : index
  %m = memref.alloc() : !rows
  linalg.exp ins(%x : !rows) outs(%m : !rows)
  scf.for %e = %c0 to %c67 step %c1 {
    %t = arith.remui %e, %c5 : index
    %from = memref.subview %m[%e, 0] [1, 8] [1, 1] : !rows to !row
    %to = memref.subview %out[%t, 0] [1, 8] [1, 1] : !nodes to !row
    linalg.sub ins(%from, %to : !row, !row) outs(%to : !row)
  }
  return
}

// Row %e is not all that an iteration reads.
// CHECK-LABEL: @also_reads_any_row
// CHECK:         memref.alloc() : memref<67x8xf32>
func.func @also_reads_any_row(%x: !rows, %out: !nodes {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %c67 = arith.constant 67 : index
  %m = memref.alloc() : !rows
  linalg.exp ins(%x : !rows) outs(%m : !rows)
  scf.for %e = %c0 to %c67 step %c1 {
    %t = arith.remui %e, %c5 : index
    %back = arith.subi %e, %t : index
    %from = memref.subview %m[%e, 0] [1, 8] [1, 1] : !rows to !row
    %other = memref.subview %m[%back, 0] [1, 8] [1, 1] : !rows to !row
    %to = memref.subview %out[%t, 0] [1, 8] [1, 1] : !nodes to !row
    linalg.sub ins(%from, %other : !row, !row) outs(%to : !row)
  }
  return
}

// No later op may run before an assertion has held, so such a loop stays in one piece.
// CHECK-LABEL: @asserts
// CHECK:         memref.alloc() : memref<67x8xf32>
func.func @asserts(%x: !rows, %out: memref<8xf32> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c67 = arith.constant 67 : index
  %m = memref.alloc() : !rows
  linalg.exp ins(%x : !rows) outs(%m : !rows)
  scf.for %e = %c0 to %c67 step %c1 {
    %is_inside = arith.cmpi ult, %e, %c67 : index
    cf.assert %is_inside, "out of range"
    %from = memref.subview %m[%e, 0] [1, 8] [1, 1] : !rows to !row
    linalg.sub ins(%from, %out : !row, memref<8xf32>) outs(%out : memref<8xf32>)
  }
  return
}
