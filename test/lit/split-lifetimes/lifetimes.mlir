// RUN: memopt-opt %s --memopt-split-lifetimes | tee %t | FileCheck %s --implicit-check-not=memref.alloc
// RUN: memopt-opt %t --memopt-split-lifetimes | diff - %t
// RUN: memopt-check %s --memopt-split-lifetimes

!v = memref<4xf32>
!d = memref<?xf32>
!half = memref<2xf32, strided<[1]>>

// CHECK-LABEL: @next_to_the_uses
// CHECK-NEXT: linalg.negf
// CHECK-NEXT: memref.alloc
// CHECK-NEXT: memref.cast
// CHECK: linalg.abs
// CHECK-NEXT: memref.dealloc
// CHECK-NEXT: linalg.negf
func.func @next_to_the_uses(%a: !v) {
  %0 = memref.alloc() : !v
  %view = memref.cast %0 : !v to !d
  %unused = memref.subview %0[0] [2] [1] : !v to !half
  linalg.negf ins(%a : !v) outs(%a : !v)
  linalg.exp ins(%a : !v) outs(%view : !d)
  linalg.abs ins(%0 : !v) outs(%a : !v)
  linalg.negf ins(%a : !v) outs(%a : !v)
  memref.dealloc %view : !d
  return
}

// CHECK-LABEL: @unused
// CHECK-NEXT: return
func.func @unused() {
  %0 = memref.alloc() : !v
  %view = memref.cast %0 : !v to !d
  memref.dealloc %view : !d
  return
}

// CHECK-LABEL: @full_overwrite
// CHECK: memref.alloc
// CHECK: memref.dealloc
// CHECK: memref.alloc() {alignment = 64
// CHECK-NOT: memref.dealloc
func.func @full_overwrite(%a: !v) -> !v {
  %0 = memref.alloc() {alignment = 64} : !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  linalg.abs ins(%0 : !v) outs(%a : !v)
  linalg.negf ins(%a : !v) outs(%0 : !v)
  return %0 : !v
}

// CHECK-LABEL: @partial_overwrite
// CHECK: memref.alloc
func.func @partial_overwrite(%a: !v, %b: memref<2xf32>) -> !v {
  %0 = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  %half = memref.subview %0[0] [2] [1] : !v to !half
  linalg.negf ins(%b : memref<2xf32>) outs(%half : !half)
  return %0 : !v
}

// CHECK-LABEL: @overwrite_that_reads_it
// CHECK: memref.alloc
func.func @overwrite_that_reads_it(%a: !v) -> !v {
  %0 = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  linalg.negf ins(%0 : !v) outs(%0 : !v)
  return %0 : !v
}

// CHECK-LABEL: @overwrite_that_gathers_from_it
// CHECK: memref.alloc
// CHECK: linalg.exp
func.func @overwrite_that_gathers_from_it(%a: !v) -> !v {
  %0 = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  linalg.map outs(%0 : !v) (%_: f32) {
    %i = linalg.index 0 : index
    %x = memref.load %0[%i] : !v
    linalg.yield %x : f32
  }
  return %0 : !v
}

// CHECK-LABEL: @overwrite_on_one_path
// CHECK: memref.alloc
// CHECK: linalg.exp
func.func @overwrite_on_one_path(%a: !v, %i: index) -> !v {
  %0 = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  affine.if affine_set<()[i] : (i == 0)>()[%i] {
    linalg.negf ins(%a : !v) outs(%0 : !v)
  }
  return %0 : !v
}

// CHECK-LABEL: @new_in_each_iteration
// CHECK: affine.for
// CHECK-NEXT: memref.alloc
func.func @new_in_each_iteration(%a: !v) {
  %0 = memref.alloc() : !v
  affine.for %i = 0 to 2 {
    linalg.exp ins(%a : !v) outs(%0 : !v)
    linalg.negf ins(%0 : !v) outs(%a : !v)
  }
  return
}

// CHECK-LABEL: @carried_between_iterations
// CHECK: memref.alloc
// CHECK: affine.for
// CHECK: linalg.exp
// CHECK-NEXT: }
// CHECK-NEXT: memref.dealloc
func.func @carried_between_iterations(%a: !v) {
  %0 = memref.alloc() : !v
  affine.for %i = 0 to 2 {
    affine.if affine_set<(i) : (i == 1)>(%i) {
      linalg.negf ins(%0 : !v) outs(%a : !v)
    }
    linalg.exp ins(%a : !v) outs(%0 : !v)
  }
  return
}

// CHECK-LABEL: @filled_a_part_at_a_time
// CHECK: memref.alloc
// CHECK-NEXT: affine.for
func.func @filled_a_part_at_a_time(%a: !v) {
  %0 = memref.alloc() : !v
  affine.for %i = 0 to 4 {
    %x = affine.load %a[%i] : !v
    affine.store %x, %0[%i] : !v
    %first = affine.load %0[0] : !v
    affine.store %first, %a[%i] : !v
  }
  return
}

// CHECK-LABEL: @read_after_the_loop
// CHECK: memref.alloc
// CHECK-NEXT: affine.for
func.func @read_after_the_loop(%a: !v) -> !v {
  %0 = memref.alloc() : !v
  affine.for %i = 0 to 2 {
    linalg.exp ins(%a : !v) outs(%0 : !v)
  }
  return %0 : !v
}

// A buffer for each thread would need more memory.
// CHECK-LABEL: @shared_by_parallel_iterations
// CHECK: memref.alloc
// CHECK-NEXT: affine.parallel
func.func @shared_by_parallel_iterations(%a: !v) {
  %0 = memref.alloc() : !v
  affine.parallel (%i) = (0) to (2) {
    affine.if affine_set<(i) : (i == 0)>(%i) {
      linalg.exp ins(%a : !v) outs(%0 : !v)
      linalg.negf ins(%0 : !v) outs(%a : !v)
    }
  }
  return
}

// CHECK-LABEL: @size_needs_no_buffer
// CHECK-SAME: %[[N:.*]]: index
// CHECK-NEXT: arith.constant
// CHECK-NEXT: return %[[N]]
func.func @size_needs_no_buffer(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %0 = memref.alloc(%n) : !d
  %size = memref.dim %0, %c0 : !d
  return %size : index
}

// CHECK-LABEL: @size_of_a_dimension_chosen_at_run_time
// CHECK: memref.alloc
// CHECK-NEXT: memref.dim
func.func @size_of_a_dimension_chosen_at_run_time(%n: index) -> index {
  %c2 = arith.constant 2 : index
  %dimension = arith.remui %n, %c2 : index
  %0 = memref.alloc(%n) : memref<3x?xf32>
  %size = memref.dim %0, %dimension : memref<3x?xf32>
  return %size : index
}

// An atomic region must stay the plain update that it is.
// CHECK-LABEL: @no_allocation_in_a_scope
// CHECK: memref.alloc
// CHECK-NEXT: scf.execute_region
func.func @no_allocation_in_a_scope(%a: !v) {
  %0 = memref.alloc() : !v
  scf.execute_region {
    linalg.exp ins(%a : !v) outs(%0 : !v)
    linalg.negf ins(%0 : !v) outs(%a : !v)
    scf.yield
  }
  return
}
