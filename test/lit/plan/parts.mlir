// Where one arena for everything would peak too high, the buffers are split in time.

// RUN: memopt-opt %s --memopt-plan | FileCheck %s
// RUN: memopt-check %s --memopt-plan | FileCheck %s --check-prefix=RUNS

!row = memref<64xf32>
!rows = memref<8x64xf32>
!slice = memref<64xf32, strided<[1], offset: ?>>

// An arena that held %first and %second would still be there when the result is made.
// CHECK-LABEL: @temporaries_leave_their_loops
// CHECK:       affine.for
// CHECK-NOT:   memref.alloc
// CHECK:       }
// CHECK:       affine.for
// CHECK-NOT:   memref.alloc
// CHECK:       return
// RUNS-LABEL:  @temporaries_leave_their_loops: same bits
// RUNS-NEXT:   peak: 4352 -> 4352
// RUNS-NEXT:   mallocs: 19 -> {{[2-5]$}}
func.func @temporaries_leave_their_loops(%x: !rows) -> memref<2x64xf32> {
  %first = memref.alloc() : !rows
  %second = memref.alloc() : !rows
  linalg.exp ins(%x : !rows) outs(%first : !rows)
  affine.for %i = 0 to 8 {
    %from = memref.subview %first[%i, 0] [1, 64] [1, 1] : !rows to !slice
    %to = memref.subview %second[%i, 0] [1, 64] [1, 1] : !rows to !slice
    %t = memref.alloc() : !row
    linalg.negf ins(%from : !slice) outs(%t : !row)
    linalg.tanh ins(%t : !row) outs(%to : !slice)
    memref.dealloc %t : !row
  }
  memref.dealloc %first : !rows
  %result = memref.alloc() : memref<2x64xf32>
  affine.for %i = 0 to 8 {
    %j = affine.apply affine_map<(i) -> (i mod 2)>(%i)
    %from = memref.subview %second[%i, 0] [1, 64] [1, 1] : !rows to !slice
    %to = memref.subview %result[%j, 0] [1, 64] [1, 1] : memref<2x64xf32> to !slice
    %t = memref.alloc() : !row
    linalg.negf ins(%from : !slice) outs(%t : !row)
    linalg.tanh ins(%t : !row) outs(%to : !slice)
    memref.dealloc %t : !row
  }
  memref.dealloc %second : !rows
  return %result : memref<2x64xf32>
}
