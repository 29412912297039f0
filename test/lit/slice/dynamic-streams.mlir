// A stream over a dynamic number of lines. No run peaks above the original, however short it is.

// RUN: memopt-opt %s --memopt-slice=min-slice-bytes=1 | FileCheck %s
// RUN: memopt-check %s --memopt-slice=min-slice-bytes=1 --size 0 | FileCheck %s --check-prefix=NONE
// RUN: memopt-check %s --memopt-slice=min-slice-bytes=1 --size 1 | FileCheck %s --check-prefix=ONE
// RUN: memopt-check %s --memopt-slice=min-slice-bytes=1 --size 37 | FileCheck %s --check-prefix=ODD

// NONE: peak: 256 -> 256 bytes
// ONE:  peak: 320 -> 320 bytes
// ODD:  peak: 2624 -> 320 bytes

!image = memref<?x16xf32>
!inside = memref<?x16xf32, strided<[16, 1], offset: 32>>
!taps = memref<5x1xf32>

// CHECK:      %[[HEIGHT:.*]] = arith.minsi %{{.*}}, %c5
// CHECK:      memref.alloc(%[[HEIGHT]]) : memref<?x16xf32>
// CHECK:      scf.for
// CHECK:        linalg.conv_2d
func.func @main(%x: !image, %w: !taps, %out: !image {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %one = arith.constant 1.0 : f32
  %lines = memref.dim %x, %c0 : !image
  %padded = arith.addi %lines, %c4 : index
  %t = memref.alloc(%padded) : !image
  linalg.fill ins(%one : f32) outs(%t : !image)
  %inside = memref.subview %t[2, 0] [%lines, 16] [1, 1] : !image to !inside
  linalg.exp ins(%x : !image) outs(%inside : !inside)
  linalg.conv_2d ins(%t, %w : !image, !taps) outs(%out : !image)
  return
}
