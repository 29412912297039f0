// Values that follow from indices are computed in the bodies of their readers.

// RUN: memopt-opt %s --memopt-rematerialize=max-work=1000 | FileCheck %s
// RUN: memopt-check %s --memopt-rematerialize=max-work=1000
// RUN: memopt-check %s --memopt-pipeline --size=1
// RUN: memopt-opt %s --memopt-rematerialize='max-work=1 remarks=true' -o /dev/null 2>&1 | FileCheck %s --check-prefix=CAPPED

// CAPPED: kept memref<17x19xf32> {{.*}}: computing it in its readers would pass the cap on added work

!mask = memref<17x19xf32>
!heads = memref<3x17x19xf32>
!line = memref<19xf32>
#same = affine_map<(i, j) -> (i, j)>
#all = affine_map<(h, i, j) -> (h, i, j)>
#set = {indexing_maps = [#same], iterator_types = ["parallel", "parallel"]}
#spread = {indexing_maps = [affine_map<(i, j) -> (j)>, #same], iterator_types = ["parallel", "parallel"]}
#apply = {indexing_maps = [affine_map<(h, i, j) -> (i, j)>, #all], iterator_types = ["parallel", "parallel", "parallel"]}

// CHECK-LABEL: @mask_for_all_heads(
// CHECK-NOT:     memref.alloc
// CHECK:         linalg.generic
// CHECK:           linalg.index 1
// CHECK:           linalg.index 2
// CHECK:           arith.sitofp
// CHECK-NEXT:      arith.subf
func.func @mask_for_all_heads(%y: !heads {llvm.noalias}) {
  %m = memref.alloc() : !mask
  linalg.generic #set outs(%m : !mask) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %k = affine.apply affine_map<(i, j) -> (3 * i - j)>(%i, %j)
    %n = arith.index_cast %k : index to i32
    %f = arith.sitofp %n : i32 to f32
    linalg.yield %f : f32
  }
  linalg.generic #apply ins(%m : !mask) outs(%y : !heads) {
  ^bb0(%v: f32, %old: f32):
    %new = arith.subf %v, %old : f32
    linalg.yield %new : f32
  }
  return
}

// The indices are those of the mask, however a reader steps through it.
// CHECK-LABEL: @named_readers_of_views(
// CHECK-NOT:     memref.alloc
// CHECK:         return
func.func @named_readers_of_views(%y: memref<19x17xf32> {llvm.noalias}, %z: memref<8x6xf32> {llvm.noalias}) {
  %m = memref.alloc() : !mask
  linalg.generic #set outs(%m : !mask) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %k = affine.apply affine_map<(i, j) -> (3 * i - j)>(%i, %j)
    %n = arith.index_cast %k : index to i32
    %f = arith.sitofp %n : i32 to f32
    linalg.yield %f : f32
  }
  %part = memref.subview %m[1, 2] [8, 6] [2, 3] : !mask to memref<8x6xf32, strided<[38, 3], offset: 21>>
  linalg.transpose ins(%m : !mask) outs(%y : memref<19x17xf32>) permutation = [1, 0]
  linalg.tanh ins(%part : memref<8x6xf32, strided<[38, 3], offset: 21>>) outs(%z : memref<8x6xf32>)
  return
}

// CHECK-LABEL: @from_a_small_buffer(
// CHECK-NOT:     memref.alloc
// CHECK:         return
func.func @from_a_small_buffer(%w: !line, %y: !heads {llvm.noalias}) {
  %m = memref.alloc() : !mask
  linalg.generic #spread ins(%w : !line) outs(%m : !mask) {
  ^bb0(%v: f32, %old: f32):
    %f = math.exp %v : f32
    linalg.yield %f : f32
  }
  linalg.generic #apply ins(%m : !mask) outs(%y : !heads) {
  ^bb0(%v: f32, %old: f32):
    %new = arith.subf %v, %old : f32
    linalg.yield %new : f32
  }
  return
}

// CHECK-LABEL: @chain_of_formulas(
// CHECK-NOT:     memref.alloc
// CHECK:         return
func.func @chain_of_formulas(%y: !heads {llvm.noalias}) {
  %m = memref.alloc() : !mask
  %t = memref.alloc() : !mask
  linalg.generic #set outs(%t : !mask) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %k = affine.apply affine_map<(i, j) -> (3 * i - j)>(%i, %j)
    %n = arith.index_cast %k : index to i32
    %f = arith.sitofp %n : i32 to f32
    linalg.yield %f : f32
  }
  linalg.tanh ins(%t : !mask) outs(%m : !mask)
  linalg.generic #apply ins(%m : !mask) outs(%y : !heads) {
  ^bb0(%v: f32, %old: f32):
    %new = arith.subf %v, %old : f32
    linalg.yield %new : f32
  }
  return
}

