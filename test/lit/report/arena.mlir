// RUN: memopt-report %s --function heap | FileCheck %s
// RUN: memopt-report %s --function heap --csv - | FileCheck %s --check-prefix=CSV --match-full-lines
// RUN: memopt-report %s --function static --function lent | FileCheck %s --check-prefix=OTHERS

// CHECK: @heap: peak 128 B
// CHECK: arena (heap): 128 B, lower bound 96 B
// CHECK: a.py:2 64 B 50 64 B
// CHECK: a.py:3 32 B 25 32 B 96 B
// CHECK: (free space in arenas) 32 B 25
// CHECK: a.py:1 - 80 B

// The loop keeps both of its slots to its end.
// CSV:      id,lower,upper,size
// CSV-NEXT: 1,4,5,80
// CSV-NEXT: 2,7,10,64
// CSV-NEXT: 3,7,10,32
func.func @heap(%zero: f32) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %arena = memref.alloc() {memopt.arena = {lower_bound = 96}} : memref<128xi8>
  %a = memref.view %arena[%c0][] : memref<128xi8> to memref<20xf32> loc("a.py":1:0)
  linalg.fill ins(%zero : f32) outs(%a : memref<20xf32>) loc("a.py":1:0)
  %b = memref.view %arena[%c0][] : memref<128xi8> to memref<8x2xf32> loc("a.py":2:0)
  %c = memref.view %arena[%c64][] : memref<128xi8> to memref<8xf32> loc("a.py":3:0)
  affine.for %i = 0 to 2 {
    linalg.broadcast ins(%c : memref<8xf32>) outs(%b : memref<8x2xf32>) dimensions = [1] loc("a.py":3:0)
  }
  memref.dealloc %arena : memref<128xi8>
  return
}

memref.global "private" @pool : memref<512xi8> = uninitialized {memopt.arena = {}}

func.func private @uses_pool() {
  %pool = memref.get_global @pool : memref<512xi8>
  return
}

// OTHERS: @static: peak 512 B
// OTHERS: 512 B arena @pool
func.func @static() {
  call @uses_pool() : () -> ()
  call @uses_pool() : () -> ()
  return
}

// OTHERS: @lent: peak 64 B
// OTHERS: arena (argument): 64 B
func.func @lent(%workspace: memref<64xi8> {memopt.workspace}) {
  return
}
