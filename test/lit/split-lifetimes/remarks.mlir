// RUN: memopt-opt %s --memopt-split-lifetimes=remarks=true --verify-diagnostics -o /dev/null

!v = memref<4xf32>

func.func @split(%a: !v) -> !v {
  // expected-remark @below {{memopt-split-lifetimes: tightened the lifetime of memref<4xf32> (16 B)}}
  %0 = memref.alloc() : !v
  // expected-remark @below {{erased the unused memref<4xf32> (16 B)}}
  %unused = memref.alloc() : !v
  // expected-remark @below {{erased a write to memref<4xf32> (16 B) that nothing reads}}
  linalg.abs ins(%a : !v) outs(%0 : !v)
  linalg.exp ins(%a : !v) outs(%0 : !v)
  linalg.exp ins(%0 : !v) outs(%a : !v)
  // expected-remark @below {{started a new memref<4xf32> (16 B) at a full overwrite}}
  linalg.exp ins(%a : !v) outs(%0 : !v)
  return %0 : !v
}

func.func @constant(%x: f32, %a: !v) -> !v {
  // expected-remark @below {{tightened the lifetime}}
  %0 = memref.alloc() : !v
  // expected-remark @below {{erased a write}}
  linalg.fill ins(%x : f32) outs(%0 : !v)
  // expected-remark @below {{filled a copy of the constant memref<4xf32> (16 B) directly}}
  memref.copy %0, %a : !v to !v
  linalg.exp ins(%a : !v) outs(%a : !v)
  // expected-remark @below {{refilled memref<4xf32> (16 B) here rather than hold it}}
  return %0 : !v
}

func.func @no_refill_next_to_the_fill(%x: f32, %a: !v) {
  %0 = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%0 : !v)
  linalg.exp ins(%0 : !v) outs(%a : !v)
  memref.dealloc %0 : !v
  return
}