// The reader must get the square, not the first value of the buffer.
// CHECK-LABEL: @updated_in_place(
// CHECK-NOT:     memref.alloc
// CHECK:           arith.sitofp
// CHECK-NEXT:      arith.mulf
// CHECK-NEXT:      arith.subf
func.func @updated_in_place(%y: !heads {llvm.noalias}) {
  %m = memref.alloc() : !mask
  linalg.generic #set outs(%m : !mask) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %k = affine.apply affine_map<(i, j) -> (3 * i - j)>(%i, %j)
    %n = arith.index_cast %k : index to i32
    %f = arith.sitofp %n : i32 to f32
    linalg.yield %f : f32
  }
  linalg.generic #set outs(%m : !mask) {
  ^bb0(%old: f32):
    %square = arith.mulf %old, %old : f32
    linalg.yield %square : f32
  }
  linalg.generic #apply ins(%m : !mask) outs(%y : !heads) {
  ^bb0(%v: f32, %old: f32):
    %new = arith.subf %v, %old : f32
    linalg.yield %new : f32
  }
  return
}

// CHECK-LABEL: @two_values_in_one_buffer(
// CHECK-NOT:     memref.alloc
// CHECK:           arith.sitofp
// CHECK:         linalg.generic
// CHECK:           math.exp
func.func @two_values_in_one_buffer(%w: !line, %y: !heads {llvm.noalias}) {
  %m = memref.alloc() : !mask
  linalg.generic #set outs(%m : !mask) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %k = affine.apply affine_map<(i, j) -> (3 * i - j)>(%i, %j)
    %n = arith.index_cast %k : index to i32
    %f = arith.sitofp %n : i32 to f32
    linalg.yield %f : f32
  }
  linalg.generic #apply ins(%m : !mask) outs(%y : !heads) {
  ^bb0(%v: f32, %old: f32):
    %new = arith.subf %v, %old : f32
    linalg.yield %new : f32
  }
  linalg.generic #spread ins(%w : !line) outs(%m : !mask) {
  ^bb0(%v: f32, %old: f32):
    %f = math.exp %v : f32
    linalg.yield %f : f32
  }
  linalg.generic #apply ins(%m : !mask) outs(%y : !heads) {
  ^bb0(%v: f32, %old: f32):
    %new = arith.subf %v, %old : f32
    linalg.yield %new : f32
  }
  return
}

// CHECK-LABEL: @read_in_a_loop(
// CHECK-NOT:     memref.alloc
// CHECK:         return
func.func @read_in_a_loop(%y: !heads {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %m = memref.alloc() : !mask
  linalg.generic #set outs(%m : !mask) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %k = affine.apply affine_map<(i, j) -> (3 * i - j)>(%i, %j)
    %n = arith.index_cast %k : index to i32
    %f = arith.sitofp %n : i32 to f32
    linalg.yield %f : f32
  }
  scf.for %t = %c0 to %c3 step %c1 {
    linalg.generic #apply ins(%m : !mask) outs(%y : !heads) {
    ^bb0(%v: f32, %old: f32):
      %new = arith.subf %v, %old : f32
      linalg.yield %new : f32
    }
  }
  return
}

// CHECK-LABEL: @dynamic_rows(
// CHECK-NOT:     memref.alloc
// CHECK:         return
func.func @dynamic_rows(%y: memref<3x?x19xf32> {llvm.noalias}) {
  %c1 = arith.constant 1 : index
  %rows = memref.dim %y, %c1 : memref<3x?x19xf32>
  %m = memref.alloc(%rows) : memref<?x19xf32>
  linalg.generic #set outs(%m : memref<?x19xf32>) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %k = affine.apply affine_map<(i, j) -> (3 * i - j)>(%i, %j)
    %n = arith.index_cast %k : index to i32
    %f = arith.sitofp %n : i32 to f32
    linalg.yield %f : f32
  }
  linalg.generic #apply ins(%m : memref<?x19xf32>) outs(%y : memref<3x?x19xf32>) {
  ^bb0(%v: f32, %old: f32):
    %new = arith.subf %v, %old : f32
    linalg.yield %new : f32
  }
  return
}

