// RUN: memopt-report %s --function attention | FileCheck %s --check-prefix=SHORT
// RUN: memopt-report %s --function attention --json | FileCheck %s --check-prefix=EXACT
// RUN: memopt-report %s --function planned --json | FileCheck %s --check-prefix=PLANNED
// RUN: memopt-report %s --function bounded --max-peak 8KiB | FileCheck %s --check-prefix=BOUNDED
// RUN: not memopt-report %s --function bounded --max-peak 7KiB 2>&1 | FileCheck %s --check-prefix=OVER
// RUN: memopt-report %s --function attention --optimize --json | FileCheck %s --check-prefix=OPTIMIZED

// SHORT:      @attention: peak 4 B·n·m² + 3.00 KiB·n·m{{$}}
// SHORT-NEXT:   where n = arg0.shape[0], m = arg0.shape[1], {{.*}}; --json has the exact formulas
// SHORT-DAG:  net.py:1 4 B·n·m² 4 B·n·m²
// SHORT-DAG:  net.py:2 3.00 KiB·n·m 3.00 KiB·n·m
// EXACT: "peakBytes": null, "peakFormula": "4 * arg0.shape[0] * arg0.shape[1] * arg0.shape[1] + 3072 * arg0.shape[0] * arg0.shape[1] + 4"
// EXACT-SAME: "peakBoundBytes": null
// OPTIMIZED: "functions": [{"name": "attention", {{[^]]*}} "peakFormula": "{{[^"]*}}arg0.shape
!rows = memref<?x?x768xf32>
!scores = memref<?x?x?xf32>
func.func @attention(%x: !rows, %out: !rows {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %batch = memref.dim %x, %c0 : !rows
  %length = memref.dim %x, %c1 : !rows
  %flag = memref.alloc() : memref<f32> loc("net.py":3:0)
  %scores = memref.alloc(%batch, %length, %length) : !scores loc("net.py":1:0)
  %values = memref.alloc(%batch, %length) : !rows loc("net.py":2:0)
  linalg.fill ins(%zero : f32) outs(%scores : !scores)
  linalg.exp ins(%x : !rows) outs(%values : !rows)
  linalg.batch_matmul ins(%scores, %values : !scores, !rows) outs(%out : !rows)
  return
}

// What slicing and planning compute: a slice of an eighth, and an arena of aligned, shared slots.
// 4096 * ceildiv(n, 8) <= 512 * n + 3584, and max(100 * n, 640) rounded up to 64 <= 100 * n + 703.
// PLANNED:      "peakBytes": null, "peakFormula": "612 * arg0.shape[0] + 4287"
// PLANNED-SAME: "peakIsExact": false
func.func @planned(%given: memref<?xi8>) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c64 = arith.constant 64 : index
  %c100 = arith.constant 100 : index
  %c640 = arith.constant 640 : index
  %n = memref.dim %given, %c0 : memref<?xi8>
  %rows = arith.ceildivui %n, %c8 : index
  %slice = memref.alloc(%rows) : memref<?x1024xf32>
  %first = arith.muli %n, %c100 : index
  %shared = arith.maxsi %first, %c640 : index
  %lines = arith.ceildivui %shared, %c64 : index
  %bytes = arith.muli %lines, %c64 : index
  %arena = memref.alloc(%bytes) : memref<?xi8>
  return
}

// BOUNDED:      @bounded: peak 4 B·n{{$}}
// BOUNDED:        at most, within the arguments' bounds: 8.00 KiB
// OVER: error: the peak of @bounded is up to 8.00 KiB, 1.00 KiB over the limit of 7.00 KiB
func.func @bounded(%n: index {memopt.max_shape = array<i64: 2048>}) {
  %a = memref.alloc(%n) : memref<?xf32>
  return
}
