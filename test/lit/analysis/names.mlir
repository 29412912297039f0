// A buffer lives until the last use of any name for it. The free that is added shows where that is.
// RUN: memopt-opt %s --memopt-split-lifetimes | FileCheck %s --implicit-check-not=memref.dealloc
// RUN: memopt-check %s --memopt-pipeline

!v = memref<4xf32>

memref.global "private" constant @square : memref<2xindex> = dense<2>

// CHECK-LABEL: @every_view
// CHECK: affine.load
// CHECK-NEXT: memref.dealloc
func.func @every_view(%a: memref<16xi8>) -> f32 {
  %c0 = arith.constant 0 : index
  %square = memref.get_global @square : memref<2xindex>
  %bytes = memref.alloc() : memref<16xi8>
  memref.copy %a, %bytes : memref<16xi8> to memref<16xi8>
  %0 = memref.view %bytes[%c0][] : memref<16xi8> to !v
  %1 = memref.assume_alignment %0, 16 : !v
  %2 = memref.cast %1 : !v to memref<*xf32>
  %3 = memref.cast %2 : memref<*xf32> to !v
  %4 = memref.reshape %3(%square) : (!v, memref<2xindex>) -> memref<2x2xf32>
  %5 = memref.collapse_shape %4 [[0, 1]] : memref<2x2xf32> into !v
  %base, %offset, %size, %stride = memref.extract_strided_metadata %5 : !v -> memref<f32>, index, index, index
  %6 = memref.reinterpret_cast %base to offset: [0], sizes: [4], strides: [1] : memref<f32> to !v
  %7 = memref.expand_shape %6 [[0, 1]] output_shape [2, 2] : !v into memref<2x2xf32>
  %8 = memref.transpose %7 (i, j) -> (j, i) : memref<2x2xf32> to memref<2x2xf32, strided<[1, 2]>>
  %9 = memref.subview %8[0, 0] [1, 2] [1, 1] : memref<2x2xf32, strided<[1, 2]>> to memref<2xf32, strided<[2]>>
  %10 = memref.memory_space_cast %9 : memref<2xf32, strided<[2]>> to memref<2xf32, strided<[2]>, 1>
  %x = affine.load %10[1] : memref<2xf32, strided<[2]>, 1>
  return %x : f32
}

// CHECK-LABEL: @choices
// CHECK: affine.load
// CHECK-NEXT: memref.dealloc
func.func @choices(%a: !v, %which: i1, %i: index) -> f32 {
  %0 = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  %1 = arith.select %which, %0, %a : !v
  %2 = scf.if %which -> !v { scf.yield %1 : !v } else { scf.yield %a : !v }
  %3 = scf.index_switch %i -> !v case 0 { scf.yield %a : !v } default { scf.yield %2 : !v }
  %4 = affine.if affine_set<()[i] : (i >= 0)>()[%i] -> !v { affine.yield %3 : !v } else { affine.yield %a : !v }
  %5 = scf.execute_region -> !v {
    cf.cond_br %which, ^join(%4 : !v), ^other(%a : !v)
  ^other(%second: !v):
    cf.br ^join(%second : !v)
  ^join(%either: !v):
    scf.yield %either : !v
  }
  %x = affine.load %5[1] : !v
  return %x : f32
}

// CHECK-LABEL: @second_successor
// CHECK: affine.load
// CHECK-NEXT: memref.dealloc
func.func @second_successor(%a: !v, %which: i1) -> f32 {
  %0 = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  %1 = scf.execute_region -> !v {
    cf.cond_br %which, ^dropped(%a : !v), ^kept(%0 : !v)
  ^dropped(%first: !v):
    scf.yield %a : !v
  ^kept(%second: !v):
    scf.yield %second : !v
  }
  %x = affine.load %1[1] : !v
  return %x : f32
}

// CHECK-LABEL: @loop_that_does_not_run
// CHECK: affine.load
// CHECK-NEXT: memref.dealloc
func.func @loop_that_does_not_run(%a: !v, %n: index) -> f32 {
  %0 = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  %1 = scf.for %i = %n to %n step %n iter_args(%carried = %0) -> !v { scf.yield %a : !v }
  %x = affine.load %1[1] : !v
  return %x : f32
}

// CHECK-LABEL: @loop_that_rotates
// CHECK: affine.load
// CHECK-NEXT: memref.dealloc
func.func @loop_that_rotates(%a: !v) -> f32 {
  %0 = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  %1:3 = affine.for %i = 0 to 2 iter_args(%p = %a, %q = %a, %r = %0) -> (!v, !v, !v) {
    affine.yield %q, %r, %a : !v, !v, !v
  }
  %x = affine.load %1#0[1] : !v
  return %x : f32
}

// CHECK-LABEL: @while_that_rotates
// CHECK: affine.load
// CHECK-NEXT: memref.dealloc
func.func @while_that_rotates(%a: !v, %again: i1) -> f32 {
  %false = arith.constant false
  %0 = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  %1:2 = scf.while (%p = %0, %q = %a, %continues = %again) : (!v, !v, i1) -> (!v, !v) {
    scf.condition(%continues) %q, %p : !v, !v
  } do {
  ^bb0(%r: !v, %s: !v):
    scf.yield %a, %s, %false : !v, !v, i1
  }
  %x = affine.load %1#0[1] : !v
  return %x : f32
}

func.func private @second(%first: !v, %second: !v) -> !v {
  return %second : !v
}

// CHECK-LABEL: @call_that_returns_one_argument
// CHECK: call @second
// CHECK-NEXT: memref.dealloc
// CHECK-NEXT: affine.load
// CHECK-NEXT: memref.dealloc
func.func @call_that_returns_one_argument(%a: !v) -> f32 {
  %0 = memref.alloc() : !v
  %1 = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%1 : !v)
  %2 = call @second(%0, %1) : (!v, !v) -> !v
  %x = affine.load %2[1] : !v
  return %x : f32
}

// CHECK-LABEL: @task_holds_it_until_awaited
// CHECK: async.await
// CHECK-NEXT: memref.dealloc
func.func @task_holds_it_until_awaited(%a: !v, %b: !v) {
  %0 = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  %token = async.execute {
    memref.copy %0, %a : !v to !v
    async.yield
  }
  linalg.exp ins(%b : !v) outs(%b : !v)
  async.await %token : !async.token
  return
}

// CHECK-LABEL: @used_again_after_the_task
// CHECK: linalg.negf
// CHECK-NEXT: memref.dealloc
func.func @used_again_after_the_task(%a: !v) {
  %0 = memref.alloc() : !v
  %token = async.execute {
    linalg.exp ins(%a : !v) outs(%0 : !v)
    async.yield
  }
  async.await %token : !async.token
  linalg.negf ins(%0 : !v) outs(%a : !v)
  return
}

// No free can follow the terminator.
// CHECK-LABEL: @used_by_a_reduction
func.func @used_by_a_reduction(%x: f32, %n: index) -> f32 {
  %c0 = arith.constant 0 : index
  %sum = scf.parallel (%i) = (%c0) to (%n) step (%n) init (%x) -> f32 {
    %0 = memref.alloc() : memref<f32>
    memref.store %x, %0[] : memref<f32>
    scf.reduce(%x : f32) {
    ^bb0(%left: f32, %right: f32):
      %y = memref.load %0[] : memref<f32>
      scf.reduce.return %y : f32
    }
  }
  return %sum : f32
}