// CHECK-LABEL: @assertion_moves_along(
// CHECK-NOT:     memref.alloc
// CHECK:           cf.assert
func.func @assertion_moves_along(%y: !heads {llvm.noalias}) {
  %limit = arith.constant 99 : index
  %m = memref.alloc() : !mask
  linalg.generic #set outs(%m : !mask) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %k = affine.apply affine_map<(i, j) -> (3 * i - j)>(%i, %j)
    %n = arith.index_cast %k : index to i32
    %f = arith.sitofp %n : i32 to f32
    %is_small = arith.cmpi slt, %k, %limit : index
    cf.assert %is_small, "too large"
    linalg.yield %f : f32
  }
  linalg.generic #apply ins(%m : !mask) outs(%y : !heads) {
  ^bb0(%v: f32, %old: f32):
    %new = arith.subf %v, %old : f32
    linalg.yield %new : f32
  }
  return
}

// From here on the mask stays. This reader leaves out the last row.
// CHECK-LABEL: @assertion_would_be_skipped(
// CHECK:         %[[M:.*]] = memref.alloc() : memref<17x19xf32>
// CHECK:         outs(%[[M]] :
func.func @assertion_would_be_skipped(%y: memref<3x16x19xf32> {llvm.noalias}) {
  %limit = arith.constant 99 : index
  %m = memref.alloc() : !mask
  linalg.generic #set outs(%m : !mask) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %k = affine.apply affine_map<(i, j) -> (3 * i - j)>(%i, %j)
    %n = arith.index_cast %k : index to i32
    %f = arith.sitofp %n : i32 to f32
    %is_small = arith.cmpi slt, %k, %limit : index
    cf.assert %is_small, "too large"
    linalg.yield %f : f32
  }
  %top = memref.subview %m[0, 0] [16, 19] [1, 1] : !mask to memref<16x19xf32, strided<[19, 1]>>
  linalg.generic #apply ins(%top : memref<16x19xf32, strided<[19, 1]>>) outs(%y : memref<3x16x19xf32>) {
  ^bb0(%v: f32, %old: f32):
    %new = arith.subf %v, %old : f32
    linalg.yield %new : f32
  }
  return
}

// CHECK-LABEL: @assertion_in_a_branch(
// CHECK:         %[[M:.*]] = memref.alloc() : memref<17x19xf32>
// CHECK:         outs(%[[M]] :
// CHECK:         ins({{.*}}%[[M]]
func.func @assertion_in_a_branch(%c: i1, %y: !heads {llvm.noalias}) {
  %limit = arith.constant 99 : index
  %m = memref.alloc() : !mask
  linalg.generic #set outs(%m : !mask) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %k = affine.apply affine_map<(i, j) -> (3 * i - j)>(%i, %j)
    %n = arith.index_cast %k : index to i32
    %f = arith.sitofp %n : i32 to f32
    %is_small = arith.cmpi slt, %k, %limit : index
    cf.assert %is_small, "too large"
    linalg.yield %f : f32
  }
  scf.if %c {
    linalg.generic #apply ins(%m : !mask) outs(%y : !heads) {
    ^bb0(%v: f32, %old: f32):
      %new = arith.subf %v, %old : f32
      linalg.yield %new : f32
    }
  }
  return
}

// CHECK-LABEL: @assertion_for_no_heads(
// CHECK:         %[[M:.*]] = memref.alloc() : memref<17x19xf32>
// CHECK:         outs(%[[M]] :
// CHECK:         ins({{.*}}%[[M]]
func.func @assertion_for_no_heads(%y: memref<?x17x19xf32> {llvm.noalias}) {
  %limit = arith.constant 99 : index
  %m = memref.alloc() : !mask
  linalg.generic #set outs(%m : !mask) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %k = affine.apply affine_map<(i, j) -> (3 * i - j)>(%i, %j)
    %n = arith.index_cast %k : index to i32
    %f = arith.sitofp %n : i32 to f32
    %is_small = arith.cmpi slt, %k, %limit : index
    cf.assert %is_small, "too large"
    linalg.yield %f : f32
  }
  linalg.generic #apply ins(%m : !mask) outs(%y : memref<?x17x19xf32>) {
  ^bb0(%v: f32, %old: f32):
    %new = arith.subf %v, %old : f32
    linalg.yield %new : f32
  }
  return
}

