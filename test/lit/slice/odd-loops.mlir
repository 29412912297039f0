// Which loops, and which bodies with effects, can run in slices behind their producer.

// RUN: memopt-opt %s --memopt-slice=min-slice-bytes=1 | FileCheck %s
// RUN: memopt-check %s --memopt-slice=min-slice-bytes=1

!rows = memref<67x8xf32>
!row = memref<8xf32, strided<[1], offset: ?>>
!sums = memref<8xf32>
#same = affine_map<(i, j) -> (i, j)>

func.func private @count(%v: f32, %out: !sums) {
  %c5 = arith.constant 5 : index
  %old = memref.load %out[%c5] : !sums
  %new = arith.subf %v, %old : f32
  memref.store %new, %out[%c5] : !sums
  return
}

// An assertion in the body of a structured op guards nothing else.
// CHECK-LABEL: @body_asserts(
// CHECK-NOT:     memref.alloc() : memref<67x8xf32>
// CHECK:         return
func.func @body_asserts(%x: !rows, %out: !sums {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c67 = arith.constant 67 : index
  %m = memref.alloc() : !rows
  linalg.exp ins(%x : !rows) outs(%m : !rows)
  scf.for %e = %c0 to %c67 step %c1 {
    %from = memref.subview %m[%e, 0] [1, 8] [1, 1] : !rows to !row
    linalg.generic {indexing_maps = [affine_map<(j) -> (j)>, affine_map<(j) -> (j)>], iterator_types = ["parallel"]}
        ins(%from : !row) outs(%out : !sums) {
    ^bb0(%v: f32, %old: f32):
      %is_number = arith.cmpf ord, %v, %v : f32
      cf.assert %is_number, "NaN"
      %new = arith.subf %v, %old : f32
      linalg.yield %new : f32
    }
  }
  return
}

// The first column is chosen at run time, but is the same in every iteration.
// CHECK-LABEL: @offset_from_outside(
// CHECK-NOT:     memref.alloc() : memref<67x8xf32>
// CHECK:         return
func.func @offset_from_outside(%x: !rows, %n: index, %out: memref<67x8xf32> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %c67 = arith.constant 67 : index
  %m = memref.alloc() : !rows
  linalg.exp ins(%x : !rows) outs(%m : !rows)
  %column = arith.remui %n, %c5 : index
  scf.for %e = %c0 to %c67 step %c1 {
    %next = affine.apply affine_map<(e) -> (e)>(%e)
    %v = memref.load %m[%next, %c5] : !rows
    memref.store %v, %out[%e, %column] : !rows
    %t = arith.remui %e, %c5 : index
    memref.store %v, %out[%t, %c5] : !rows
  }
  return
}

// CHECK-LABEL: @flat_index(
// CHECK-NOT:     memref.alloc() : memref<536xf32>
// CHECK:         return
func.func @flat_index(%x: memref<536xf32>, %out: !sums {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c8 = arith.constant 8 : index
  %c67 = arith.constant 67 : index
  %m = memref.alloc() : memref<536xf32>
  linalg.exp ins(%x : memref<536xf32>) outs(%m : memref<536xf32>)
  scf.for %e = %c0 to %c67 step %c1 {
    scf.for %j = %c1 to %c8 step %c3 {
      %at = affine.apply affine_map<(e, j) -> (8 * e + j)>(%e, %j)
      %t = arith.remui %at, %c3 : index
      %v = memref.load %m[%at] : memref<536xf32>
      %old = memref.load %out[%t] : !sums
      %new = arith.subf %v, %old : f32
      memref.store %new, %out[%t] : !sums
    }
  }
  return
}

// From here on nothing is sliced.
// CHECK-LABEL: @with_a_result(
// CHECK:         memref.alloc() : memref<67x8xf32>
func.func @with_a_result(%x: !rows, %out: !sums {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c67 = arith.constant 67 : index
  %m = memref.alloc() : !rows
  linalg.exp ins(%x : !rows) outs(%m : !rows)
  %zero = arith.constant 0.0 : f32
  %last = scf.for %e = %c0 to %c67 step %c1 iter_args(%old = %zero) -> f32 {
    %from = memref.subview %m[%e, 0] [1, 8] [1, 1] : !rows to !row
    linalg.sub ins(%from, %out : !row, !sums) outs(%out : !sums)
    %v = memref.load %out[%c1] : !sums
    %new = arith.subf %v, %old : f32
    scf.yield %new : f32
  }
  memref.store %last, %out[%c0] : !sums
  return
}

// CHECK-LABEL: @narrow_counter(
// CHECK:         memref.alloc() : memref<67x8xf32>
func.func @narrow_counter(%x: !rows, %out: !sums {llvm.noalias}) {
  %m = memref.alloc() : !rows
  linalg.exp ins(%x : !rows) outs(%m : !rows)
  %i0 = arith.constant 0 : i32
  %i1 = arith.constant 1 : i32
  %i67 = arith.constant 67 : i32
  scf.for %i = %i0 to %i67 step %i1 : i32 {
    %e = arith.index_cast %i : i32 to index
    %from = memref.subview %m[%e, 0] [1, 8] [1, 1] : !rows to !row
    linalg.sub ins(%from, %out : !row, !sums) outs(%out : !sums)
  }
  return
}

// CHECK-LABEL: @dynamic_step(
// CHECK:         memref.alloc() : memref<67x8xf32>
func.func @dynamic_step(%x: !rows, %n: index, %out: !sums {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c5 = arith.constant 5 : index
  %m = memref.alloc() : !rows
  linalg.exp ins(%x : !rows) outs(%m : !rows)
  %end = arith.muli %n, %c5 : index
  scf.for %e = %c0 to %end step %n {
    %from = memref.subview %m[%e, 0] [1, 8] [1, 1] : !rows to !row
    linalg.sub ins(%from, %out : !row, !sums) outs(%out : !sums)
  }
  return
}

// Its first two rows are 0 and 1, like those of the counter.
// CHECK-LABEL: @square_of_the_counter(
// CHECK:         memref.alloc() : memref<67x8xf32>
func.func @square_of_the_counter(%x: !rows, %out: !sums {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.alloc() : !rows
  linalg.exp ins(%x : !rows) outs(%m : !rows)
  %c9 = arith.constant 9 : index
  scf.for %i = %c0 to %c9 step %c1 {
    %e = arith.muli %i, %i : index
    %from = memref.subview %m[%e, 0] [1, 8] [1, 1] : !rows to !row
    linalg.sub ins(%from, %out : !row, !sums) outs(%out : !sums)
  }
  return
}

// CHECK-LABEL: @ever_longer_rows(
// CHECK:         memref.alloc() : memref<67x8xf32>
func.func @ever_longer_rows(%x: !rows, %out: !sums {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %c67 = arith.constant 67 : index
  %m = memref.alloc() : !rows
  linalg.exp ins(%x : !rows) outs(%m : !rows)
  scf.for %e = %c0 to %c67 step %c1 {
    %n = arith.remui %e, %c5 : index
    %from = memref.subview %m[%e, 0] [1, %n] [1, 1] : !rows to memref<?xf32, strided<[1], offset: ?>>
    %to = memref.subview %out[0] [%n] [1] : !sums to memref<?xf32, strided<[1]>>
    linalg.sub ins(%from, %to : memref<?xf32, strided<[1], offset: ?>>, memref<?xf32, strided<[1]>>) outs(%to : memref<?xf32, strided<[1]>>)
  }
  return
}

// Row %e + %t of %y is not row %e, so the op after the loop cannot run in its slices.
// CHECK-LABEL: @writes_ahead_by_chance(
// CHECK:         memref.alloc() : memref<67x8xf32>
func.func @writes_ahead_by_chance(%x: !rows, %y: memref<72x8xf32> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %c67 = arith.constant 67 : index
  %m = memref.alloc() : !rows
  linalg.exp ins(%x : !rows) outs(%m : !rows)
  scf.for %e = %c0 to %c67 step %c1 {
    %from = memref.subview %m[%e, 0] [1, 8] [1, 1] : !rows to !row
    %t = arith.remui %e, %c5 : index
    %ahead = arith.addi %e, %t : index
    %to = memref.subview %y[%ahead, 0] [1, 8] [1, 1] : memref<72x8xf32> to !row
    linalg.sub ins(%from, %to : !row, !row) outs(%to : !row)
  }
  %top = memref.subview %y[0, 0] [67, 8] [1, 1] : memref<72x8xf32> to memref<67x8xf32, strided<[8, 1]>>
  linalg.mul ins(%m, %top : !rows, memref<67x8xf32, strided<[8, 1]>>) outs(%top : memref<67x8xf32, strided<[8, 1]>>)
  return
}

// CHECK-LABEL: @vector_load(
// CHECK:         memref.alloc() : memref<67x8xf32>
func.func @vector_load(%x: !rows, %out: !sums {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c67 = arith.constant 67 : index
  %m = memref.alloc() : !rows
  linalg.exp ins(%x : !rows) outs(%m : !rows)
  scf.for %e = %c0 to %c67 step %c1 {
    %from = memref.subview %m[%e, 0] [1, 8] [1, 1] : !rows to !row
    %v = vector.load %from[%c0] : !row, vector<8xf32>
    %old = vector.load %out[%c0] : !sums, vector<8xf32>
    %new = arith.subf %v, %old : vector<8xf32>
    vector.store %new, %out[%c0] : !sums, vector<8xf32>
  }
  return
}

// CHECK-LABEL: @aligned_load(
// CHECK:         memref.alloc() : memref<67x8xf32>
func.func @aligned_load(%x: !rows, %out: !sums {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %c67 = arith.constant 67 : index
  %m = memref.alloc() : !rows
  linalg.exp ins(%x : !rows) outs(%m : !rows)
  scf.for %e = %c0 to %c67 step %c1 {
    %v = memref.load %m[%e, %c0] {alignment = 16} : !rows
    %old = memref.load %out[%c5] : !sums
    %new = arith.subf %v, %old : f32
    memref.store %new, %out[%c5] : !sums
  }
  return
}

// CHECK-LABEL: @atomic(
// CHECK:         memref.alloc() : memref<67x8xf32>
func.func @atomic(%x: !rows, %out: !sums {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %c67 = arith.constant 67 : index
  %own = memref.alloca() : !sums
  linalg.copy ins(%out : !sums) outs(%own : !sums)
  %m = memref.alloc() : !rows
  linalg.exp ins(%x : !rows) outs(%m : !rows)
  scf.for %e = %c0 to %c67 step %c1 {
    %v = memref.load %m[%e, %c0] : !rows
    %old = memref.atomic_rmw addf %v, %own[%c5] : (f32, !sums) -> f32
  }
  linalg.copy ins(%own : !sums) outs(%out : !sums)
  return
}

// CHECK-LABEL: @frees(
// CHECK:         memref.alloc() : memref<67x8xf32>
func.func @frees(%x: !rows, %out: !sums {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c67 = arith.constant 67 : index
  %m = memref.alloc() : !rows
  linalg.exp ins(%x : !rows) outs(%m : !rows)
  %t = memref.alloc() : !sums
  scf.for %e = %c0 to %c67 step %c1 {
    %from = memref.subview %m[%e, 0] [1, 8] [1, 1] : !rows to !row
    linalg.sub ins(%from, %out : !row, !sums) outs(%out : !sums)
    %is_first = arith.cmpi eq, %e, %c0 : index
    scf.if %is_first {
      memref.dealloc %t : !sums
    }
  }
  return
}

// CHECK-LABEL: @chooses_its_target(
// CHECK:         memref.alloc() : memref<67x8xf32>
func.func @chooses_its_target(%x: !rows, %out: !sums {llvm.noalias}, %other: !sums {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %c67 = arith.constant 67 : index
  %m = memref.alloc() : !rows
  linalg.exp ins(%x : !rows) outs(%m : !rows)
  scf.for %e = %c0 to %c67 step %c1 {
    %from = memref.subview %m[%e, 0] [1, 8] [1, 1] : !rows to !row
    %is_early = arith.cmpi ult, %e, %c5 : index
    %to = arith.select %is_early, %out, %other : !sums
    linalg.sub ins(%from, %to : !row, !sums) outs(%to : !sums)
  }
  return
}

// CHECK-LABEL: @holds_an_affine_loop(
// CHECK:         memref.alloc() : memref<67x8xf32>
func.func @holds_an_affine_loop(%x: !rows, %out: !sums {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c67 = arith.constant 67 : index
  %m = memref.alloc() : !rows
  linalg.exp ins(%x : !rows) outs(%m : !rows)
  scf.for %e = %c0 to %c67 step %c1 {
    %from = memref.subview %m[%e, 0] [1, 8] [1, 1] : !rows to !row
    linalg.sub ins(%from, %out : !row, !sums) outs(%out : !sums)
    affine.for %j = 1 to 8 {
      %v = affine.load %out[%j - 1] : !sums
      affine.store %v, %out[%j] : !sums
    }
  }
  return
}

// CHECK-LABEL: @body_that_calls(
// CHECK:         memref.alloc() : memref<67x8xf32>
func.func @body_that_calls(%x: !rows, %out: !sums {llvm.noalias}) {
  %m = memref.alloc() : !rows
  linalg.exp ins(%x : !rows) outs(%m : !rows)
  linalg.generic {indexing_maps = [#same], iterator_types = ["reduction", "reduction"]} ins(%m : !rows) {
  ^bb0(%v: f32):
    func.call @count(%v, %out) : (f32, !sums) -> ()
    linalg.yield
  }
  return
}

// CHECK-LABEL: @body_that_only_checks(
// CHECK:         memref.alloc() : memref<67x8xf32>
func.func @body_that_only_checks(%x: !rows, %out: !sums {llvm.noalias}) {
  %m = memref.alloc() : !rows
  linalg.exp ins(%x : !rows) outs(%m : !rows)
  linalg.generic {indexing_maps = [#same], iterator_types = ["reduction", "reduction"]} ins(%m : !rows) {
  ^bb0(%v: f32):
    %is_number = arith.cmpf ord, %v, %v : f32
    cf.assert %is_number, "NaN"
    linalg.yield
  }
  return
}

// The inner op's `linalg.index` must not be shifted with the outer op's slices.
// CHECK-LABEL: @op_in_a_body(
// CHECK:         memref.alloc() : memref<67x8xf32>
func.func @op_in_a_body(%x: !rows, %out: !sums {llvm.noalias}) {
  %m = memref.alloc() : !rows
  linalg.exp ins(%x : !rows) outs(%m : !rows)
  linalg.generic {indexing_maps = [#same], iterator_types = ["reduction", "reduction"]} ins(%m : !rows) {
  ^bb0(%v: f32):
    linalg.generic {indexing_maps = [affine_map<(k) -> (k)>], iterator_types = ["parallel"]} outs(%out : !sums) {
    ^bb0(%old: f32):
      %k = linalg.index 0 : index
      %n = arith.index_cast %k : index to i32
      %f = arith.sitofp %n : i32 to f32
      %new = math.fma %v, %f, %old : f32
      linalg.yield %new : f32
    }
    linalg.yield
  }
  return
}

// A view in the body would hide the load from every other pass.
// CHECK-LABEL: @loaded_in_an_inner_body(
// CHECK:         memref.alloc() : memref<67x8xf32>
func.func @loaded_in_an_inner_body(%x: !rows, %out: !sums {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c67 = arith.constant 67 : index
  %m = memref.alloc() : !rows
  linalg.exp ins(%x : !rows) outs(%m : !rows)
  scf.for %e = %c0 to %c67 step %c1 {
    linalg.generic {indexing_maps = [affine_map<(k) -> (k)>], iterator_types = ["parallel"]} outs(%out : !sums) {
    ^bb0(%old: f32):
      %k = linalg.index 0 : index
      %v = memref.load %m[%e, %k] : !rows
      %new = arith.subf %v, %old : f32
      linalg.yield %new : f32
    }
  }
  return
}

// Each iteration takes a row in two tiles.
// CHECK-LABEL: @holds_a_tiled_op(
// CHECK:         memref.alloc() : memref<67x8xf32>
func.func @holds_a_tiled_op(%x: !rows, %out: !sums {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c67 = arith.constant 67 : index
  %m = memref.alloc() : !rows
  linalg.exp ins(%x : !rows) outs(%m : !rows)
  scf.for %e = %c0 to %c67 step %c1 {
    %from = memref.subview %m[%e, 0] [1, 8] [1, 1] : !rows to !row
    %c4 = arith.constant 4 : index
    %c8 = arith.constant 8 : index
    scf.for %j = %c0 to %c8 step %c4 {
      %half = memref.subview %from[%j] [4] [1] : !row to memref<4xf32, strided<[1], offset: ?>>
      %to = memref.subview %out[%j] [4] [1] : !sums to memref<4xf32, strided<[1], offset: ?>>
      linalg.sub ins(%half, %to : memref<4xf32, strided<[1], offset: ?>>, memref<4xf32, strided<[1], offset: ?>>)
          outs(%to : memref<4xf32, strided<[1], offset: ?>>)
    }
  }
  return
}

// It loads row %e + %t, where %t is another number in each iteration.
// CHECK-LABEL: @rows_at_a_changing_distance(
// CHECK:         memref.alloc() : memref<67x8xf32>
func.func @rows_at_a_changing_distance(%x: !rows, %out: !sums {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %c33 = arith.constant 33 : index
  %m = memref.alloc() : !rows
  linalg.exp ins(%x : !rows) outs(%m : !rows)
  scf.for %e = %c0 to %c33 step %c1 {
    %t = arith.remui %e, %c5 : index
    %ahead = arith.addi %e, %t : index
    %v = memref.load %m[%ahead, %c0] : !rows
    %old = memref.load %out[%t] : !sums
    %new = arith.subf %v, %old : f32
    memref.store %new, %out[%t] : !sums
  }
  return
}
