// RUN: memopt-report %s --csv - 2>%t | FileCheck %s --match-full-lines --implicit-check-not=,
// RUN: FileCheck %s --check-prefix=WARNING <%t
// RUN: memopt-report %s --csv - --space 2 2>&1 \
// RUN:   | FileCheck %s --check-prefix=OTHER --match-full-lines --implicit-check-not=,
// RUN: not memopt-report %s --csv - --space 7 2>&1 | FileCheck %s --check-prefix=ABSENT

// CHECK:      id,lower,upper,size,alignment
// CHECK-NEXT: 0,0,4,40,128
// CHECK-NEXT: 2,2,6,8,1
// WARNING: warning: --csv lists the memory space 'default'; --space chooses among default, 2
// OTHER:      id,lower,upper,size
// OTHER-NEXT: 1,1,5,24
// ABSENT: error: @main has no buffers in space '7', only in default, 2
func.func @main() {
  %a = memref.alloc() {alignment = 128} : memref<10xf32>
  %b = memref.alloc() : memref<6xf32, 2>
  %c = memref.alloc() : memref<2xf32>
  memref.dealloc %a : memref<10xf32>
  memref.dealloc %b : memref<6xf32, 2>
  memref.dealloc %c : memref<2xf32>
  return
}