// The mask goes, but the op that asserts stays for the rows that are not read.
// CHECK-LABEL: @assertion_of_an_input(
// CHECK:         %[[M:.*]] = memref.alloc() : memref<17x19xf32>
// CHECK:         outs(%[[M]] :
func.func @assertion_of_an_input(%y: memref<3x16x19xf32> {llvm.noalias}) {
  %limit = arith.constant 99 : index
  %m = memref.alloc() : !mask
  %t = memref.alloc() : !mask
  linalg.generic #set outs(%t : !mask) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %k = affine.apply affine_map<(i, j) -> (3 * i - j)>(%i, %j)
    %n = arith.index_cast %k : index to i32
    %f = arith.sitofp %n : i32 to f32
    %is_small = arith.cmpi slt, %k, %limit : index
    cf.assert %is_small, "too large"
    linalg.yield %f : f32
  }
  linalg.tanh ins(%t : !mask) outs(%m : !mask)
  %top = memref.subview %m[0, 0] [16, 19] [1, 1] : !mask to memref<16x19xf32, strided<[19, 1]>>
  linalg.generic #apply ins(%top : memref<16x19xf32, strided<[19, 1]>>) outs(%y : memref<3x16x19xf32>) {
  ^bb0(%v: f32, %old: f32):
    %new = arith.subf %v, %old : f32
    linalg.yield %new : f32
  }
  return
}

// CHECK-LABEL: @input_changes(
// CHECK:         %[[M:.*]] = memref.alloc() : memref<17x19xf32>
// CHECK:         outs(%[[M]] :
// CHECK:         ins({{.*}}%[[M]]
func.func @input_changes(%w: !line {llvm.noalias}, %y: !heads {llvm.noalias}) {
  %m = memref.alloc() : !mask
  linalg.generic #spread ins(%w : !line) outs(%m : !mask) {
  ^bb0(%v: f32, %old: f32):
    %f = math.exp %v : f32
    linalg.yield %f : f32
  }
  linalg.tanh ins(%w : !line) outs(%w : !line)
  linalg.generic #apply ins(%m : !mask) outs(%y : !heads) {
  ^bb0(%v: f32, %old: f32):
    %new = arith.subf %v, %old : f32
    linalg.yield %new : f32
  }
  return
}

// CHECK-LABEL: @input_changes_later_in_the_loop(
// CHECK:         %[[M:.*]] = memref.alloc() : memref<17x19xf32>
// CHECK:         outs(%[[M]] :
// CHECK:         ins({{.*}}%[[M]]
func.func @input_changes_later_in_the_loop(%w: !line {llvm.noalias}, %y: !heads {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %m = memref.alloc() : !mask
  linalg.generic #spread ins(%w : !line) outs(%m : !mask) {
  ^bb0(%v: f32, %old: f32):
    %f = math.exp %v : f32
    linalg.yield %f : f32
  }
  scf.for %t = %c0 to %c3 step %c1 {
    linalg.generic #apply ins(%m : !mask) outs(%y : !heads) {
    ^bb0(%v: f32, %old: f32):
      %new = arith.subf %v, %old : f32
      linalg.yield %new : f32
    }
    linalg.tanh ins(%w : !line) outs(%w : !line)
  }
  return
}

// CHECK-LABEL: @input_may_be_the_output(
// CHECK:         %[[M:.*]] = memref.alloc() : memref<17x19xf32>
// CHECK:         outs(%[[M]] :
// CHECK:         ins({{.*}}%[[M]]
func.func @input_may_be_the_output(%w: !line, %y: !heads) {
  %m = memref.alloc() : !mask
  linalg.generic #spread ins(%w : !line) outs(%m : !mask) {
  ^bb0(%v: f32, %old: f32):
    %f = math.exp %v : f32
    linalg.yield %f : f32
  }
  linalg.generic #apply ins(%m : !mask) outs(%y : !heads) {
  ^bb0(%v: f32, %old: f32):
    %new = arith.subf %v, %old : f32
    linalg.yield %new : f32
  }
  return
}

// CHECK-LABEL: @table_changes(
// CHECK:         %[[M:.*]] = memref.alloc() : memref<17x19xf32>
// CHECK:         outs(%[[M]] :
// CHECK:         ins({{.*}}%[[M]]
func.func @table_changes(%w: !line {llvm.noalias}, %y: !heads {llvm.noalias}) {
  %m = memref.alloc() : !mask
  linalg.generic #set outs(%m : !mask) {
  ^bb0(%old: f32):
    %j = linalg.index 1 : index
    %f = memref.load %w[%j] : !line
    linalg.yield %f : f32
  }
  linalg.tanh ins(%w : !line) outs(%w : !line)
  linalg.generic #apply ins(%m : !mask) outs(%y : !heads) {
  ^bb0(%v: f32, %old: f32):
    %new = arith.subf %v, %old : f32
    linalg.yield %new : f32
  }
  return
}

