// Each `%a` is idle at the peak, and must not be recomputed.

// RUN: memopt-opt %s -o %t.before
// RUN: memopt-opt %s --memopt-rematerialize=max-work=1000 -o %t.after
// RUN: diff %t.before %t.after
// RUN: memopt-check %s --memopt-rematerialize=max-work=1000

!v = memref<101xf32>

// The peak of each function is the temporary of this call.
func.func private @peak(%p: !v) {
  %large = memref.alloc() : memref<101x8xf32>
  linalg.broadcast ins(%p : !v) outs(%large : memref<101x8xf32>) dimensions = [1]
  linalg.reduce { arith.addf } ins(%large : memref<101x8xf32>) outs(%p : !v) dimensions = [1]
  memref.dealloc %large : memref<101x8xf32>
  return
}

func.func private @copy_of(%x: !v) -> !v {
  %copy = memref.alloc() : !v
  linalg.copy ins(%x : !v) outs(%copy : !v)
  return %copy : !v
}

func.func @input_changes(%p: !v {llvm.noalias}) {
  %a = memref.alloc() : !v
  linalg.exp ins(%p : !v) outs(%a : !v)
  call @peak(%p) : (!v) -> ()
  linalg.add ins(%a, %p : !v, !v) outs(%p : !v)
  return
}

func.func @input_may_overlap_what_changes(%x: !v, %p: !v) {
  %a = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%a : !v)
  call @peak(%p) : (!v) -> ()
  linalg.add ins(%a, %p : !v, !v) outs(%p : !v)
  return
}

func.func @input_is_freed(%x: !v, %p: !v {llvm.noalias}) {
  %t = call @copy_of(%x) : (!v) -> !v
  %a = memref.alloc() : !v
  linalg.exp ins(%t : !v) outs(%a : !v)
  memref.dealloc %t : !v
  call @peak(%p) : (!v) -> ()
  linalg.add ins(%a, %p : !v, !v) outs(%p : !v)
  return
}

func.func @holding_the_input_costs_as_much(%x: !v, %p: !v {llvm.noalias}) {
  %t = memref.alloc() : !v
  linalg.exp ins(%p : !v) outs(%t : !v)
  %a = memref.alloc() : !v
  linalg.negf ins(%t : !v) outs(%a : !v)
  call @peak(%p) : (!v) -> ()
  linalg.add ins(%a, %p : !v, !v) outs(%p : !v)
  return
}

func.func @one_element_is_stored(%x: !v, %i: index, %s: f32, %p: !v {llvm.noalias}) {
  %a = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%a : !v)
  memref.store %s, %a[%i] : !v
  call @peak(%p) : (!v) -> ()
  linalg.add ins(%a, %p : !v, !v) outs(%p : !v)
  return
}

func.func @body_loads_what_changes(%ids: memref<101xindex>, %p: !v {llvm.noalias}) {
  %a = memref.alloc() : !v
  linalg.map ins(%ids : memref<101xindex>) outs(%a : !v) (%id: index, %old: f32) {
    %entry = memref.load %p[%id] : !v
    linalg.yield %entry : f32
  }
  call @peak(%p) : (!v) -> ()
  linalg.add ins(%a, %p : !v, !v) outs(%p : !v)
  return
}

func.func @second_output_is_an_argument(%x: !v, %sum: !v {llvm.noalias}, %p: !v {llvm.noalias}) {
  %a = memref.alloc() : !v
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
                  iterator_types = ["parallel"]}
      ins(%x : !v) outs(%a, %sum : !v, !v) {
  ^bb0(%in: f32, %unused: f32, %old: f32):
    %new = arith.addf %in, %old : f32
    linalg.yield %in, %new : f32, f32
  }
  call @peak(%p) : (!v) -> ()
  linalg.add ins(%a, %p : !v, !v) outs(%p : !v)
  return
}

