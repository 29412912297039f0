// RUN: memopt-opt %s --memopt-rematerialize=max-work=1000 | FileCheck %s
// RUN: memopt-check %s --memopt-rematerialize=max-work=1000 --memopt-rematerialize=max-work=1000

!v = memref<101xf32>

// The peak of each function is the temporary of this call.
func.func private @peak(%p: !v) {
  %large = memref.alloc() : memref<101x8xf32>
  linalg.broadcast ins(%p : !v) outs(%large : memref<101x8xf32>) dimensions = [1]
  linalg.reduce { arith.addf } ins(%large : memref<101x8xf32>) outs(%p : !v) dimensions = [1]
  memref.dealloc %large : memref<101x8xf32>
  return
}

// CHECK-LABEL: @recomputed_after_the_peak
// CHECK:         memref.dealloc
// CHECK-NEXT:    call @peak
// CHECK-NEXT:    %[[AGAIN:.*]] = memref.alloc() {alignment = 128 : i64}
// CHECK-NEXT:    linalg.exp
// CHECK-NEXT:    linalg.add ins(%[[AGAIN]]
func.func @recomputed_after_the_peak(%x: !v, %p: !v {llvm.noalias}) {
  %a = memref.alloc() {alignment = 128} : !v
  linalg.exp ins(%x : !v) outs(%a : !v)
  linalg.tanh ins(%a : !v) outs(%p : !v)
  call @peak(%p) : (!v) -> ()
  linalg.add ins(%a, %p : !v, !v) outs(%p : !v)
  memref.dealloc %a : !v
  return
}

// CHECK-LABEL: @through_a_temporary_and_an_update
// CHECK:         call @peak
// CHECK:         linalg.exp
// CHECK:         linalg.negf
// CHECK:         linalg.mul
// CHECK-NOT:     linalg.abs
func.func @through_a_temporary_and_an_update(%x: !v, %p: !v {llvm.noalias}) {
  %t = memref.alloc() : !v
  %a = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%t : !v)
  linalg.negf ins(%t : !v) outs(%a : !v)
  linalg.mul ins(%a, %x : !v, !v) outs(%a : !v)
  linalg.abs ins(%a : !v) outs(%t : !v)
  linalg.tanh ins(%t : !v) outs(%p : !v)
  call @peak(%p) : (!v) -> ()
  linalg.add ins(%a, %p : !v, !v) outs(%p : !v)
  return
}

// CHECK-LABEL: @later_uses_through_views_and_the_return
// CHECK:         call @peak
// CHECK-NEXT:    %[[AGAIN:.*]] = memref.alloc()
// CHECK:         return %[[AGAIN]]
func.func @later_uses_through_views_and_the_return(%x: !v, %i: index, %p: !v {llvm.noalias}) -> (!v, f32) {
  %a = memref.alloc() : !v
  %part = memref.subview %a[5] [50] [1] : !v to memref<50xf32, strided<[1], offset: 5>>
  linalg.exp ins(%x : !v) outs(%a : !v)
  linalg.tanh ins(%a : !v) outs(%p : !v)
  call @peak(%p) : (!v) -> ()
  %element = memref.load %part[%i] : memref<50xf32, strided<[1], offset: 5>>
  return %a, %element : !v, f32
}

// CHECK-LABEL: @one_recomputed_value_feeds_another
// CHECK:         call @peak
// CHECK:         linalg.exp
// CHECK-NOT:     linalg.exp
// CHECK:         linalg.negf
func.func @one_recomputed_value_feeds_another(%x: !v, %p: !v {llvm.noalias}) {
  %a = memref.alloc() : !v
  %b = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%a : !v)
  linalg.negf ins(%a : !v) outs(%b : !v)
  linalg.mul ins(%a, %b : !v, !v) outs(%p : !v)
  call @peak(%p) : (!v) -> ()
  linalg.add ins(%a, %p : !v, !v) outs(%p : !v)
  linalg.mul ins(%b, %p : !v, !v) outs(%p : !v)
  linalg.sub ins(%a, %p : !v, !v) outs(%p : !v)
  return
}

