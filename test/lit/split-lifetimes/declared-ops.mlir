// A write that nothing reads goes only if its op does nothing else.
// RUN: split-file %s %t
// RUN: memopt-opt %t/program.mlir --allow-unregistered-dialect --op-semantics %t/ops.toml \
// RUN:   --memopt-split-lifetimes | FileCheck %s --implicit-check-not=my.

// CHECK-LABEL: @unread
// CHECK: my.logs
// CHECK: my.counts
// CHECK: my.around
// CHECK-LABEL: @read_by_a_running_task
// CHECK: my.set
// CHECK: my.logs
// CHECK: my.set

//--- ops.toml
["my.set"]
overwrites = [0]
reads = [1]
["my.logs"]
writes = [0]
side_effects = true
["my.counts"]
writes = [0]
["my.around"]
writes = [0]

//--- program.mlir
!v = memref<4xf32>

func.func @unread(%a: !v) -> index {
  %0 = memref.alloc() : !v
  "my.set"(%0, %a) : (!v, !v) -> ()
  "my.logs"(%0) : (!v) -> ()
  %count = "my.counts"(%0) : (!v) -> index
  "my.around"(%0) ({ vector.print %count : index }) : (!v) -> ()
  return %count : index
}

func.func @read_by_a_running_task(%a: !v) {
  %0 = memref.alloc() : !v
  %token = async.execute {
    memref.copy %0, %a : !v to !v
    async.yield
  }
  "my.set"(%0, %a) : (!v, !v) -> ()
  "my.logs"(%a) : (!v) -> ()
  "my.set"(%0, %a) : (!v, !v) -> ()
  async.await %token : !async.token
  return
}