func.func @it_has_another_name(%x: !v, %flag: i1, %p: !v {llvm.noalias}) {
  %a = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%a : !v)
  %either = arith.select %flag, %a, %x : !v
  call @peak(%p) : (!v) -> ()
  linalg.add ins(%either, %p : !v, !v) outs(%p : !v)
  return
}

func.func @input_is_written_under_another_name(%x: !v, %p: !v {llvm.noalias}) {
  %t = memref.alloc() : !v
  %slot = memref.alloca() : memref<!v>
  memref.store %t, %slot[] : memref<!v>
  %again = memref.load %slot[] : memref<!v>
  linalg.exp ins(%p : !v) outs(%again : !v)
  %a = memref.alloc() : !v
  linalg.negf ins(%t : !v) outs(%a : !v)
  memref.dealloc %t : !v
  call @peak(%p) : (!v) -> ()
  linalg.add ins(%a, %p : !v, !v) outs(%p : !v)
  return
}

func.func @used_at_the_peak(%x: !v, %p: !v {llvm.noalias}) {
  %a = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%a : !v)
  call @peak(%a) : (!v) -> ()
  linalg.add ins(%a, %p : !v, !v) outs(%p : !v)
  return
}

func.func @a_second_peak_remains(%x: !v, %p: !v {llvm.noalias}) {
  %a = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%a : !v)
  call @peak(%p) : (!v) -> ()
  call @peak(%a) : (!v) -> ()
  linalg.add ins(%a, %p : !v, !v) outs(%p : !v)
  return
}

func.func @recomputing_needs_more_than_it_saves(%x: !v, %p: !v {llvm.noalias}) {
  %wide = memref.alloc() : memref<101x7xf32>
  %a = memref.alloc() : !v
  linalg.broadcast ins(%x : !v) outs(%wide : memref<101x7xf32>) dimensions = [1]
  linalg.copy ins(%x : !v) outs(%a : !v)
  linalg.reduce { arith.addf } ins(%wide : memref<101x7xf32>) outs(%a : !v) dimensions = [1]
  call @peak(%p) : (!v) -> ()
  %result = memref.alloc() : memref<101x4xf32>
  linalg.broadcast ins(%a : !v) outs(%result : memref<101x4xf32>) dimensions = [1]
  linalg.reduce { arith.addf } ins(%result : memref<101x4xf32>) outs(%p : !v) dimensions = [1]
  return
}

func.func private @peak_that_reads(%s: !v, %p: !v) {
  linalg.add ins(%s, %p : !v, !v) outs(%p : !v)
  call @peak(%p) : (!v) -> ()
  return
}

// `%s` is at hand for the sum, but `%t` needs what it held before.
func.func @input_is_needed_both_old_and_new(%x: !v, %p: !v {llvm.noalias}) {
  %s = memref.alloc() : !v
  %t = memref.alloc() : !v
  %a = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%s : !v)
  linalg.negf ins(%s : !v) outs(%t : !v)
  linalg.abs ins(%x : !v) outs(%s : !v)
  linalg.add ins(%s, %t : !v, !v) outs(%a : !v)
  call @peak_that_reads(%s, %p) : (!v, !v) -> ()
  linalg.mul ins(%a, %s : !v, !v) outs(%p : !v)
  return
}

func.func @input_from_outside_the_loop_changes(%x: !v) {
  %p = memref.alloc() : !v
  linalg.copy ins(%x : !v) outs(%p : !v)
  affine.for %i = 0 to 2 {
    %a = memref.alloc() : !v
    linalg.tanh ins(%p : !v) outs(%a : !v)
    func.call @peak(%p) : (!v) -> ()
    linalg.add ins(%a, %p : !v, !v) outs(%x : !v)
  }
  return
}

func.func @nothing_has_written_it(%p: !v {llvm.noalias}) -> (!v, index) {
  %c0 = arith.constant 0 : index
  %a = memref.alloc() : !v
  %size = memref.dim %a, %c0 : !v
  call @peak(%p) : (!v) -> ()
  linalg.copy ins(%p : !v) outs(%a : !v)
  return %a, %size : !v, index
}
