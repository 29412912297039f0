// RUN: memopt-opt %s --memopt-shrink | FileCheck %s
// RUN: memopt-check %s --memopt-shrink

!v = memref<8xf32>
!head = memref<3xf32, strided<[1]>>
!out = memref<3xf32>
#each = {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}

// CHECK-LABEL: @next_iteration_reads_the_rest
// CHECK-COUNT-2: linalg.{{exp|negf}} {{.*}} outs(%{{.*}} : memref<8xf32>)
func.func @next_iteration_reads_the_rest(%x: !v, %all: !v, %out: !out) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %y = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%y : !v)
  scf.for %i = %c0 to %c2 step %c1 {
    linalg.abs ins(%y : !v) outs(%all : !v)
    linalg.negf ins(%x : !v) outs(%y : !v)
  }
  %head = memref.subview %y[0] [3] [1] : !v to !head
  linalg.abs ins(%head : !head) outs(%out : !out)
  return
}

// CHECK-LABEL: @every_element_is_checked
// CHECK:       linalg.generic {{.*}} outs(%{{.*}} : memref<8xf32>)
func.func @every_element_is_checked(%x: !v, %out: !out) {
  %y = memref.alloc() : !v
  linalg.generic #each ins(%x : !v) outs(%y : !v) {
  ^bb0(%a: f32, %o: f32):
    %is_number = arith.cmpf ord, %a, %a : f32
    cf.assert %is_number, "NaN"
    linalg.yield %a : f32
  }
  %head = memref.subview %y[0] [3] [1] : !v to !head
  linalg.abs ins(%head : !head) outs(%out : !out)
  return
}

// Each element comes from the one before it, which the op itself has just written.
// CHECK-LABEL: @running_value
// CHECK:       linalg.negf {{.*}} outs(%{{.*}} : memref<7xf32
// CHECK:       linalg.generic {{.*}} outs(%{{.*}} : memref<8xf32>)
func.func @running_value(%x: !v, %out: !out) {
  %c2 = arith.constant 2 : index
  %y = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%y : !v)
  %from = memref.subview %y[0] [7] [1] : !v to memref<7xf32, strided<[1]>>
  %to = memref.subview %y[1] [7] [1] : !v to memref<7xf32, strided<[1], offset: 1>>
  linalg.negf ins(%from : memref<7xf32, strided<[1]>>) outs(%to : memref<7xf32, strided<[1], offset: 1>>)
  %tail = memref.subview %y[5] [3] [1] : !v to memref<3xf32, strided<[1], offset: 5>>
  linalg.abs ins(%tail : memref<3xf32, strided<[1], offset: 5>>) outs(%out : !out)

  %z = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%z : !v)
  linalg.generic #each ins(%x : !v) outs(%z : !v) {
  ^bb0(%a: f32, %o: f32):
    %own = memref.load %z[%c2] : !v
    %sum = arith.addf %a, %own : f32
    linalg.yield %sum : f32
  }
  %end = memref.subview %z[5] [3] [1] : !v to memref<3xf32, strided<[1], offset: 5>>
  linalg.add ins(%end, %out : memref<3xf32, strided<[1], offset: 5>>, !out) outs(%out : !out)
  return
}

// CHECK-LABEL: @second_output
// CHECK:       linalg.generic {{.*}} outs(%{{.*}} : memref<8xf32>, memref<8xf32>)
func.func @second_output(%all: !v, %out: !out) {
  %y = memref.alloc() : !v
  linalg.generic #each outs(%y, %all : !v, !v) {
  ^bb0(%a: f32, %b: f32):
    %negated = arith.negf %b : f32
    linalg.yield %b, %negated : f32, f32
  }
  %head = memref.subview %y[0] [3] [1] : !v to !head
  linalg.abs ins(%head : !head) outs(%out : !out)
  return
}

// CHECK-LABEL: @overlapping_windows
// CHECK:       linalg.generic {{.*}} outs(%{{.*}} : memref<8xf32>)
func.func @overlapping_windows(%x: memref<6x3xf32>, %out: !out) {
  %zero = arith.constant 0.0 : f32
  %y = memref.alloc() : !v
  linalg.fill ins(%zero : f32) outs(%y : !v)
  linalg.generic {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i + k)>], iterator_types = ["reduction", "reduction"]}
      ins(%x : memref<6x3xf32>) outs(%y : !v) {
  ^bb0(%a: f32, %o: f32):
    %sum = arith.subf %a, %o : f32
    linalg.yield %sum : f32
  }
  %head = memref.subview %y[0] [3] [1] : !v to !head
  linalg.abs ins(%head : !head) outs(%out : !out)
  return
}

// No view makes a convolution skip every other window.
// CHECK-LABEL: @every_other_window
// CHECK:       linalg.conv_1d {{.*}} outs(%{{.*}} : memref<6xf32>)
func.func @every_other_window(%x: !v, %k: !out, %out: !out) {
  %zero = arith.constant 0.0 : f32
  %y = memref.alloc() : memref<6xf32>
  linalg.fill ins(%zero : f32) outs(%y : memref<6xf32>)
  linalg.conv_1d ins(%x, %k : !v, !out) outs(%y : memref<6xf32>)
  %even = memref.subview %y[0] [3] [2] : memref<6xf32> to memref<3xf32, strided<[2]>>
  linalg.abs ins(%even : memref<3xf32, strided<[2]>>) outs(%out : !out)
  return
}

// A callee may reach all of a buffer from any view.
// CHECK-LABEL: @passed_to_a_call
// CHECK:       memref.alloc() : memref<8xf32>
func.func @passed_to_a_call(%x: !v, %all: !v) {
  %y = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%y : !v)
  %head = memref.subview %y[0] [3] [1] : !v to !head
  call @widen(%head, %all) : (!head, !v) -> ()
  return
}

func.func private @widen(%head: !head, %all: !v) {
  %y = memref.reinterpret_cast %head to offset: [0], sizes: [8], strides: [1] : !head to !v
  linalg.abs ins(%y : !v) outs(%all : !v)
  return
}
