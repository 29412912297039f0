// RUN: memopt-opt %s --memopt-plan=remarks=true --verify-diagnostics -o /dev/null

!v = memref<16xf32>
!d = memref<?xf32>

func.func @packed(%x: f32) {
  %0 = memref.alloc() : !v
  %1 = memref.alloc() : memref<4xf32>
  // expected-remark @below {{memopt-plan: packed 2 buffers into an arena of 64 B (lower bound 64 B)}}
  linalg.fill ins(%x : f32) outs(%0 : !v)
  linalg.fill ins(%x : f32) outs(%1 : memref<4xf32>)
  return
}

func.func @lent(%x: f32) -> !v {
  %0 = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%0 : !v)
  // expected-remark @below {{kept memref<16xf32> (64 B): it is returned}}
  // expected-remark @below {{lent memref<16xf32> (64 B) to 1 buffers until it is written}}
  %result = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%result : !v)
  return %result : !v
}

func.func private @needs_much(%x: f32) {
  // expected-remark @below {{an arena would save no allocation}}
  %0 = memref.alloc() : memref<64xf32>
  linalg.fill ins(%x : f32) outs(%0 : memref<64xf32>)
  return
}

func.func @arena_would_be_held_across_a_call(%x: f32) {
  // expected-remark @below {{would peak higher}}
  %0 = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%0 : !v)
  memref.dealloc %0 : !v
  call @needs_much(%x) : (f32) -> ()
  // expected-remark @below {{would peak higher}}
  %1 = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%1 : !v)
  memref.dealloc %1 : !v
  return
}

func.func @arena_would_be_the_peak_at_small_sizes(%x: f32, %n: memref<index>) {
  // expected-remark @below {{would peak higher}}
  %0 = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%0 : !v)
  memref.dealloc %0 : !v
  %size = memref.load %n[] : memref<index>
  // expected-remark @below {{would peak higher}}
  %long = memref.alloc(%size) : !d
  linalg.fill ins(%x : f32) outs(%long : !d)
  memref.dealloc %long : !d
  // expected-remark @below {{would peak higher}}
  %1 = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%1 : !v)
  memref.dealloc %1 : !v
  return
}

func.func @size_is_negative_at_most_sizes(%x: f32, %n: index) {
  %size = affine.apply affine_map<()[n] -> (20 - n)>()[%n]
  // expected-remark @below {{would peak higher}}
  %0 = memref.alloc(%size) : !d
  // expected-remark @below {{would peak higher}}
  %1 = memref.alloc(%size) : !d
  linalg.fill ins(%x : f32) outs(%0 : !d)
  linalg.fill ins(%x : f32) outs(%1 : !d)
  return
}

func.func @parallel_region_of_several_blocks(%x: f32, %n: index) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    cf.br ^second
  ^second:
    // expected-remark @below {{it is private to a parallel region of several blocks}}
    %0 = memref.alloc() : !v
    linalg.fill ins(%x : f32) outs(%0 : !v)
    gpu.terminator
  }
  return
}

func.func private @external(!v)

func.func @escapes() {
  // expected-remark @below {{it escapes through 'func.call'}}
  %0 = memref.alloc() : !v
  call @external(%0) : (!v) -> ()
  return
}

func.func @only_a_static_result_of_its_space_and_thread_is_lent(%x: f32, %n: index) -> (!d, memref<64xf32, 1>, !v) {
  %0 = memref.alloc() : memref<32xf32>
  %1 = memref.alloc() : !v
  // expected-remark @below {{packed 2 buffers into an arena of 128 B}}
  linalg.fill ins(%x : f32) outs(%0 : memref<32xf32>)
  linalg.fill ins(%x : f32) outs(%1 : !v)
  scf.forall (%i) in (2) {
    %2 = memref.alloc() : !v
    %3 = memref.alloc() : !v
    // expected-remark @below {{packed 2 buffers into an arena of 64 B}}
    linalg.fill ins(%x : f32) outs(%2 : !v)
    linalg.fill ins(%x : f32) outs(%3 : !v)
  }
  // expected-remark @below {{it is returned}}
  %dynamic = memref.alloc(%n) : !d
  // expected-remark @below {{it is returned}}
  %elsewhere = memref.alloc() : memref<64xf32, 1>
  // expected-remark @below {{it is returned}}
  %small = memref.alloc() : !v
  return %dynamic, %elsewhere, %small : !d, memref<64xf32, 1>, !v
}

func.func @sizes_in_a_fixed_ratio(%x: f32, %n: index) {
  %0 = memref.alloc(%n) : memref<?x4xf32>
  %1 = memref.alloc(%n) : memref<?x8xf32>
  // expected-remark @below {{packed 2 buffers into an arena with run-time offsets}}
  linalg.fill ins(%x : f32) outs(%0 : memref<?x4xf32>)
  linalg.fill ins(%x : f32) outs(%1 : memref<?x8xf32>)
  return
}

func.func @only_a_result_is_lent(%x: f32) {
  %0 = memref.alloc() : !v
  %1 = memref.alloc() : !v
  // expected-remark @below {{packed 3 buffers into an arena of 128 B}}
  linalg.exp ins(%0 : !v) outs(%1 : !v)
  %2 = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%2 : !v)
  return
}