// The cheaper `%b` is chosen first, yet reads the new `%a`.
// CHECK-LABEL: @two_values_for_one_op
// CHECK:         memref.dealloc
// CHECK-NEXT:    memref.dealloc
// CHECK-NEXT:    call @peak
func.func @two_values_for_one_op(%x: !v, %p: !v {llvm.noalias}) {
  %a = memref.alloc() : !v
  %b = memref.alloc() : !v
  linalg.map { math.exp } ins(%x : !v) outs(%a : !v)
  linalg.negf ins(%a : !v) outs(%b : !v)
  linalg.mul ins(%a, %b : !v, !v) outs(%p : !v)
  call @peak(%p) : (!v) -> ()
  linalg.sub ins(%a, %b : !v, !v) outs(%p : !v)
  return
}

// The op must not add into `%sum` a second time.
// CHECK-LABEL: @second_output_is_recomputed_aside
// CHECK:         call @peak
// CHECK-COUNT-2: memref.alloc
// CHECK:         linalg.generic
func.func @second_output_is_recomputed_aside(%x: !v, %p: !v {llvm.noalias}) -> memref<f32> {
  %one = arith.constant 1.0 : f32
  %a = memref.alloc() : !v
  %sum = memref.alloc() : memref<f32>
  linalg.fill ins(%one : f32) outs(%sum : memref<f32>)
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
                  iterator_types = ["reduction"]}
      ins(%x : !v) outs(%a, %sum : !v, memref<f32>) {
  ^bb0(%in: f32, %unused: f32, %old: f32):
    %new = arith.addf %in, %old : f32
    linalg.yield %new, %new : f32, f32
  }
  linalg.tanh ins(%a : !v) outs(%p : !v)
  call @peak(%p) : (!v) -> ()
  linalg.add ins(%a, %p : !v, !v) outs(%p : !v)
  return %sum : memref<f32>
}

// CHECK-LABEL: @dynamic_size_inside_a_loop
// CHECK:         call @peak
// CHECK-NEXT:    memref.alloc(%arg1)
func.func @dynamic_size_inside_a_loop(%x: memref<?xf32>, %n: index, %p: !v {llvm.noalias}, %q: memref<?xf32> {llvm.noalias}) {
  affine.for %i = 0 to 2 {
    %a = memref.alloc(%n) : memref<?xf32>
    linalg.exp ins(%x : memref<?xf32>) outs(%a : memref<?xf32>)
    linalg.mul ins(%a, %q : memref<?xf32>, memref<?xf32>) outs(%q : memref<?xf32>)
    func.call @peak(%p) : (!v) -> ()
    linalg.add ins(%a, %q : memref<?xf32>, memref<?xf32>) outs(%q : memref<?xf32>)
  }
  return
}

func.func private @peak_that_reads(%s: !v, %p: !v) {
  linalg.add ins(%s, %p : !v, !v) outs(%p : !v)
  call @peak(%p) : (!v) -> ()
  return
}

// CHECK-LABEL: @input_is_made_again_both_old_and_new
// CHECK:         call @peak_that_reads
// CHECK:         linalg.exp
// CHECK:         linalg.abs
func.func @input_is_made_again_both_old_and_new(%x: !v, %p: !v {llvm.noalias}) {
  %s = memref.alloc() : !v
  %t = memref.alloc() : !v
  %a = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%s : !v)
  linalg.negf ins(%s : !v) outs(%t : !v)
  linalg.abs ins(%x : !v) outs(%s : !v)
  linalg.add ins(%t, %s : !v, !v) outs(%a : !v)
  call @peak_that_reads(%s, %p) : (!v, !v) -> ()
  linalg.mul ins(%a, %s : !v, !v) outs(%p : !v)
  return
}

// CHECK-LABEL: @input_is_live_anyway
// CHECK:         call @peak_that_reads
// CHECK-NEXT:    memref.alloc
// CHECK-NEXT:    linalg.negf
func.func @input_is_live_anyway(%p: !v {llvm.noalias}) {
  %s = memref.alloc() : !v
  %a = memref.alloc() : !v
  linalg.exp ins(%p : !v) outs(%s : !v)
  linalg.negf ins(%s : !v) outs(%a : !v)
  call @peak_that_reads(%s, %p) : (!v, !v) -> ()
  linalg.mul ins(%a, %s : !v, !v) outs(%p : !v)
  return
}

