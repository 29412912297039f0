// RUN: memopt-opt %s --memopt-inplace=remarks=true --verify-diagnostics -o /dev/null

!v = memref<4xf32>
#id = affine_map<(i) -> (i)>
func.func private @external(!v)

func.func @done(%a: !v) -> !v {
  // expected-remark @below {{kept memref<4xf32> (16 B): its input is an argument that is not marked 'memopt.donate'}}
  %0 = memref.alloc() : !v
  %1 = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  // expected-remark @below {{memopt-inplace: wrote memref<4xf32> (16 B) over a dying input}}
  linalg.exp ins(%0 : !v) outs(%1 : !v)
  return %1 : !v
}

func.func @escapes(%a: !v {memopt.donate}) -> !v {
  // expected-remark @below {{it escapes through 'func.call'}}
  %0 = memref.alloc() : !v
  // expected-remark @below {{its input cannot be reused: it escapes through 'func.call'}}
  %1 = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  call @external(%0) : (!v) -> ()
  linalg.exp ins(%0 : !v) outs(%1 : !v)
  return %1 : !v
}

func.func @freed_on_one_path(%a: !v {memopt.donate}, %frees: i1) -> !v {
  // expected-remark @below {{it is freed inside a nested region}}
  %0 = memref.alloc() : !v
  // expected-remark @below {{its input cannot be reused: it is freed inside a nested region}}
  %1 = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  linalg.exp ins(%0 : !v) outs(%1 : !v)
  scf.if %frees {
    memref.dealloc %0 : !v
  }
  return %1 : !v
}

func.func @used_by_a_task(%a: !v {memopt.donate}, %out: !v) -> !v {
  // expected-remark @below {{other threads use it}}
  %0 = memref.alloc() : !v
  // expected-remark @below {{its input cannot be reused: other threads use it}}
  %1 = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%0 : !v)
  %token = async.execute {
    memref.copy %0, %out : !v to !v
    async.yield
  }
  async.await %token : !async.token
  linalg.exp ins(%0 : !v) outs(%1 : !v)
  return %1 : !v
}

func.func @other_element_type(%a: memref<4xi32> {memopt.donate}) -> !v {
  // expected-remark @below {{its op has no input of its element type and size}}
  %0 = memref.alloc() : !v
  linalg.copy ins(%a : memref<4xi32>) outs(%0 : !v)
  return %0 : !v
}

func.func @other_memory_space(%a: memref<4xf32, 1> {memopt.donate}) -> !v {
  // expected-remark @below {{its op has no input of its element type and size}}
  %0 = memref.alloc() : !v
  linalg.exp ins(%a : memref<4xf32, 1>) outs(%0 : !v)
  return %0 : !v
}

func.func @stored_by_element(%x: f32) -> memref<f32> {
  // expected-remark @below {{it does not start as the result of a linalg op in its own block}}
  %0 = memref.alloc() : memref<f32>
  memref.store %x, %0[] : memref<f32>
  return %0 : memref<f32>
}

func.func @result_is_read(%a: !v {memopt.donate}) -> !v {
  // expected-remark @below {{its first op does not set each element once}}
  %0 = memref.alloc() : !v
  linalg.map ins(%a : !v) outs(%0 : !v) (%x: f32, %old: f32) {
    %y = arith.addf %x, %old : f32
    linalg.yield %y : f32
  }
  return %0 : !v
}

func.func @body_stores_to_the_result(%a: !v {memopt.donate}, %i: index) -> !v {
  // expected-remark @below {{its first op does not set each element once}}
  %0 = memref.alloc() : !v
  linalg.map ins(%a : !v) outs(%0 : !v) (%x: f32, %_: f32) {
    memref.store %x, %0[%i] : !v
    linalg.yield %x : f32
  }
  return %0 : !v
}

func.func @result_is_two_outputs(%a: !v {memopt.donate}) -> !v {
  // expected-remark @below {{its first op uses it twice}}
  %0 = memref.alloc() : !v
  linalg.generic {indexing_maps = [#id, #id, affine_map<(i) -> (0)>], iterator_types = ["parallel"]}
      ins(%a : !v) outs(%0, %0 : !v, !v) {
  ^bb0(%x: f32, %_1: f32, %_2: f32):
    linalg.yield %x, %x : f32, f32
  }
  return %0 : !v
}