// CHECK-LABEL: @part_is_overwritten(
// CHECK:         %[[M:.*]] = memref.alloc() : memref<17x19xf32>
// CHECK:         outs(%[[M]] :
// CHECK:         ins({{.*}}%[[M]]
func.func @part_is_overwritten(%w: !line, %y: !heads {llvm.noalias}) {
  %m = memref.alloc() : !mask
  linalg.generic #set outs(%m : !mask) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %k = affine.apply affine_map<(i, j) -> (3 * i - j)>(%i, %j)
    %n = arith.index_cast %k : index to i32
    %f = arith.sitofp %n : i32 to f32
    linalg.yield %f : f32
  }
  %row = memref.subview %m[0, 0] [1, 19] [1, 1] : !mask to memref<19xf32, strided<[1]>>
  linalg.copy ins(%w : !line) outs(%row : memref<19xf32, strided<[1]>>)
  linalg.generic #apply ins(%m : !mask) outs(%y : !heads) {
  ^bb0(%v: f32, %old: f32):
    %new = arith.subf %v, %old : f32
    linalg.yield %new : f32
  }
  return
}

// CHECK-LABEL: @changed_before_the_next_formula(
// CHECK:         %[[M:.*]] = memref.alloc() : memref<17x19xf32>
// CHECK:         outs(%[[M]] :
// CHECK:         ins({{.*}}%[[M]]
func.func @changed_before_the_next_formula(%w: !line, %y: !heads {llvm.noalias}) {
  %m = memref.alloc() : !mask
  %t = memref.alloc() : !mask
  linalg.generic #set outs(%t : !mask) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %k = affine.apply affine_map<(i, j) -> (3 * i - j)>(%i, %j)
    %n = arith.index_cast %k : index to i32
    %f = arith.sitofp %n : i32 to f32
    linalg.yield %f : f32
  }
  %row = memref.subview %t[0, 0] [1, 19] [1, 1] : !mask to memref<19xf32, strided<[1]>>
  linalg.copy ins(%w : !line) outs(%row : memref<19xf32, strided<[1]>>)
  linalg.tanh ins(%t : !mask) outs(%m : !mask)
  linalg.generic #apply ins(%m : !mask) outs(%y : !heads) {
  ^bb0(%v: f32, %old: f32):
    %new = arith.subf %v, %old : f32
    linalg.yield %new : f32
  }
  return
}

// CHECK-LABEL: @overwritten_in_a_branch(
// CHECK:         %[[M:.*]] = memref.alloc() : memref<17x19xf32>
// CHECK:         outs(%[[M]] :
// CHECK:         ins({{.*}}%[[M]]
func.func @overwritten_in_a_branch(%c: i1, %w: !line, %y: !heads {llvm.noalias}) {
  %m = memref.alloc() : !mask
  linalg.generic #set outs(%m : !mask) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %k = affine.apply affine_map<(i, j) -> (3 * i - j)>(%i, %j)
    %n = arith.index_cast %k : index to i32
    %f = arith.sitofp %n : i32 to f32
    linalg.yield %f : f32
  }
  linalg.generic #apply ins(%m : !mask) outs(%y : !heads) {
  ^bb0(%v: f32, %old: f32):
    %new = arith.subf %v, %old : f32
    linalg.yield %new : f32
  }
  scf.if %c {
    linalg.generic #spread ins(%w : !line) outs(%m : !mask) {
    ^bb0(%v: f32, %old: f32):
      %f = math.exp %v : f32
      linalg.yield %f : f32
    }
  }
  linalg.generic #apply ins(%m : !mask) outs(%y : !heads) {
  ^bb0(%v: f32, %old: f32):
    %new = arith.subf %v, %old : f32
    linalg.yield %new : f32
  }
  return
}

// Rows after the first read the new first row.
// CHECK-LABEL: @reader_overwrites_what_it_reads(
// CHECK:           arith.sitofp
// CHECK-NEXT:      linalg.yield
func.func @reader_overwrites_what_it_reads(%x: !mask, %y: !heads {llvm.noalias}) {
  %m = memref.alloc() : !mask
  linalg.generic #set outs(%m : !mask) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %k = affine.apply affine_map<(i, j) -> (3 * i - j)>(%i, %j)
    %n = arith.index_cast %k : index to i32
    %f = arith.sitofp %n : i32 to f32
    linalg.yield %f : f32
  }
  linalg.generic {indexing_maps = [#same, affine_map<(i, j) -> (0, j)>, #same], iterator_types = ["parallel", "parallel"]}
      ins(%x, %m : !mask, !mask) outs(%m : !mask) {
  ^bb0(%a: f32, %b: f32, %old: f32):
    %sum = arith.addf %a, %b : f32
    linalg.yield %sum : f32
  }
  linalg.generic #apply ins(%m : !mask) outs(%y : !heads) {
  ^bb0(%v: f32, %old: f32):
    %new = arith.subf %v, %old : f32
    linalg.yield %new : f32
  }
  return
}

