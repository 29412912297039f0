// RUN: memopt-report %s --function late_result | FileCheck %s --check-prefix=ARENA
// RUN: memopt-report %s --function leak_and_carry | FileCheck %s --check-prefix=LOOP

memref.global "private" @pool : memref<1024xi8> = uninitialized {memopt.arena = {}}

// The result raises the peak when the arena is empty again.
// ARENA: peak 1.01 KiB
// ARENA: a.py:1 512 B 50
// ARENA-NEXT: a.py:2 384 B 37
// ARENA-NEXT: (free space in arenas) 128 B 12
// ARENA-NEXT: a.py:3 8 B 1
func.func @late_result(%zero: i8) -> memref<8xi8> {
  %c0 = arith.constant 0 : index
  %c512 = arith.constant 512 : index
  %pool = memref.get_global @pool : memref<1024xi8>
  %a = memref.view %pool[%c0][] : memref<1024xi8> to memref<512xi8> loc("a.py":1:0)
  %b = memref.view %pool[%c512][] : memref<1024xi8> to memref<384xi8> loc("a.py":2:0)
  linalg.fill ins(%zero : i8) outs(%a : memref<512xi8>)
  linalg.fill ins(%zero : i8) outs(%b : memref<384xi8>)
  %v = memref.load %a[%c0] : memref<512xi8>
  %r = memref.alloc() : memref<8xi8> loc("a.py":3:0)
  linalg.fill ins(%v : i8) outs(%r : memref<8xi8>)
  return %r : memref<8xi8>
}

// LOOP: peak 600 B
// LOOP: b.py:2 500 B 83
// LOOP-NEXT: b.py:3 100 B 17
// LOOP-NEXT: b.py:1 -
func.func @leak_and_carry() -> memref<100xi8> {
  %start = memref.alloc() : memref<100xi8> loc("b.py":1:0)
  %last = affine.for %i = 0 to 5 iter_args(%old = %start) -> memref<100xi8> {
    %leaked = memref.alloc() : memref<100xi8> loc("b.py":2:0)
    memref.dealloc %old : memref<100xi8>
    %new = memref.alloc() : memref<100xi8> loc("b.py":3:0)
    affine.yield %new : memref<100xi8>
  }
  return %last : memref<100xi8>
}
