// Control flow and other ops around and between those that are sliced.

// RUN: memopt-opt %s --memopt-slice=min-slice-bytes=1 | FileCheck %s
// RUN: memopt-check %s --memopt-slice=min-slice-bytes=1

!v = memref<101xf32>

// CHECK-LABEL: @unrelated_op_goes_after
// CHECK:         scf.for
// CHECK:         memref.store
// CHECK-NEXT:    return
func.func @unrelated_op_goes_after(%x: !v, %s: f32, %cell: memref<f32> {llvm.noalias}, %out: !v {llvm.noalias}) {
  %t = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%t : !v)
  memref.store %s, %cell[] : memref<f32>
  linalg.tanh ins(%t : !v) outs(%out : !v)
  return
}

// CHECK-LABEL: @write_of_a_later_input_goes_before
// CHECK:         memref.store
// CHECK:         scf.for
func.func @write_of_a_later_input_goes_before(%x: !v, %s: f32, %y: !v {llvm.noalias}, %out: !v {llvm.noalias}) {
  %c3 = arith.constant 3 : index
  %t = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%t : !v)
  memref.store %s, %y[%c3] : !v
  linalg.add ins(%t, %y : !v, !v) outs(%out : !v)
  return
}

// CHECK-LABEL: @read_of_the_old_output_goes_before
// CHECK:         memref.load
// CHECK:         scf.for
func.func @read_of_the_old_output_goes_before(%x: !v, %out: !v {llvm.noalias}) -> f32 {
  %c3 = arith.constant 3 : index
  %t = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%t : !v)
  %old = memref.load %out[%c3] : !v
  linalg.tanh ins(%t : !v) outs(%out : !v)
  return %old : f32
}

// CHECK-LABEL: @earlier_write_of_the_output_goes_before
// CHECK:         memref.store
// CHECK:         scf.for
func.func @earlier_write_of_the_output_goes_before(%x: !v, %s: f32, %out: !v {llvm.noalias}) {
  %c3 = arith.constant 3 : index
  %t = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%t : !v)
  memref.store %s, %out[%c3] : !v
  linalg.tanh ins(%t : !v) outs(%out : !v)
  return
}

// CHECK-LABEL: @input_changes_between_its_reads
// CHECK-NOT:     scf.for
func.func @input_changes_between_its_reads(%x: !v, %s: f32, %flag: i1, %out: !v {llvm.noalias}) {
  %c3 = arith.constant 3 : index
  %t = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%t : !v)
  scf.if %flag {
    memref.store %s, %x[%c3] : !v
  }
  linalg.add ins(%t, %x : !v, !v) outs(%out : !v)
  return
}

// CHECK-LABEL: @linalg_op_in_the_way_joins_the_loop
// CHECK:         scf.for
// CHECK:           linalg.exp
// CHECK-NEXT:      linalg.negf
func.func @linalg_op_in_the_way_joins_the_loop(%x: !v, %out: !v {llvm.noalias}) {
  %t = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%t : !v)
  linalg.negf ins(%x : !v) outs(%x : !v)
  linalg.add ins(%t, %x : !v, !v) outs(%out : !v)
  return
}

// CHECK-LABEL: @atomic_between_reads_of_an_argument
// CHECK-NOT:     scf.for
func.func @atomic_between_reads_of_an_argument(%x: !v, %flag: memref<i32> {llvm.noalias}, %out: !v {llvm.noalias}) {
  %one = arith.constant 1 : i32
  %t = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%t : !v)
  %old = memref.atomic_rmw addi %one, %flag[] : (i32, memref<i32>) -> i32
  linalg.add ins(%t, %x : !v, !v) outs(%out : !v)
  return
}

// CHECK-LABEL: @task_reads_the_temporary
// CHECK-NOT:     scf.for
func.func @task_reads_the_temporary(%x: !v, %out: !v {llvm.noalias}) {
  %t = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%t : !v)
  %done = async.execute {
    linalg.tanh ins(%t : !v) outs(%out : !v)
    async.yield
  }
  async.await %done : !async.token
  return
}

// CHECK-LABEL: @temporary_is_read_in_a_branch
// CHECK-NOT:     scf.for
func.func @temporary_is_read_in_a_branch(%x: !v, %flag: i1, %out: !v {llvm.noalias}) {
  %t = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%t : !v)
  scf.if %flag {
    linalg.tanh ins(%t : !v) outs(%out : !v)
  }
  return
}

// CHECK-LABEL: @temporary_is_carried_between_iterations
// CHECK:         scf.for
// CHECK-NOT:     scf.for
func.func @temporary_is_carried_between_iterations(%x: !v, %n: index, %out: !v {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %t = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%t : !v)
  scf.for %i = %c0 to %n step %c1 {
    linalg.add ins(%t, %x : !v, !v) outs(%t : !v)
    linalg.tanh ins(%t : !v) outs(%out : !v)
  }
  return
}

// CHECK-LABEL: @inside_a_loop_and_after_it
// CHECK:         affine.for
// CHECK:           scf.for
// CHECK:         scf.for
func.func @inside_a_loop_and_after_it(%x: !v) {
  affine.for %i = 0 to 3 {
    %t = memref.alloc() : !v
    linalg.exp ins(%x : !v) outs(%t : !v)
    linalg.tanh ins(%t : !v) outs(%x : !v)
  }
  %u = memref.alloc() : !v
  linalg.negf ins(%x : !v) outs(%u : !v)
  linalg.tanh ins(%u : !v) outs(%x : !v)
  return
}

// CHECK-LABEL: @peak_is_elsewhere
// CHECK-NOT:     scf.for
func.func @peak_is_elsewhere(%x: !v) -> memref<500xf32> {
  %one = arith.constant 1.0 : f32
  %t = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%t : !v)
  linalg.tanh ins(%t : !v) outs(%x : !v)
  %large = memref.alloc() : memref<500xf32>
  linalg.fill ins(%one : f32) outs(%large : memref<500xf32>)
  return %large : memref<500xf32>
}

// In a loop the input and the output would be live together, which costs more than it saves.
// CHECK-LABEL: @loop_would_raise_the_peak
// CHECK-NOT:     scf.for
func.func @loop_would_raise_the_peak(%s: f64) -> (memref<101xi64>, f64) {
  %c3 = arith.constant 3 : index
  %in = memref.alloc() : memref<101xf64>
  linalg.fill ins(%s : f64) outs(%in : memref<101xf64>)
  %element = memref.load %in[%c3] : memref<101xf64>
  %t = memref.alloc() : !v
  linalg.copy ins(%in : memref<101xf64>) outs(%t : !v)
  %out = memref.alloc() : memref<101xi64>
  linalg.copy ins(%t : !v) outs(%out : memref<101xi64>)
  return %out, %element : memref<101xi64>, f64
}

// CHECK-LABEL: @temporary_is_also_loaded_from
// CHECK:         memref.alloc() : memref<101xf32>
// CHECK:         linalg.exp
func.func @temporary_is_also_loaded_from(%x: !v, %i: index, %out: !v {llvm.noalias}) -> f32 {
  %t = memref.alloc() : !v
  linalg.exp ins(%x : !v) outs(%t : !v)
  %u = memref.alloc() : !v
  linalg.tanh ins(%t : !v) outs(%u : !v)
  linalg.add ins(%t, %u : !v, !v) outs(%out : !v)
  %element = memref.load %t[%i] : !v
  return %element : f32
}