// LLVM could contract what is now in two bodies.
// CHECK-LABEL: @fast_math_in_the_reader(
// CHECK:         %[[M:.*]] = memref.alloc() : memref<17x19xf32>
// CHECK:         outs(%[[M]] :
// CHECK:         ins({{.*}}%[[M]]
func.func @fast_math_in_the_reader(%y: !heads {llvm.noalias}) {
  %m = memref.alloc() : !mask
  linalg.generic #set outs(%m : !mask) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %k = affine.apply affine_map<(i, j) -> (3 * i - j)>(%i, %j)
    %n = arith.index_cast %k : index to i32
    %f = arith.sitofp %n : i32 to f32
    linalg.yield %f : f32
  }
  linalg.generic #apply ins(%m : !mask) outs(%y : !heads) {
  ^bb0(%v: f32, %old: f32):
    %new = arith.subf %v, %old fastmath<contract> : f32
    linalg.yield %new : f32
  }
  return
}

// CHECK-LABEL: @fast_math_in_the_formula(
// CHECK:         %[[M:.*]] = memref.alloc() : memref<17x19xf32>
// CHECK:         outs(%[[M]] :
// CHECK:         ins({{.*}}%[[M]]
func.func @fast_math_in_the_formula(%w: !line, %y: !heads {llvm.noalias}) {
  %m = memref.alloc() : !mask
  linalg.generic #spread ins(%w : !line) outs(%m : !mask) {
  ^bb0(%v: f32, %old: f32):
    %f = arith.mulf %v, %v fastmath<contract> : f32
    linalg.yield %f : f32
  }
  linalg.generic #apply ins(%m : !mask) outs(%y : !heads) {
  ^bb0(%v: f32, %old: f32):
    %new = arith.subf %v, %old : f32
    linalg.yield %new : f32
  }
  return
}

// CHECK-LABEL: @contraction_stays_named(
// CHECK:         %[[M:.*]] = memref.alloc() : memref<17x19xf32>
// CHECK:         outs(%[[M]] :
// CHECK:         ins({{.*}}%[[M]]
func.func @contraction_stays_named(%x: memref<5x17xf32>, %y: memref<5x19xf32> {llvm.noalias}) {
  %m = memref.alloc() : !mask
  linalg.generic #set outs(%m : !mask) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %k = affine.apply affine_map<(i, j) -> (3 * i - j)>(%i, %j)
    %n = arith.index_cast %k : index to i32
    %f = arith.sitofp %n : i32 to f32
    linalg.yield %f : f32
  }
  linalg.matmul ins(%x, %m : memref<5x17xf32>, !mask) outs(%y : memref<5x19xf32>)
  return
}

// CHECK-LABEL: @only_the_mask_bounds_a_loop(
// CHECK:         %[[M:.*]] = memref.alloc() : memref<17x19xf32>
// CHECK:         outs(%[[M]] :
// CHECK:         ins({{.*}}%[[M]]
func.func @only_the_mask_bounds_a_loop(%y: memref<3xf32> {llvm.noalias}) {
  %m = memref.alloc() : !mask
  linalg.generic #set outs(%m : !mask) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %k = affine.apply affine_map<(i, j) -> (3 * i - j)>(%i, %j)
    %n = arith.index_cast %k : index to i32
    %f = arith.sitofp %n : i32 to f32
    linalg.yield %f : f32
  }
  linalg.generic {indexing_maps = [affine_map<(h, i, j) -> (i, j)>, affine_map<(h, i, j) -> (h)>],
                  iterator_types = ["parallel", "reduction", "reduction"]}
      ins(%m : !mask) outs(%y : memref<3xf32>) {
  ^bb0(%v: f32, %old: f32):
    %new = arith.subf %v, %old : f32
    linalg.yield %new : f32
  }
  return
}

// A row and a column do not follow from a flat index by sums.
// CHECK-LABEL: @rows_run_together(
// CHECK:         %[[M:.*]] = memref.alloc() : memref<17x19xf32>
// CHECK:         outs(%[[M]] :
func.func @rows_run_together(%y: memref<3x1x323xf32> {llvm.noalias}) {
  %m = memref.alloc() : !mask
  linalg.generic #set outs(%m : !mask) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %k = affine.apply affine_map<(i, j) -> (3 * i - j)>(%i, %j)
    %n = arith.index_cast %k : index to i32
    %f = arith.sitofp %n : i32 to f32
    linalg.yield %f : f32
  }
  %flat = memref.reinterpret_cast %m to offset: [0], sizes: [1, 323], strides: [323, 1] : !mask to memref<1x323xf32>
  linalg.generic #apply ins(%flat : memref<1x323xf32>) outs(%y : memref<3x1x323xf32>) {
  ^bb0(%v: f32, %old: f32):
    %new = arith.subf %v, %old : f32
    linalg.yield %new : f32
  }
  return
}

