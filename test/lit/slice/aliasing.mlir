// Slices run out of the original order, so none may touch what another writes.

// RUN: memopt-opt %s --memopt-slice=min-slice-bytes=1 | FileCheck %s
// RUN: memopt-check %s --memopt-slice=min-slice-bytes=1

!v = memref<101xf32>
!long = memref<103xf32>
!at0 = memref<101xf32, strided<[1]>>
!at2 = memref<101xf32, strided<[1], offset: 2>>
!anywhere = memref<101xf32, strided<[1], offset: ?>>

// CHECK-LABEL: @arguments_may_overlap
// CHECK-NOT:     scf.for
func.func @arguments_may_overlap(%x: !v, %out: !v) {
  %t = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%t : !v)
  linalg.tanh ins(%t : !v) outs(%out : !v)
  return
}

// CHECK-LABEL: @arguments_that_are_only_read
// CHECK:         scf.for
func.func @arguments_that_are_only_read(%x: !v, %y: !v) -> !v {
  %t = memref.alloc() : !v
  %out = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%t : !v)
  linalg.add ins(%t, %y : !v, !v) outs(%out : !v)
  return %out : !v
}

// CHECK-LABEL: @written_back_to_the_same_place
// CHECK:         scf.for
func.func @written_back_to_the_same_place(%x: !v, %y: !v {llvm.noalias}) {
  %t = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%t : !v)
  linalg.add ins(%t, %y : !v, !v) outs(%x : !v)
  return
}

// CHECK-LABEL: @written_back_through_another_shape
// CHECK:         scf.for
func.func @written_back_through_another_shape(%x: memref<101x1xf32>) {
  %flat = memref.collapse_shape %x [[0, 1]] : memref<101x1xf32> into !v
  %t = memref.alloc() : !v
  linalg.exp ins(%flat : !v) outs(%t : !v)
  linalg.broadcast ins(%t : !v) outs(%x : memref<101x1xf32>) dimensions = [1]
  return
}

// CHECK-LABEL: @written_back_under_a_halo
// CHECK:         memref.alloc() : memref<203xf32>
func.func @written_back_under_a_halo(%x: memref<201xf32>, %w: memref<3xf32> {llvm.noalias}) {
  %one = arith.constant 1.0 : f32
  %t = memref.alloc() : memref<203xf32>
  linalg.fill ins(%one : f32) outs(%t : memref<203xf32>)
  %inside = memref.subview %t[2] [201] [1] : memref<203xf32> to memref<201xf32, strided<[1], offset: 2>>
  linalg.exp ins(%x : memref<201xf32>) outs(%inside : memref<201xf32, strided<[1], offset: 2>>)
  linalg.conv_1d ins(%t, %w : memref<203xf32>, memref<3xf32>) outs(%x : memref<201xf32>)
  return
}

// CHECK-LABEL: @written_back_shifted_in_a_strided_argument
// CHECK-NOT:     scf.for
func.func @written_back_shifted_in_a_strided_argument(%x: memref<103xf32, strided<[2]>>) {
  %early = memref.subview %x[0] [101] [1] : memref<103xf32, strided<[2]>> to memref<101xf32, strided<[2]>>
  %late = memref.subview %x[2] [101] [1] : memref<103xf32, strided<[2]>> to memref<101xf32, strided<[2], offset: 4>>
  %t = memref.alloc() : !v
  linalg.exp ins(%early : memref<101xf32, strided<[2]>>) outs(%t : !v)
  linalg.tanh ins(%t : !v) outs(%late : memref<101xf32, strided<[2], offset: 4>>)
  return
}

// CHECK-LABEL: @written_back_shifted
// CHECK-NOT:     scf.for
func.func @written_back_shifted(%x: !long) {
  %early = memref.subview %x[0] [101] [1] : !long to !at0
  %late = memref.subview %x[2] [101] [1] : !long to !at2
  %t = memref.alloc() : !v
  linalg.exp ins(%early : !at0) outs(%t : !v)
  linalg.tanh ins(%t : !v) outs(%late : !at2)
  return
}

// CHECK-LABEL: @written_back_at_an_unknown_offset
// CHECK-NOT:     scf.for
func.func @written_back_at_an_unknown_offset(%x: memref<120xf32>, %n: index) {
  %early = memref.subview %x[0] [101] [1] : memref<120xf32> to !at0
  %late = memref.subview %x[%n] [101] [1] : memref<120xf32> to !anywhere
  %t = memref.alloc() : !v
  linalg.exp ins(%early : !at0) outs(%t : !v)
  linalg.tanh ins(%t : !v) outs(%late : !anywhere)
  return
}

// CHECK-LABEL: @written_back_at_another_speed
// CHECK-NOT:     scf.for
func.func @written_back_at_another_speed(%x: memref<202xf32>) {
  %half = memref.subview %x[0] [101] [1] : memref<202xf32> to !at0
  %even = memref.subview %x[0] [101] [2] : memref<202xf32> to memref<101xf32, strided<[2]>>
  %t = memref.alloc() : !v
  linalg.exp ins(%half : !at0) outs(%t : !v)
  linalg.tanh ins(%t : !v) outs(%even : memref<101xf32, strided<[2]>>)
  return
}

