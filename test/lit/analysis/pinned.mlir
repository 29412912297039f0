// Why a buffer is left as it is. Each blocks only the buffers that it touches.
// RUN: memopt-opt %s --allow-unregistered-dialect --memopt-split-lifetimes=remarks=true \
// RUN:   --verify-diagnostics -o /dev/null

!v = memref<4xf32>
func.func private @external(!v)

func.func private @keeps(%a: !v, %slot: memref<!v>) {
  memref.store %a, %slot[] : memref<!v>
  return
}

func.func private @frees(%a: !v) {
  memref.dealloc %a : !v
  return
}

func.func private @makes() -> !v {
  %0 = memref.alloc() : !v
  return %0 : !v
}

func.func @escapes(%slot: memref<!v>) {
  // expected-remark @below {{it escapes through 'my.op'}}
  %0 = memref.alloc() : !v
  "my.op"(%0) : (!v) -> ()
  // expected-remark @below {{it escapes through 'memref.store'}}
  %1 = memref.alloc() : !v
  memref.store %1, %slot[] : memref<!v>
  // expected-remark @below {{it escapes through 'memref.extract_aligned_pointer_as_index'}}
  %2 = memref.alloc() : !v
  %address = memref.extract_aligned_pointer_as_index %2 : !v -> index
  // expected-remark @below {{it escapes through 'func.call'}}
  %3 = memref.alloc() : !v
  call @external(%3) : (!v) -> ()
  // expected-remark @below {{it escapes through 'func.call'}}
  %4 = memref.alloc() : !v
  call @keeps(%4, %slot) : (!v, memref<!v>) -> ()
  // expected-remark @below {{erased the unused}}
  %untouched = memref.alloc() : !v
  return
}

func.func @recursion(%a: !v) {
  // expected-remark @below {{it escapes through 'func.call'}}
  %0 = memref.alloc() : !v
  call @recursion(%0) : (!v) -> ()
  return
}

func.func @unknown_regions(%x: f32) {
  // expected-remark @below {{it escapes through 'my.later'}}
  %0 = memref.alloc() : !v
  "my.later"() ({
    // expected-remark @below {{it is inside 'my.later', whose meaning is unknown}}
    %1 = memref.alloc() : !v
    %2 = memref.cast %3 : memref<?xf32> to memref<?xf32>
    %3 = memref.cast %2 : memref<?xf32> to memref<?xf32>
    memref.copy %3, %0 : memref<?xf32> to !v
  }, {}, {^empty:}) : () -> ()
  return
}

func.func @unknown_branch(%a: !v, %which: i1) {
  // expected-remark @below {{a free of it may be a free of another buffer}}
  %0 = memref.alloc() : !v
  cf.cond_br %which, ^join(%0 : !v), ^other
^other:
  "my.branch"(%a)[^join] : (!v) -> ()
^join(%either: !v):
  memref.dealloc %either : !v
  return
}

func.func @task_that_is_not_awaited_here(%a: !v, %waits: i1) {
  // expected-remark @below {{it escapes through 'async.execute'}}
  %0 = memref.alloc() : !v
  %token = async.execute {
    memref.copy %0, %a : !v to !v
    async.yield
  }
  %error = async.runtime.is_error %token : !async.token
  scf.if %waits {
    async.await %token : !async.token
  }
  return
}

func.func @launch_that_goes_on(%n: index) {
  // expected-remark @below {{it escapes through 'gpu.launch'}}
  %0 = memref.alloc() : !v
  %token = gpu.launch async blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
                            threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    %x = memref.load %0[%tx] : !v
    gpu.terminator
  }
  return
}

func.func @threads_that_communicate(%x: f32) {
  // expected-remark @below {{other threads use it}}
  // expected-remark @below {{tightened the lifetime}}
  %0 = memref.alloc() : memref<f32>
  scf.forall (%i) in (4) {
    scf.execute_region no_inline {
      memref.store %x, %0[] : memref<f32>
      scf.yield
    } {memopt.atomic}
    %private = memref.alloc() : memref<f32>
    affine.store %x, %private[] : memref<f32>
    %y = affine.load %private[] : memref<f32>
    memref.dealloc %private : memref<f32>
  }
  return
}

func.func @unusual_allocations() {
  // expected-remark @below {{it has a layout of its own}}
  %0 = memref.alloc() : memref<4xf32, strided<[2]>>
  // expected-remark @below {{the size of 'i65' is not known}}
  %1 = memref.alloc() : memref<4xi65>
  // expected-remark @below {{it is freed by 'memref.realloc'}}
  %2 = memref.alloc() : !v
  // expected-remark @below {{it is made by 'memref.realloc'}}
  %3 = memref.realloc %2 : !v to memref<8xf32>
  // expected-remark @below {{it is made by 'func.call'}}
  %4 = call @makes() : () -> !v
  return
}

func.func @unusual_frees(%which: i1) {
  // expected-remark @below {{it is freed by 'func.call'}}
  %0 = memref.alloc() : !v
  call @frees(%0) : (!v) -> ()
  // expected-remark @below {{it is freed inside a nested region}}
  %1 = memref.alloc() : !v
  scf.if %which {
    memref.dealloc %1 : !v
  }
  // expected-remark @below {{it is freed more than once}}
  %2 = memref.alloc() : !v
  memref.dealloc %2 : !v
  memref.dealloc %2 : !v
  return
}

func.func @leaves_its_block(%a: !v, %which: i1) -> !v {
  // expected-remark @below {{it is returned on some paths only}}
  %0 = memref.alloc() : !v
  %either = arith.select %which, %0, %a : !v
  return %either : !v
}

func.func @carried_to_the_next_iteration(%a: !v) {
  %last = affine.for %i = 0 to 2 iter_args(%previous = %a) -> !v {
    // expected-remark @below {{it is carried out of its region}}
    %0 = memref.alloc() : !v
    affine.yield %0 : !v
  }
  return
}

func.func @several_blocks(%a: !v) {
  cf.br ^define
^earlier_in_the_text:
  memref.copy %0, %a : !v to !v
  cf.br ^end
^define:
  // expected-remark @below {{it is used in more than one block}}
  %0 = memref.alloc() : !v
  // expected-remark @below {{it is used in more than one block}}
  %1 = memref.alloc() : !v
  // expected-remark @below {{it is used in more than one block}}
  %2 = memref.alloc() : !v
  memref.copy %0, %1 : !v to !v
  cf.br ^earlier_in_the_text
^end:
  memref.copy %1, %a : !v to !v
  memref.dealloc %2 : !v
  return
}

func.func @elements_are_not_known(%a: !v, %which: i1, %step: index) {
  // expected-remark @below {{it gets another name through 'arith.select'}}
  %0 = memref.alloc() : !v
  %either = arith.select %which, %0, %a : !v
  memref.dealloc %0 : !v
  // expected-remark @below {{it gets another name through 'affine.for'}}
  %1 = memref.alloc() : !v
  %last = affine.for %i = 0 to 2 iter_args(%carried = %1) -> !v { affine.yield %a : !v }
  memref.dealloc %1 : !v
  // expected-remark @below {{it is used through a view whose elements are not known}}
  %2 = memref.alloc() : !v
  %maybe_backward = memref.subview %2[1] [2] [%step] : !v to memref<2xf32, strided<[?], offset: 1>>
  %x = affine.load %maybe_backward[1] : memref<2xf32, strided<[?], offset: 1>>
  memref.dealloc %2 : !v
  return
}