// CHECK-LABEL: @small_input_is_held
// CHECK:         call @peak
// CHECK:         linalg.broadcast
func.func @small_input_is_held(%s: memref<f32> {llvm.noalias}, %p: !v {llvm.noalias}) {
  %small = memref.alloc() : memref<f32>
  %a = memref.alloc() : !v
  linalg.exp ins(%s : memref<f32>) outs(%small : memref<f32>)
  linalg.negf ins(%s : memref<f32>) outs(%s : memref<f32>)
  linalg.broadcast ins(%small : memref<f32>) outs(%a : !v) dimensions = [0]
  call @peak(%p) : (!v) -> ()
  linalg.add ins(%a, %p : !v, !v) outs(%p : !v)
  return
}

// CHECK-LABEL: @large_input_is_made_again
// CHECK:         call @peak
// CHECK:         linalg.exp
func.func @large_input_is_made_again(%x: !v, %p: !v {llvm.noalias}) {
  %t = memref.alloc() : !v
  %a = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%t : !v)
  linalg.negf ins(%t : !v) outs(%a : !v)
  call @peak(%p) : (!v) -> ()
  linalg.add ins(%a, %p : !v, !v) outs(%p : !v)
  return
}

// CHECK-LABEL: @dropped_input_is_not_back_yet
// CHECK:         memref.dealloc
// CHECK:         memref.dealloc
// CHECK-NEXT:    call @peak
func.func @dropped_input_is_not_back_yet(%x: !v, %p: !v {llvm.noalias}) {
  %a = memref.alloc() : !v
  %b = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%a : !v)
  linalg.negf ins(%a : !v) outs(%b : !v)
  call @peak(%p) : (!v) -> ()
  linalg.mul ins(%b, %p : !v, !v) outs(%p : !v)
  linalg.add ins(%a, %p : !v, !v) outs(%p : !v)
  return
}

// CHECK-LABEL: @input_from_outside_the_loop
// CHECK:         call @peak
// CHECK:         linalg.tanh
func.func @input_from_outside_the_loop(%p: !v {llvm.noalias}) {
  %s = memref.alloc() : !v
  linalg.exp ins(%p : !v) outs(%s : !v)
  affine.for %i = 0 to 2 {
    %a = memref.alloc() : !v
    linalg.tanh ins(%s : !v) outs(%a : !v)
    func.call @peak(%p) : (!v) -> ()
    linalg.add ins(%a, %p : !v, !v) outs(%p : !v)
  }
  return
}

// CHECK-LABEL: @from_a_result
// CHECK-COUNT-2: call @peak
// CHECK:         linalg.tanh
func.func @from_a_result(%x: !v, %p: !v {llvm.noalias}) -> !v {
  %result = memref.alloc() : !v
  %a = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%result : !v)
  call @peak(%result) : (!v) -> ()
  linalg.tanh ins(%result : !v) outs(%a : !v)
  linalg.abs ins(%a : !v) outs(%p : !v)
  call @peak(%p) : (!v) -> ()
  linalg.add ins(%a, %p : !v, !v) outs(%p : !v)
  memref.dealloc %a : !v
  return %result : !v
}

// A view made inside the loop would have sizes that are no affine symbols.
// CHECK-LABEL: @size_as_an_affine_bound
// CHECK:         call @peak
// CHECK:         linalg.exp
// CHECK:         affine.for {{.*}} = 0 to %c101
func.func @size_as_an_affine_bound(%x: !v, %p: !v {llvm.noalias}) {
  %c1 = arith.constant 1 : index
  %a = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%a : !v)
  linalg.tanh ins(%a : !v) outs(%p : !v)
  call @peak(%p) : (!v) -> ()
  %row = memref.expand_shape %a [[0, 1]] output_shape [1, 101] : !v into memref<1x101xf32>
  affine.for %i = 0 to 1 {
    %n = memref.dim %row, %c1 : memref<1x101xf32>
    affine.for %j = 0 to %n {
      %element = affine.load %row[%i, %j] : memref<1x101xf32>
      affine.store %element, %p[%j] : !v
    }
  }
  return
}
