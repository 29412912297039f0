// RUN: memopt-opt %s --memopt-elide-copies=remarks=true --verify-diagnostics -o /dev/null

!v = memref<4xf32>
func.func private @external(!v)

func.func @read_at_source(%a: !v) -> f32 {
  %0 = memref.alloc() : !v
  // expected-remark @below {{memopt-elide-copies: read memref<4xf32> (16 B) at its source}}
  memref.copy %a, %0 : !v to !v
  %x = affine.load %0[0] : !v
  return %x : f32
}

func.func @produced_at_target(%x: f32, %out: !v) {
  %0 = memref.alloc() : !v
  linalg.fill ins(%x : f32) outs(%0 : !v)
  // expected-remark @below {{produced memref<4xf32> (16 B) where it was to be moved}}
  memref.copy %0, %out : !v to !v
  return
}

func.func @escapes(%a: !v) {
  // expected-remark @below {{kept memref<4xf32> (16 B): it escapes through 'func.call'}}
  %0 = memref.alloc() : !v
  call @external(%0) : (!v) -> ()
  memref.copy %0, %a : !v to !v
  return
}

func.func @nothing_to_redirect(%a: !v, %b: !v) {
  // expected-remark @below {{nothing reads it}}
  %0 = memref.alloc() : !v
  memref.copy %a, %0 : !v to !v
  // expected-remark @below {{its elements are not moved one to one}}
  %never_written = memref.alloc() : !v
  memref.copy %never_written, %b : !v to !v
  return
}

func.func @onto_itself() -> !v {
  // expected-remark @below {{the move stays within one buffer}}
  // expected-remark @below {{the move stays within one buffer}}
  %0 = memref.alloc() : !v
  memref.copy %0, %0 : !v to !v
  return %0 : !v
}

func.func @other_memory_space(%a: memref<4xf32, 1>) -> f32 {
  // expected-remark @below {{the move goes to another memory space}}
  %0 = memref.alloc() : !v
  memref.copy %a, %0 : memref<4xf32, 1> to !v
  %x = affine.load %0[0] : !v
  return %x : f32
}

func.func @unknown_ends(%a: !v, %b: !v, %which: i1, %bytes: memref<16xi8>) {
  %c0 = arith.constant 0 : index
  %either = arith.select %which, %a, %b : !v
  %retyped = memref.view %bytes[%c0][] : memref<16xi8> to !v
  // expected-remark @below {{it is not known which elements are moved}}
  // expected-remark @below {{it is not known which elements are moved}}
  // expected-remark @below {{it is not known which elements are moved}}
  // expected-remark @below {{it is not known which elements are moved}}
  %0 = memref.alloc() : !v
  memref.copy %either, %0 : !v to !v
  memref.copy %0, %either : !v to !v
  memref.copy %retyped, %0 : !v to !v
  memref.copy %0, %retyped : !v to !v
  return
}

func.func @source_would_be_held_across_the_peak(%x: f32) -> f32 {
  // expected-remark @below {{its elements are not moved one to one}}
  %0 = memref.alloc() : memref<8xf32>
  linalg.fill ins(%x : f32) outs(%0 : memref<8xf32>)
  %half = memref.subview %0[0] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1]>>
  // expected-remark @below {{the other buffer is larger and would have to live longer}}
  %1 = memref.alloc() : !v
  memref.copy %half, %1 : memref<4xf32, strided<[1]>> to !v
  %large = memref.alloc() : memref<64xf32>
  linalg.fill ins(%x : f32) outs(%large : memref<64xf32>)
  %y = affine.load %1[0] : !v
  return %y : f32
}

func.func @replaced_by_an_op_that_is_not_element_wise(%a: !v) -> !v {
  // expected-remark @below {{it is changed after the move}}
  %0 = memref.alloc() : !v
  memref.copy %a, %0 : !v to !v
  linalg.softmax dimension(0) ins(%0 : !v) outs(%0 : !v)
  return %0 : !v
}
