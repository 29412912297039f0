// RUN: memopt-report %s | FileCheck %s

// CHECK-LABEL: @launches: peak 0 B
// CHECK-NEXT:    workgroup memory: 1.50 KiB
func.func @launches(%n: index) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n)
             workgroup(%tile : memref<256xf32, #gpu.address_space<workgroup>>) {
    %extra = memref.alloc() : memref<256xf16, #gpu.address_space<workgroup>>
    gpu.terminator
  }
  // Another kernel has the same memory to itself.
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n)
             workgroup(%tile : memref<256xf32, 3>) {
    gpu.terminator
  }
  return
}

// CHECK-LABEL: @registers: peak 0 B
// CHECK-NEXT:    registers per thread: about 8, at k.py:2
// CHECK:         Registers
// CHECK:         k.py:2 {{.*}} 8{{$}}
// CHECK:         k.py:1 {{.*}} 4{{$}}
func.func @registers(%data: memref<256xf32>, %i: index) {
  %a = vector.load %data[%i] {memopt.thread_shape = [array<i64: 4>]} : memref<256xf32>, vector<256xf32> loc("k.py":1:0)
  %b = math.exp %a {memopt.thread_shape = [array<i64: 4>]} : vector<256xf32> loc("k.py":2:0)
  %c = arith.addf %a, %b {memopt.thread_shape = [array<i64: 4>]} : vector<256xf32> loc("k.py":2:0)
  vector.store %c, %data[%i] : memref<256xf32>, vector<256xf32> loc("k.py":3:0)
  return
}