// CHECK-LABEL: @written_back_transposed
// CHECK-NOT:     memref.subview
func.func @written_back_transposed(%x: memref<37x37xf32>) {
  %t = memref.alloc() : memref<37x37xf32>
  linalg.transpose ins(%x : memref<37x37xf32>) outs(%t : memref<37x37xf32>) permutation = [1, 0]
  linalg.tanh ins(%t : memref<37x37xf32>) outs(%x : memref<37x37xf32>)
  return
}

// CHECK-LABEL: @temporary_is_read_at_an_unknown_offset
// CHECK-NOT:     scf.for
func.func @temporary_is_read_at_an_unknown_offset(%x: memref<120xf32>, %n: index, %out: !v {llvm.noalias}) {
  %t = memref.alloc() : memref<120xf32>
  linalg.exp ins(%x : memref<120xf32>) outs(%t : memref<120xf32>)
  %part = memref.subview %t[%n] [101] [1] : memref<120xf32> to !anywhere
  linalg.tanh ins(%part : !anywhere) outs(%out : !v)
  return
}

// CHECK-LABEL: @output_is_one_of_two_buffers
// CHECK-NOT:     scf.for
func.func @output_is_one_of_two_buffers(%x: !v, %flag: i1, %a: !v {llvm.noalias}, %b: !v {llvm.noalias}) {
  %out = arith.select %flag, %a, %b : !v
  %t = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%t : !v)
  linalg.tanh ins(%t : !v) outs(%out : !v)
  return
}

// CHECK-LABEL: @temporary_escapes
// CHECK-NOT:     scf.for
func.func @temporary_escapes(%x: !v, %out: !v {llvm.noalias}) -> f32 {
  %c3 = arith.constant 3 : index
  %t = memref.alloc() : !v
  %slot = memref.alloca() : memref<!v>
  memref.store %t, %slot[] : memref<!v>
  linalg.exp ins(%x : !v) outs(%t : !v)
  linalg.tanh ins(%t : !v) outs(%out : !v)
  %again = memref.load %slot[] : memref<!v>
  %element = memref.load %again[%c3] : !v
  return %element : f32
}

// CHECK-LABEL: @body_loads_from_a_table
// CHECK:         scf.for
func.func @body_loads_from_a_table(%ids: memref<101xindex>, %table: memref<8xf32>, %out: !v {llvm.noalias}) {
  %t = memref.alloc() : !v
  linalg.map ins(%ids : memref<101xindex>) outs(%t : !v) (%id: index, %old: f32) {
    %entry = memref.load %table[%id] : memref<8xf32>
    linalg.yield %entry : f32
  }
  linalg.tanh ins(%t : !v) outs(%out : !v)
  return
}

// CHECK-LABEL: @table_may_overlap_the_output
// CHECK-NOT:     scf.for
func.func @table_may_overlap_the_output(%ids: memref<101xindex> {llvm.noalias}, %table: memref<8xf32>, %out: !v) {
  %t = memref.alloc() : !v
  linalg.map ins(%ids : memref<101xindex>) outs(%t : !v) (%id: index, %old: f32) {
    %entry = memref.load %table[%id] : memref<8xf32>
    linalg.yield %entry : f32
  }
  linalg.tanh ins(%t : !v) outs(%out : !v)
  return
}

// CHECK-LABEL: @body_loads_from_the_output
// CHECK-NOT:     scf.for
func.func @body_loads_from_the_output(%ids: memref<101xindex>, %out: !v {llvm.noalias}) {
  %t = memref.alloc() : !v
  linalg.map ins(%ids : memref<101xindex>) outs(%t : !v) (%id: index, %old: f32) {
    %entry = memref.load %out[%id] : !v
    linalg.yield %entry : f32
  }
  linalg.tanh ins(%t : !v) outs(%out : !v)
  return
}

// CHECK-LABEL: @body_loads_from_the_temporary
// CHECK-NOT:     scf.for
func.func @body_loads_from_the_temporary(%x: !v, %out: !v {llvm.noalias}) {
  %c100 = arith.constant 100 : index
  %t = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%t : !v)
  linalg.map ins(%t : !v) outs(%out : !v) (%in: f32, %old: f32) {
    %last = memref.load %t[%c100] : !v
    %difference = arith.subf %in, %last : f32
    linalg.yield %difference : f32
  }
  return
}

// CHECK-LABEL: @body_stores
// CHECK-NOT:     scf.for
func.func @body_stores(%x: !v, %last: memref<f32> {llvm.noalias}, %out: !v {llvm.noalias}) {
  %t = memref.alloc() : !v
  linalg.map ins(%x : !v) outs(%t : !v) (%in: f32, %old: f32) {
    memref.store %in, %last[] : memref<f32>
    linalg.yield %in : f32
  }
  linalg.map ins(%t : !v) outs(%out : !v) (%in: f32, %old: f32) {
    %seen = memref.load %last[] : memref<f32>
    %sum = arith.addf %in, %seen : f32
    linalg.yield %sum : f32
  }
  return
}