// Slicing does that with no added work.
// CHECK-LABEL: @read_once(
// CHECK:         %[[M:.*]] = memref.alloc() : memref<17x19xf32>
// CHECK:         outs(%[[M]] :
// CHECK:         ins({{.*}}%[[M]]
func.func @read_once(%y: !mask {llvm.noalias}) {
  %m = memref.alloc() : !mask
  linalg.generic #set outs(%m : !mask) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %k = affine.apply affine_map<(i, j) -> (3 * i - j)>(%i, %j)
    %n = arith.index_cast %k : index to i32
    %f = arith.sitofp %n : i32 to f32
    linalg.yield %f : f32
  }
  linalg.tanh ins(%m : !mask) outs(%y : !mask)
  return
}

// CHECK-LABEL: @formula_in_a_branch_that_is_not_taken(
// CHECK:           arith.sitofp
// CHECK-NEXT:      linalg.yield
func.func @formula_in_a_branch_that_is_not_taken(%y: !heads {llvm.noalias}) {
  %c = arith.constant false
  %one = arith.constant 1.0 : f32
  %m = memref.alloc() : !mask
  linalg.generic #set outs(%m : !mask) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %n = arith.index_cast %i : index to i32
    %f = arith.sitofp %n : i32 to f32
    linalg.yield %f : f32
  }
  linalg.generic #apply ins(%m : !mask) outs(%y : !heads) {
  ^bb0(%v: f32, %old: f32):
    %new = arith.subf %v, %old : f32
    linalg.yield %new : f32
  }
  scf.if %c {
    linalg.fill ins(%one : f32) outs(%m : !mask)
  }
  linalg.generic #apply ins(%m : !mask) outs(%y : !heads) {
  ^bb0(%v: f32, %old: f32):
    %new = arith.subf %v, %old : f32
    linalg.yield %new : f32
  }
  return
}

// CHECK-LABEL: @input_changes_in_the_loop(
// CHECK:           arith.sitofp
// CHECK-NEXT:      linalg.yield
// CHECK:         linalg.tanh
func.func @input_changes_in_the_loop(%y: !heads {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %t = memref.alloc() : !mask
  linalg.generic #set outs(%t : !mask) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %n = arith.index_cast %i : index to i32
    %f = arith.sitofp %n : i32 to f32
    linalg.yield %f : f32
  }
  scf.for %k = %c0 to %c3 step %c1 {
    %m = memref.alloc() : !mask
    linalg.tanh ins(%t : !mask) outs(%m : !mask)
    linalg.generic #apply ins(%m : !mask) outs(%y : !heads) {
    ^bb0(%v: f32, %old: f32):
      %new = arith.subf %v, %old : f32
      linalg.yield %new : f32
    }
    linalg.generic #set outs(%t : !mask) {
    ^bb0(%old: f32):
      %square = arith.mulf %old, %old : f32
      linalg.yield %square : f32
    }
  }
  return
}

// CHECK-LABEL: @two_outputs(
// CHECK-COUNT-2: memref.alloc
func.func @two_outputs(%y: !heads {llvm.noalias}) {
  %m = memref.alloc() : !mask
  %t = memref.alloc() : !mask
  linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]} outs(%m, %t : !mask, !mask) {
  ^bb0(%old: f32, %other: f32):
    %one = arith.constant 1.0 : f32
    linalg.yield %one, %one : f32, f32
  }
  linalg.generic #apply ins(%m : !mask) outs(%y : !heads) {
  ^bb0(%v: f32, %old: f32):
    %new = arith.subf %v, %old : f32
    linalg.yield %new : f32
  }
  linalg.generic #apply ins(%t : !mask) outs(%y : !heads) {
  ^bb0(%v: f32, %old: f32):
    %new = arith.subf %v, %old : f32
    linalg.yield %new : f32
  }
  return
}

// CHECK-LABEL: @mask_is_an_argument(
// CHECK:           arith.sitofp
// CHECK-NEXT:      linalg.yield
func.func @mask_is_an_argument(%m: !mask {llvm.noalias}, %y: !heads {llvm.noalias}) {
  linalg.generic #set outs(%m : !mask) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %n = arith.index_cast %i : index to i32
    %f = arith.sitofp %n : i32 to f32
    linalg.yield %f : f32
  }
  linalg.generic #apply ins(%m : !mask) outs(%y : !heads) {
  ^bb0(%v: f32, %old: f32):
    %new = arith.subf %v, %old : f32
    linalg.yield %new : f32
  }
  return
}

