// A loop is chosen with a large %n in mind, and must do no harm with a small one.

// RUN: memopt-opt %s --memopt-slice=min-slice-bytes=64 | FileCheck %s
// RUN: memopt-check %s --size=16 --memopt-slice=min-slice-bytes=64 --function=far_apart | FileCheck %s --check-prefix=APART
// RUN: memopt-check %s --size=1 --memopt-slice=min-slice-bytes=64 --function=room_of_a_dynamic_buffer | FileCheck %s --check-prefix=ROOM
// RUN: memopt-check %s --size=1 --memopt-slice=min-slice-bytes=64 --function=displaces_static_buffers | FileCheck %s --check-prefix=DISPLACES
// RUN: memopt-check %s --size=1 --memopt-slice=min-slice-bytes=64 --function=operands_of_a_loop_are_live_together | FileCheck %s --check-prefix=TOGETHER

!narrow = memref<37xf32>
!wide = memref<37x16xf32>
!rows = memref<?x12xf32>
!padded = memref<?x24xf32>
!part = memref<?x12xf32, strided<[24, 1]>>

// A loop around the uses of %sums would hold %wide across the dynamic work, which alone is sliced.
// CHECK-LABEL: @far_apart
// CHECK:       linalg.reduce
// CHECK-NEXT:  memref.dealloc %{{.*}} : memref<37x16xf32>
// CHECK:       scf.for
// APART: peak: 2516 -> 2516 bytes
func.func @far_apart(%x: f32, %n: index, %a: !wide, %b: !rows, %out: !narrow) -> f32 {
  %wide = memref.alloc() : !wide
  %sums = memref.alloc() : !narrow
  linalg.exp ins(%a : !wide) outs(%wide : !wide)
  affine.store %x, %wide[0, 0] : !wide
  linalg.fill ins(%x : f32) outs(%sums : !narrow)
  linalg.reduce { arith.addf } ins(%wide : !wide) outs(%sums : !narrow) dimensions = [1]
  memref.dealloc %wide : !wide
  %rows = memref.alloc(%n) : !rows
  %padded = memref.alloc(%n) : !padded
  linalg.exp ins(%b : !rows) outs(%rows : !rows)
  linalg.fill ins(%x : f32) outs(%padded : !padded)
  %part = memref.subview %padded[0, 0] [%n, 12] [1, 1] : !padded to !part
  memref.copy %rows, %part : !rows to !part
  %corner = affine.load %padded[0, 0] : !padded
  memref.dealloc %rows : !rows
  memref.dealloc %padded : !padded
  linalg.exp ins(%sums : !narrow) outs(%out : !narrow)
  memref.dealloc %sums : !narrow
  return %corner : f32
}

!half = memref<61x32xf16>
!full = memref<61x32xf32>

// %early dies before the loop, and the slices must not grow into all the room that it leaves.
// CHECK-LABEL: @room_of_a_dynamic_buffer
// CHECK:       memref.alloc() : memref<27x32xf32>
// ROOM: peak: 15616 -> 15168 bytes
func.func @room_of_a_dynamic_buffer(%h: f16, %x: f32, %n: index) -> (f32, f32) {
  %input = memref.alloc() : !half
  linalg.fill ins(%h : f16) outs(%input : !half)
  affine.store %h, %input[0, 0] : !half
  %early = memref.alloc(%n) : memref<?x16xf32>
  affine.store %x, %early[0, 0] : memref<?x16xf32>
  %inner = memref.alloc() : !full
  linalg.copy ins(%input : !half) outs(%inner : !full)
  memref.dealloc %input : !half
  %bias = affine.load %early[0, 0] : memref<?x16xf32>
  memref.dealloc %early : memref<?x16xf32>
  %output = memref.alloc() : !full
  linalg.map ins(%inner : !full) outs(%output : !full) (%in: f32, %init: f32) {
    %sum = arith.addf %in, %bias : f32
    linalg.yield %sum : f32
  }
  memref.dealloc %inner : !full
  %first = affine.load %output[0, 0] : !full
  memref.dealloc %output : !full
  %late = memref.alloc(%n) : memref<?x20xf32>
  affine.store %x, %late[0, 0] : memref<?x20xf32>
  %second = affine.load %late[0, 0] : memref<?x20xf32>
  memref.dealloc %late : memref<?x20xf32>
  return %first, %second : f32, f32
}

// With %n at 1, %input and %output together outweigh the peak. With a large %n, %square does.
// CHECK-LABEL: @operands_of_a_loop_are_live_together
// CHECK-NOT:   scf.for
// TOGETHER: peak: 100 -> 100 bytes
func.func @operands_of_a_loop_are_live_together(%x: f32, %n: index, %keys: memref<12x?xf32>, %values: memref<?x24xf32>) -> f32 {
  %input = memref.alloc(%n) : !rows
  linalg.fill ins(%x : f32) outs(%input : !rows)
  affine.store %x, %input[0, 0] : !rows
  %square = memref.alloc(%n, %n) : memref<?x?xf32>
  linalg.fill ins(%x : f32) outs(%square : memref<?x?xf32>)
  linalg.matmul ins(%input, %keys : !rows, memref<12x?xf32>) outs(%square : memref<?x?xf32>)
  memref.dealloc %input : !rows
  %output = memref.alloc(%n) : !padded
  linalg.fill ins(%x : f32) outs(%output : !padded)
  linalg.matmul ins(%square, %values : memref<?x?xf32>, !padded) outs(%output : !padded)
  memref.dealloc %square : memref<?x?xf32>
  %corner = affine.load %output[0, 0] : !padded
  memref.dealloc %output : !padded
  return %corner : f32
}

// %out may overlap %a, so a loop around the uses of %rows would start after both writes of a !wide.
// CHECK-LABEL: @displaces_static_buffers
// CHECK-NOT:   scf.for
// CHECK:       return
// DISPLACES: peak: 2416 -> 2416 bytes
func.func @displaces_static_buffers(%n: index, %a: !wide, %b: !rows {llvm.noalias}, %out: !rows) -> (f32, f32) {
  %rows = memref.alloc(%n) : !rows
  linalg.exp ins(%b : !rows) outs(%rows : !rows)
  %early = memref.alloc() : !wide
  linalg.exp ins(%a : !wide) outs(%early : !wide)
  %first = affine.load %early[0, 0] : !wide
  memref.dealloc %early : !wide
  %late = memref.alloc() : !wide
  linalg.abs ins(%a : !wide) outs(%late : !wide)
  %second = affine.load %late[0, 0] : !wide
  memref.dealloc %late : !wide
  linalg.exp ins(%rows : !rows) outs(%out : !rows)
  memref.dealloc %rows : !rows
  return %first, %second : f32, f32
}
