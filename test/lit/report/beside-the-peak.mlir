// RUN: memopt-report %s --function main | FileCheck %s
// RUN: memopt-report %s --function main --json | FileCheck %s --check-prefix=JSON
// RUN: memopt-report %s --function main --optimize=arena=global | FileCheck %s --check-prefix=AFTER

!v = memref<256xf32>
memref.global "private" constant @weights : !v = dense<2.0>
memref.global "private" constant @bias : memref<16xf32> = dense<1.0>
memref.global "private" constant @unused : !v = dense<3.0>
memref.global "private" @calls : memref<2xi64> = dense<0>

func.func private @step(%x: !v) {
  %weights = memref.get_global @weights : !v
  %bias = memref.get_global @bias : memref<16xf32>
  %head = memref.subview %x[0] [16] [1] : !v to memref<16xf32, strided<[1]>>
  linalg.mul ins(%x, %weights : !v, !v) outs(%x : !v)
  memref.copy %bias, %head : memref<16xf32> to memref<16xf32, strided<[1]>>
  return
}

// A constant counts once, whichever functions use it. Two of the three buffers live together.
// CHECK:      @main: peak 3.00 KiB
// CHECK:        with each buffer freed at its last use: 2.00 KiB
// CHECK-NEXT:   constants: 1.06 KiB, arguments: 1.00 KiB, stack: 32 B, mutable globals: 16 B
// CHECK-NEXT:   RAM: 4.05 KiB (peak + arguments + stack + globals), flash: 1.06 KiB (constants) + code

// JSON:      "stackBytes": 32
// JSON-SAME: "lastUsePeakBytes": 2048, "argumentBytes": 1024, "constantBytes": 1088, "globalBytes": 16

// The arena is a global, but counts towards the peak alone.
// AFTER: @main: peak 3.00 KiB -> [[PEAK:[0-9.]+ K?i?B]]
// AFTER: against freeing each buffer at its last use: 2.00 KiB -> [[PEAK]]
// AFTER: mutable globals: 16 B{{$}}
func.func @main(%x: !v) {
  %weights = memref.get_global @weights : !v
  %calls = memref.get_global @calls : memref<2xi64>
  %scratch = memref.alloca() : memref<4xi64>
  %two = memref.subview %scratch[0] [2] [1] : memref<4xi64> to memref<2xi64, strided<[1]>>
  memref.copy %calls, %two : memref<2xi64> to memref<2xi64, strided<[1]>>
  %a = memref.alloc() : !v
  linalg.add ins(%x, %weights : !v, !v) outs(%a : !v)
  %b = memref.alloc() : !v
  linalg.exp ins(%a : !v) outs(%b : !v)
  %c = memref.alloc() : !v
  linalg.tanh ins(%b : !v) outs(%c : !v)
  call @step(%c) : (!v) -> ()
  memref.copy %c, %x : !v to !v
  memref.dealloc %a : !v
  memref.dealloc %b : !v
  memref.dealloc %c : !v
  return
}