// CHECK-LABEL: @reader_loads(
// CHECK:           arith.sitofp
// CHECK-NEXT:      linalg.yield
func.func @reader_loads(%y: memref<f32> {llvm.noalias}, %z: !heads {llvm.noalias}) {
  %c1 = arith.constant 1 : index
  %m = memref.alloc() : !mask
  linalg.generic #set outs(%m : !mask) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %n = arith.index_cast %i : index to i32
    %f = arith.sitofp %n : i32 to f32
    linalg.yield %f : f32
  }
  linalg.generic #apply ins(%m : !mask) outs(%z : !heads) {
  ^bb0(%v: f32, %old: f32):
    %new = arith.subf %v, %old : f32
    linalg.yield %new : f32
  }
  %v = memref.load %m[%c1, %c1] : !mask
  memref.store %v, %y[] : memref<f32>
  return
}

// CHECK-LABEL: @reader_in_a_parallel_loop(
// CHECK:           arith.sitofp
// CHECK-NEXT:      linalg.yield
func.func @reader_in_a_parallel_loop(%y: memref<2x3x17x19xf32> {llvm.noalias}) {
  %m = memref.alloc() : !mask
  linalg.generic #set outs(%m : !mask) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %n = arith.index_cast %i : index to i32
    %f = arith.sitofp %n : i32 to f32
    linalg.yield %f : f32
  }
  scf.forall (%b) in (2) {
    %part = memref.subview %y[%b, 0, 0, 0] [1, 3, 17, 19] [1, 1, 1, 1]
        : memref<2x3x17x19xf32> to memref<3x17x19xf32, strided<[323, 19, 1], offset: ?>>
    linalg.generic #apply ins(%m : !mask) outs(%part : memref<3x17x19xf32, strided<[323, 19, 1], offset: ?>>) {
    ^bb0(%v: f32, %old: f32):
      %new = arith.subf %v, %old : f32
      linalg.yield %new : f32
    }
  }
  return
}

// CHECK-LABEL: @tiled_reader(
// CHECK:           arith.sitofp
// CHECK-NEXT:      linalg.yield
func.func @tiled_reader(%y: !heads {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %m = memref.alloc() : !mask
  linalg.generic #set outs(%m : !mask) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %n = arith.index_cast %i : index to i32
    %f = arith.sitofp %n : i32 to f32
    linalg.yield %f : f32
  }
  scf.for %h = %c0 to %c3 step %c1 {
    %part = memref.subview %y[%h, 0, 0] [1, 17, 19] [1, 1, 1] : !heads to memref<1x17x19xf32, strided<[323, 19, 1], offset: ?>>
    linalg.generic #apply ins(%m : !mask) outs(%part : memref<1x17x19xf32, strided<[323, 19, 1], offset: ?>>) {
    ^bb0(%v: f32, %old: f32):
      %new = arith.subf %v, %old : f32
      linalg.yield %new : f32
    }
  }
  return
}

// One of them has to stay, or nothing would give the loops their lengths.
// CHECK-LABEL: @two_masks_bound_a_loop(
// CHECK:         memref.alloc
// CHECK-NOT:     memref.alloc
// CHECK:           arith.sitofp
// CHECK:           arith.sitofp
// CHECK-NEXT:      arith.mulf
func.func @two_masks_bound_a_loop(%y: memref<3xf32> {llvm.noalias}) {
  %m = memref.alloc() : !mask
  %t = memref.alloc() : !mask
  linalg.generic #set outs(%m : !mask) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %n = arith.index_cast %i : index to i32
    %f = arith.sitofp %n : i32 to f32
    linalg.yield %f : f32
  }
  linalg.generic #set outs(%t : !mask) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %n = arith.index_cast %i : index to i32
    %f = arith.sitofp %n : i32 to f32
    linalg.yield %f : f32
  }
  linalg.generic {indexing_maps = [affine_map<(h, i, j) -> (i, j)>, affine_map<(h, i, j) -> (i, j)>, affine_map<(h, i, j) -> (h)>],
                  iterator_types = ["parallel", "reduction", "reduction"]}
      ins(%m, %t : !mask, !mask) outs(%y : memref<3xf32>) {
  ^bb0(%v: f32, %u: f32, %old: f32):
    %product = arith.mulf %v, %u : f32
    %new = arith.subf %product, %old : f32
    linalg.yield %new : f32
  }
  return
}
