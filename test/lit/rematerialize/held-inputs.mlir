// Where it costs too much to evaluate a whole chain in the readers, its small buffers are held.

// RUN: memopt-opt %s --memopt-rematerialize=max-work=200 | FileCheck %s
// RUN: memopt-check %s --memopt-rematerialize=max-work=200

!line = memref<19xf32>
!mask = memref<17x19xf32>
!heads = memref<3x17x19xf32>

// The op that made the mask goes, but the one that fed it must stay.
// CHECK-LABEL: @costly_line
// CHECK:         %[[LINE:.*]] = memref.alloc() : memref<19xf32>
// CHECK-NOT:     memref.alloc
// CHECK:           math.sin
// CHECK:         linalg.generic {{.*}} ins(%[[LINE]]
// CHECK:           arith.negf
// CHECK-NEXT:      arith.subf
func.func @costly_line(%y: !heads {llvm.noalias}) {
  %line = memref.alloc() : !line
  %m = memref.alloc() : !mask
  linalg.generic {indexing_maps = [affine_map<(j) -> (j)>], iterator_types = ["parallel"]} outs(%line : !line) {
  ^bb0(%old: f32):
    %j = linalg.index 0 : index
    %n = arith.index_cast %j : index to i32
    %f = arith.sitofp %n : i32 to f32
    %s = math.sin %f : f32
    linalg.yield %s : f32
  }
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%line : !line) outs(%m : !mask) {
  ^bb0(%v: f32, %old: f32):
    %negated = arith.negf %v : f32
    linalg.yield %negated : f32
  }
  linalg.generic {indexing_maps = [affine_map<(h, i, j) -> (i, j)>, affine_map<(h, i, j) -> (h, i, j)>],
                  iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%m : !mask) outs(%y : !heads) {
  ^bb0(%v: f32, %old: f32):
    %new = arith.subf %v, %old : f32
    linalg.yield %new : f32
  }
  return
}
