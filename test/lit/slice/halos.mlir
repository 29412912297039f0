// Slices that need more than their own share of a buffer. The extra is computed again.

// RUN: memopt-opt %s --memopt-slice='min-slice-bytes=1 max-work=100 stream=false' | FileCheck %s
// RUN: memopt-check %s --memopt-slice='min-slice-bytes=1 max-work=100 stream=false'
// RUN: memopt-opt %s --memopt-slice='min-slice-bytes=1 max-work=0 stream=false' | FileCheck %s --check-prefix=NO-WORK

!v = memref<101xf32>
!long = memref<103xf32>
!taps = memref<3xf32>
!at0 = memref<101xf32, strided<[1]>>
!at1 = memref<101xf32, strided<[1], offset: 1>>
!at2 = memref<101xf32, strided<[1], offset: 2>>
#same = affine_map<(i) -> (i)>

// CHECK-LABEL: @window
// CHECK:         scf.for {{.*}} step %c16
// CHECK:           memref.alloc() : memref<18xf32>
// NO-WORK-LABEL: @window
// NO-WORK:         memref.alloc() : memref<103xf32>
func.func @window(%x: !long, %w: !taps, %out: !v {llvm.noalias}) {
  %t = memref.alloc() : !long
  linalg.exp ins(%x : !long) outs(%t : !long)
  linalg.conv_1d ins(%t, %w : !long, !taps) outs(%out : !v)
  return
}

// CHECK-LABEL: @halos_add_up
// CHECK:         scf.for
// CHECK:           memref.alloc() : memref<20xf32>
// CHECK:           memref.alloc() : memref<18xf32>
func.func @halos_add_up(%x: memref<105xf32>, %w: !taps, %out: !v {llvm.noalias}) {
  %zero = arith.constant 0.0 : f32
  %a = memref.alloc() : memref<105xf32>
  %b = memref.alloc() : !long
  linalg.exp ins(%x : memref<105xf32>) outs(%a : memref<105xf32>)
  linalg.fill ins(%zero : f32) outs(%b : !long)
  linalg.conv_1d ins(%a, %w : memref<105xf32>, !taps) outs(%b : !long)
  linalg.conv_1d ins(%b, %w : !long, !taps) outs(%out : !v)
  return
}

