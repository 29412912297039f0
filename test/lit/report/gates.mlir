// RUN: memopt-report %s --arg 0=256 --max-peak 1280 --json -o %t.json
// RUN: not memopt-report %s --arg 0=256 --max-peak 1KiB 2>&1 >/dev/null | FileCheck %s --check-prefix=OVER
// RUN: not memopt-report %s --max-peak 1GiB 2>&1 >/dev/null | FileCheck %s --check-prefix=UNKNOWN
// RUN: memopt-report %s --size 256 --baseline %t.json | FileCheck %s --check-prefix=SAME
// RUN: memopt-report %s --size 512 --baseline %t.json | FileCheck %s --check-prefix=GROWN
// RUN: memopt-report %s --size 512 --baseline %t.json --json 2>&1 >%t.new | FileCheck %s --check-prefix=GROWN
// RUN: %python -m json.tool %t.new > /dev/null

// OVER: error: the peak of @main is 1.25 KiB, 256 B over the limit of 1.00 KiB
// OVER: net.py:2:0: note: 1.00 KiB of the peak comes from here
// OVER: net.py:1:0: note: 256 B of the peak comes from here

// UNKNOWN:     error: the peak of @main is 4 * arg0 + 256, and cannot be held to a limit
// UNKNOWN:     net.py:2:0: note: 4 * arg0 of the peak comes from here
// UNKNOWN-NOT: @scratch

// SAME: Nothing has grown since the baseline.

// GROWN:     Since the baseline, @main: peak 1.25 KiB -> 2.25 KiB (1.80x)
// GROWN:     net.py:2 +1.00 KiB
// GROWN-NOT: net.py:1

func.func private @scratch(%n: index) {
  %buffer = memref.alloc(%n) : memref<?xf32> loc("net.py":9:0)
  memref.dealloc %buffer : memref<?xf32>
  return
}

func.func @main(%n: index) {
  %fixed = memref.alloc() : memref<64xf32> loc("net.py":1:0)
  call @scratch(%n) : (index) -> () loc("net.py":2:0)
  memref.dealloc %fixed : memref<64xf32>
  return
}
