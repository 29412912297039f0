// An op that already works in place moves to an older input that dies there, if it safely can.
// RUN: memopt-opt %s --memopt-inplace | FileCheck %s
// RUN: memopt-check %s --memopt-inplace

!v = memref<4xf32>
!m = memref<2x2xf32>

// CHECK-LABEL: @moves
// CHECK: %[[OLD:.*]] = memref.alloc
// CHECK: linalg.add {{.*}} outs(%[[OLD]] :
func.func @moves(%a: !v, %x: f32) -> !v {
  %old = memref.alloc() : !v
  memref.copy %a, %old : !v to !v
  %young = memref.alloc() : !v
  linalg.exp ins(%old : !v) outs(%young : !v)
  linalg.add ins(%young, %old : !v, !v) outs(%young : !v)
  affine.store %x, %young[0] : !v
  return %young : !v
}

// CHECK-LABEL: @on_one_path
// CHECK-COUNT-2: memref.alloc
// CHECK-NOT: memref.alloc
func.func @on_one_path(%a: !v, %which: i1) -> !v {
  %old = memref.alloc() : !v
  memref.copy %a, %old : !v to !v
  %young = memref.alloc() : !v
  linalg.exp ins(%old : !v) outs(%young : !v)
  scf.if %which {
    linalg.add ins(%young, %old : !v, !v) outs(%young : !v)
  }
  return %young : !v
}

// CHECK-LABEL: @has_another_name
// CHECK: linalg.exp {{.*}} outs(%[[YOUNG:.*]] :
// CHECK: linalg.add {{.*}} outs(%[[YOUNG]] :
func.func @has_another_name(%a: !v, %which: i1) -> f32 {
  %old = memref.alloc() : !v
  memref.copy %a, %old : !v to !v
  %young = memref.alloc() : !v
  linalg.exp ins(%old : !v) outs(%young : !v)
  %either = arith.select %which, %young, %a : !v
  linalg.add ins(%young, %old : !v, !v) outs(%young : !v)
  %x = affine.load %either[0] : !v
  return %x : f32
}

// CHECK-LABEL: @accumulates
// CHECK: linalg.exp {{.*}} outs(%[[YOUNG:.*]] :
// CHECK-NEXT: linalg.map {{.*}} outs(%[[YOUNG]] :
func.func @accumulates(%a: !v) -> !v {
  %old = memref.alloc() : !v
  memref.copy %a, %old : !v to !v
  %young = memref.alloc() : !v
  linalg.exp ins(%old : !v) outs(%young : !v)
  linalg.map ins(%young, %old : !v, !v) outs(%young : !v) (%x: f32, %y: f32, %sum: f32) {
    %z = math.fma %x, %y, %sum : f32
    linalg.yield %z : f32
  }
  return %young : !v
}

// CHECK-LABEL: @gathers_from_its_result
// CHECK: linalg.exp {{.*}} outs(%[[YOUNG:.*]] :
// CHECK-NEXT: linalg.map {{.*}} outs(%[[YOUNG]] :
func.func @gathers_from_its_result(%a: !v) -> !v {
  %c3 = arith.constant 3 : index
  %old = memref.alloc() : !v
  memref.copy %a, %old : !v to !v
  %young = memref.alloc() : !v
  linalg.exp ins(%old : !v) outs(%young : !v)
  linalg.map ins(%young, %old : !v, !v) outs(%young : !v) (%x: f32, %y: f32, %_: f32) {
    %last = memref.load %young[%c3] : !v
    %z = math.fma %x, %y, %last : f32
    linalg.yield %z : f32
  }
  return %young : !v
}

// CHECK-LABEL: @reads_its_result_out_of_step
// CHECK: linalg.exp {{.*}} outs(%[[YOUNG:.*]] :
// CHECK: linalg.add {{.*}} outs(%[[YOUNG]] :
func.func @reads_its_result_out_of_step(%a: !m) -> !m {
  %old = memref.alloc() : !m
  memref.copy %a, %old : !m to !m
  %young = memref.alloc() : !m
  linalg.exp ins(%old : !m) outs(%young : !m)
  %t = memref.transpose %young (i, j) -> (j, i) : !m to memref<2x2xf32, strided<[1, 2]>>
  linalg.add ins(%t, %old : memref<2x2xf32, strided<[1, 2]>>, !m) outs(%young : !m)
  return %young : !m
}

// CHECK-LABEL: @is_two_outputs
// CHECK: linalg.exp {{.*}} outs(%[[YOUNG:.*]] :
// CHECK-NEXT: linalg.generic {{.*}} outs(%[[YOUNG]], %[[YOUNG]] :
#id = affine_map<(i) -> (i)>
func.func @is_two_outputs(%a: !v) -> !v {
  %old = memref.alloc() : !v
  memref.copy %a, %old : !v to !v
  %young = memref.alloc() : !v
  linalg.exp ins(%old : !v) outs(%young : !v)
  linalg.generic {indexing_maps = [#id, #id, #id, #id], iterator_types = ["parallel"]}
      ins(%young, %old : !v, !v) outs(%young, %young : !v, !v) {
  ^bb0(%x: f32, %y: f32, %sum: f32, %_: f32):
    %z = math.fma %x, %y, %sum : f32
    linalg.yield %z, %z : f32, f32
  }
  return %young : !v
}

// CHECK-LABEL: @operands_without_one_root
// CHECK-COUNT-2: linalg.add
func.func @operands_without_one_root(%a: !v, %b: !v, %which: i1) -> !v {
  %either = arith.select %which, %a, %b : !v
  %young = memref.alloc() : !v
  memref.copy %a, %young : !v to !v
  linalg.add ins(%either, %young : !v, !v) outs(%either : !v)
  linalg.add ins(%either, %young : !v, !v) outs(%young : !v)
  return %young : !v
}