// CHECK-LABEL: @stride_dilation_and_constant
// CHECK:         scf.for {{.*}} step %c8
// CHECK:           memref.alloc() : memref<22xf32>
func.func @stride_dilation_and_constant(%x: memref<210xf32>, %w: !taps, %out: !v {llvm.noalias}) {
  %t = memref.alloc() : memref<210xf32>
  linalg.exp ins(%x : memref<210xf32>) outs(%t : memref<210xf32>)
  linalg.generic {
      indexing_maps = [affine_map<(i, k) -> (2 * i + 3 * k + 1)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%t, %w : memref<210xf32>, !taps) outs(%out : !v) {
  ^bb0(%in: f32, %weight: f32, %old: f32):
    %new = math.fma %in, %weight, %old : f32
    linalg.yield %new : f32
  }
  return
}

// CHECK-LABEL: @readers_with_different_halos
// CHECK:         scf.for
// CHECK:           memref.alloc() : memref<21xf32>
func.func @readers_with_different_halos(%x: memref<106xf32>, %w: !taps, %a: !v {llvm.noalias}, %b: !v {llvm.noalias}) {
  %t = memref.alloc() : memref<106xf32>
  linalg.exp ins(%x : memref<106xf32>) outs(%t : memref<106xf32>)
  %late = memref.subview %t[5] [101] [1] : memref<106xf32> to memref<101xf32, strided<[1], offset: 5>>
  linalg.tanh ins(%late : memref<101xf32, strided<[1], offset: 5>>) outs(%a : !v)
  linalg.conv_1d ins(%t, %w : memref<106xf32>, !taps) outs(%b : !v)
  return
}

// The first slice starts within the border, so it is peeled.
// CHECK-LABEL: @padding
// CHECK:         memref.subview %arg0[0] [17]
// CHECK:         scf.for {{.*}} = %c16 to %c96
// CHECK:         memref.subview %arg0[95] [6]
func.func @padding(%x: !v, %w: !taps, %out: !v {llvm.noalias}) {
  %one = arith.constant 1.0 : f32
  %t = memref.alloc() : !long
  linalg.fill ins(%one : f32) outs(%t : !long)
  %inside = memref.subview %t[1] [101] [1] : !long to !at1
  linalg.exp ins(%x : !v) outs(%inside : !at1)
  linalg.conv_1d ins(%t, %w : !long, !taps) outs(%out : !v)
  return
}

// CHECK-LABEL: @index_counts_from_the_halo
// CHECK:         linalg.index
// CHECK-NEXT:    arith.index_cast
// CHECK:         scf.for {{.*}} = %c16
// CHECK:           arith.addi {{.*}}%c-1
// CHECK:           linalg.index
// CHECK-NEXT:      arith.addi
func.func @index_counts_from_the_halo(%w: !taps, %out: !v {llvm.noalias}) {
  %one = arith.constant 1.0 : f32
  %t = memref.alloc() : !long
  linalg.fill ins(%one : f32) outs(%t : !long)
  %inside = memref.subview %t[1] [101] [1] : !long to !at1
  linalg.map outs(%inside : !at1) (%old: f32) {
    %i = linalg.index 0 : index
    %integer = arith.index_cast %i : index to i32
    %float = arith.sitofp %integer : i32 to f32
    linalg.yield %float : f32
  }
  linalg.conv_1d ins(%t, %w : !long, !taps) outs(%out : !v)
  return
}

// CHECK-LABEL: @border_wider_than_a_slice
// CHECK:         linalg.fill
// CHECK-NOT:     linalg.exp
// CHECK:         linalg.tanh
// CHECK:         scf.for {{.*}} = %c32
func.func @border_wider_than_a_slice(%x: !v, %out: memref<131xf32> {llvm.noalias}) {
  %one = arith.constant 1.0 : f32
  %t = memref.alloc() : memref<131xf32>
  linalg.fill ins(%one : f32) outs(%t : memref<131xf32>)
  %inside = memref.subview %t[30] [101] [1] : memref<131xf32> to memref<101xf32, strided<[1], offset: 30>>
  linalg.exp ins(%x : !v) outs(%inside : memref<101xf32, strided<[1], offset: 30>>)
  linalg.tanh ins(%t : memref<131xf32>) outs(%out : memref<131xf32>)
  return
}

// CHECK-LABEL: @concatenation
// CHECK-NOT:     memref.alloc() : memref<202xf32>
// CHECK:         return
func.func @concatenation(%x: !v, %out: memref<202xf32> {llvm.noalias}) {
  %t = memref.alloc() : memref<202xf32>
  %left = memref.subview %t[0] [101] [1] : memref<202xf32> to !at0
  %right = memref.subview %t[101] [101] [1] : memref<202xf32> to memref<101xf32, strided<[1], offset: 101>>
  linalg.exp ins(%x : !v) outs(%left : !at0)
  linalg.abs ins(%x : !v) outs(%right : memref<101xf32, strided<[1], offset: 101>>)
  linalg.tanh ins(%t : memref<202xf32>) outs(%out : memref<202xf32>)
  return
}

// CHECK-LABEL: @update_in_place_under_a_halo
// CHECK:         memref.alloc() : memref<18xf32>
func.func @update_in_place_under_a_halo(%x: !long, %w: !taps, %out: !v {llvm.noalias}) {
  %t = memref.alloc() : !long
  linalg.exp ins(%x : !long) outs(%t : !long)
  linalg.tanh ins(%t : !long) outs(%t : !long)
  linalg.conv_1d ins(%t, %w : !long, !taps) outs(%out : !v)
  return
}

// Each element depends on all those before it.
// CHECK-LABEL: @op_reads_its_output_at_another_place
// CHECK:         memref.alloc() : memref<103xf32>
func.func @op_reads_its_output_at_another_place(%x: !long, %out: !long {llvm.noalias}) {
  %t = memref.alloc() : !long
  linalg.exp ins(%x : !long) outs(%t : !long)
  %early = memref.subview %t[0] [101] [1] : !long to !at0
  %late = memref.subview %t[2] [101] [1] : !long to !at2
  linalg.add ins(%early, %late : !at0, !at2) outs(%late : !at2)
  linalg.copy ins(%t : !long) outs(%out : !long)
  return
}

// CHECK-LABEL: @iterations_write_the_same_element
// CHECK:         memref.alloc() : memref<103xf32>
func.func @iterations_write_the_same_element(%x: memref<101x3xf32>, %out: !long {llvm.noalias}) {
  %zero = arith.constant 0.0 : f32
  %t = memref.alloc() : !long
  linalg.fill ins(%zero : f32) outs(%t : !long)
  linalg.generic {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i + k)>],
                  iterator_types = ["reduction", "reduction"]}
      ins(%x : memref<101x3xf32>) outs(%t : !long) {
  ^bb0(%in: f32, %old: f32):
    %sum = arith.addf %in, %old : f32
    linalg.yield %sum : f32
  }
  linalg.copy ins(%t : !long) outs(%out : !long)
  return
}

// The halo would be counted twice in the sum.
// CHECK-LABEL: @second_output_cannot_be_repeated
// CHECK:         memref.alloc() : memref<103xf32>
func.func @second_output_cannot_be_repeated(%x: !long, %w: !taps, %sum: !long {llvm.noalias}, %out: !v {llvm.noalias}) {
  %t = memref.alloc() : !long
  linalg.generic {indexing_maps = [#same, #same, #same], iterator_types = ["parallel"]}
      ins(%x : !long) outs(%t, %sum : !long, !long) {
  ^bb0(%in: f32, %unused: f32, %old: f32):
    %new = arith.addf %in, %old : f32
    linalg.yield %in, %new : f32, f32
  }
  linalg.conv_1d ins(%t, %w : !long, !taps) outs(%out : !v)
  return
}

// CHECK-LABEL: @unread_elements_are_not_computed
// CHECK:         memref.alloc() : memref<5xf32>
// CHECK-NEXT:    memref.subview %arg0[98] [5]
func.func @unread_elements_are_not_computed(%x: !long, %out: !v {llvm.noalias}) {
  %t = memref.alloc() : !long
  linalg.exp ins(%x : !long) outs(%t : !long)
  %late = memref.subview %t[2] [101] [1] : !long to !at2
  linalg.tanh ins(%late : !at2) outs(%out : !v)
  return
}

// CHECK-LABEL: @unread_elements_are_still_checked
// CHECK:         scf.for %[[I:.*]] = %c0
// CHECK:           memref.subview %arg0[%[[I]]] [22]
// CHECK:         memref.subview %arg0[100] [20]
func.func @unread_elements_are_still_checked(%x: memref<120xf32>, %out: !v {llvm.noalias}) {
  %t = memref.alloc() : memref<120xf32>
  linalg.map ins(%x : memref<120xf32>) outs(%t : memref<120xf32>) (%in: f32, %old: f32) {
    %is_number = arith.cmpf ord, %in, %in : f32
    cf.assert %is_number, "NaN"
    linalg.yield %in : f32
  }
  %late = memref.subview %t[2] [101] [1] : memref<120xf32> to !at2
  linalg.tanh ins(%late : !at2) outs(%out : !v)
  return
}
