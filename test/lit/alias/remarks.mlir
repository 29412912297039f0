// RUN: memopt-opt %s --memopt-alias=remarks=true --verify-diagnostics -o /dev/null

!v = memref<4xf32>
func.func private @external(!v)

func.func @shared(%x: f32) -> !v {
  %unused = memref.alloc() : !v
  %0 = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%0 : !v)
  // expected-remark @below {{memopt-alias: shared memref<2xf32> (8 B) with an earlier memref<4xf32> (16 B)}}
  %1 = memref.alloc() : memref<2xf32>
  linalg.fill ins(%x : f32) outs(%1 : memref<2xf32>)
  // expected-remark @below {{kept memref<4xf32> (16 B): it escapes through 'func.call'}}
  %2 = memref.alloc() : !v
  call @external(%2) : (!v) -> ()
  // expected-remark @below {{it is returned}}
  %3 = memref.alloc() : !v
  return %3 : !v
}

func.func @two_memory_spaces(%x: f32) {
  // expected-remark @below {{no other buffer can share with it}}
  %0 = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%0 : !v)
  // expected-remark @below {{no other buffer can share with it}}
  %1 = memref.alloc() : memref<4xf32, 1>
  linalg.fill ins(%x : f32) outs(%1 : memref<4xf32, 1>)
  return
}

func.func @storage_would_be_held_across_the_peak(%x: f32, %y: f64) {
  // expected-remark @below {{no other buffer can share with it at no cost in peak}}
  %0 = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%0 : !v)
  memref.dealloc %0 : !v
  // expected-remark @below {{no other buffer can share with it}}
  %large = memref.alloc() : memref<64xf64>
  linalg.fill ins(%y : f64) outs(%large : memref<64xf64>)
  memref.dealloc %large : memref<64xf64>
  // expected-remark @below {{no other buffer can share with it at no cost in peak}}
  %1 = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%1 : !v)
  memref.dealloc %1 : !v
  return
}
