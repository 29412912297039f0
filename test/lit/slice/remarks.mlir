// RUN: memopt-opt %s --memopt-slice='min-slice-bytes=1 remarks' --verify-diagnostics -o /dev/null
// RUN: memopt-check %s --memopt-slice=min-slice-bytes=1

!v = memref<101xf32>

func.func @sliced(%x: !v) -> (!v, f32) {
  %c3 = arith.constant 3 : index
  %in = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%in : !v)
  %element = memref.load %in[%c3] : !v
  // expected-remark @below {{memopt-slice: sliced 2 ops, which shrinks memref<101xf32> (404 B)}}
  // expected-remark @below {{kept memref<16xf32> (64 B): its slices would be too short}}
  %t = memref.alloc() : !v
  // expected-remark @below {{wrote memref<101xf32> (404 B) over a dying input, slice by slice}}
  %out = memref.alloc() : !v
  linalg.tanh ins(%in : !v) outs(%t : !v)
  linalg.exp ins(%t : !v) outs(%out : !v)
  return %out, %element : !v, f32
}

func.func @arguments_may_overlap(%x: !v, %out: !v) {
  // expected-remark @below {{an output may overlap an input; mark it llvm.noalias if it cannot}}
  %t = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%t : !v)
  linalg.tanh ins(%t : !v) outs(%out : !v)
  return
}

func.func @op_in_the_way(%x: !v, %s: f32) {
  %c3 = arith.constant 3 : index
  // expected-remark @below {{'memref.store' must run in the middle of its uses}}
  %t = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%t : !v)
  memref.store %s, %x[%c3] : !v
  linalg.add ins(%t, %x : !v, !v) outs(%x : !v)
  return
}

func.func @short(%x: memref<9xf32>) {
  // expected-remark @below {{its slices would be too short to run well}}
  %t = memref.alloc() : memref<9xf32>
  linalg.exp ins(%x : memref<9xf32>) outs(%t : memref<9xf32>)
  linalg.tanh ins(%t : memref<9xf32>) outs(%x : memref<9xf32>)
  return
}
