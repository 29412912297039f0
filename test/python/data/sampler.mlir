// One of everything that a report can hold. report-v1.json was written from it.
func.func @main(%x: memref<8xf32>, %flag: i1) {
  %c0 = arith.constant 0 : index
  %arena = memref.alloc() {alignment = 64, memopt.arena = {lower_bound = 32}} : memref<48xi8>
  %slot = memref.view %arena[%c0][] : memref<48xi8> to memref<8xf32> loc("net.py":1:0)
  memref.copy %x, %slot : memref<8xf32> to memref<8xf32> loc("net.py":1:0)
  scf.if %flag {
    %sent = memref.alloc() : memref<100xi8, 1> loc(callsite("send"("lib.py":7:2) at "net.py":2:0))
    "my.send"(%sent) : (memref<100xi8, 1>) -> ()
  }
  %local = memref.alloca() : memref<4xi8>
  %lanes = arith.constant {memopt.thread_shape = [array<i64: 2>]} dense<0.0> : vector<64xf32>
  memref.dealloc %arena : memref<48xi8>
  return
}

func.func @dynamic(%n: index) {
  %sized = memref.alloc(%n) : memref<?xf32> loc("net.py":3:0)
  return
}

func.func private @unknown(%count: memref<index>) {
  %n = memref.load %count[] : memref<index>
  %sized = memref.alloc(%n) : memref<?xf32> loc("net.py":4:0)
  return
}
