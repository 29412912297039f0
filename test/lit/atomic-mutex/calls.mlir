// RUN: memopt-opt %s --split-input-file --memopt-atomic-mutex | FileCheck %s
// RUN: memopt-opt %s --split-input-file --pass-pipeline="builtin.module(func.func(memopt-atomic-mutex))" | FileCheck %s

// CHECK-LABEL: func @called_in_turn(
// CHECK-NEXT: memref.load
func.func @called_in_turn(%a: memref<8xi32>, %i: index, %j: index, %v: i32) {
  scf.execute_region no_inline {
    %old = memref.load %a[%i] : memref<8xi32>
    %new = arith.addi %old, %v : i32
    memref.store %new, %a[%i] : memref<8xi32>
    scf.yield
  } {memopt.atomic}
  return
}

// CHECK-LABEL: func @sequential_caller(
func.func @sequential_caller(%a: memref<8xi32>, %i: index, %j: index, %v: i32) {
  func.call @called_in_turn(%a, %i, %j, %v) : (memref<8xi32>, index, index, i32) -> ()
  return
}

// CHECK-LABEL: func @called_at_once(
// CHECK-NEXT: memref.atomic_rmw addi
func.func @called_at_once(%a: memref<8xi32>, %i: index, %j: index, %v: i32) {
  scf.execute_region no_inline {
    %old = memref.load %a[%i] : memref<8xi32>
    %new = arith.addi %old, %v : i32
    memref.store %new, %a[%i] : memref<8xi32>
    scf.yield
  } {memopt.atomic}
  return
}

// CHECK-LABEL: func @middle(
func.func @middle(%a: memref<8xi32>, %i: index, %j: index, %v: i32) {
  func.call @called_at_once(%a, %i, %j, %v) : (memref<8xi32>, index, index, i32) -> ()
  return
}

// CHECK-LABEL: func @parallel_caller(
func.func @parallel_caller(%a: memref<8xi32>, %i: index, %j: index, %v: i32) {
  scf.forall (%t) in (8) {
    func.call @middle(%a, %i, %j, %v) : (memref<8xi32>, index, index, i32) -> ()
  }
  return
}

// -----

// CHECK-LABEL: func @coupled_callee(
// CHECK: memref.get_global @memopt_locks
func.func @coupled_callee(%a: memref<8xi32>, %i: index, %j: index, %v: i32) {
  scf.execute_region no_inline {
    %x = memref.load %a[%i] : memref<8xi32>
    memref.store %x, %a[%j] : memref<8xi32>
    scf.yield
  } {memopt.atomic}
  return
}

// CHECK-LABEL: func @caller_takes_the_same_locks(
// CHECK-NOT: atomic_rmw addi
// CHECK: memref.get_global @memopt_locks
// CHECK: memref.atomic_rmw addi
func.func @caller_takes_the_same_locks(%i: index, %j: index, %v: i32) {
  %a = memref.alloc() : memref<8xi32>
  %own = memref.alloc() : memref<8xi32>
  scf.forall (%t) in (8) {
    func.call @coupled_callee(%a, %i, %j, %v) : (memref<8xi32>, index, index, i32) -> ()
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
    scf.execute_region no_inline {
      %old = memref.load %own[%i] : memref<8xi32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %own[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// CHECK: memref.global "private" @memopt_locks : memref<1024xi32> = dense<0>

// -----

memref.global "private" @memopt_locks : memref<8xf32>

// CHECK-LABEL: func @pointed_to(
// CHECK: memref.get_global @memopt_locks_0
func.func @pointed_to(%a: memref<8xi32>, %i: index, %j: index, %v: i32) {
  scf.execute_region no_inline {
    %x = memref.load %a[%i] : memref<8xi32>
    memref.store %x, %a[%j] : memref<8xi32>
    scf.yield
  } {memopt.atomic}
  return
}

// CHECK-LABEL: func @indirect_caller(
// CHECK-NOT: atomic_rmw addi
// CHECK: memref.get_global @memopt_locks
func.func @indirect_caller(%a: memref<8xi32>, %i: index, %j: index, %v: i32) {
  %f = func.constant @pointed_to : (memref<8xi32>, index, index, i32) -> ()
  scf.forall (%t) in (8) {
    func.call_indirect %f(%a, %i, %j, %v) : (memref<8xi32>, index, index, i32) -> ()
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

// Both functions must take the one table of the module.
// CHECK-LABEL: func @pointer_given_away(
// CHECK: memref.get_global @memopt_locks :
// CHECK-LABEL: func private @update(
// CHECK: memref.get_global @memopt_locks :
func.func @pointer_given_away(%a: memref<8xi32>, %i: index, %v: i32) {
  %f = func.constant @update : (memref<8xi32>, index, index) -> ()
  func.call @start(%f) : ((memref<8xi32>, index, index) -> ()) -> ()
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

func.func private @start((memref<8xi32>, index, index) -> ())

func.func private @update(%a: memref<8xi32>, %i: index, %j: index) {
  scf.execute_region no_inline {
    %x = memref.load %a[%i] : memref<8xi32>
    memref.store %x, %a[%j] : memref<8xi32>
    scf.yield
  } {memopt.atomic}
  return
}

// -----

// CHECK-LABEL: func @pointer_given_to_an_indirect_call(
// CHECK: memref.get_global @memopt_locks
// CHECK-LABEL: func private @update(
func.func @pointer_given_to_an_indirect_call(%start: ((memref<8xi32>, index, index) -> ()) -> (), %a: memref<8xi32>, %i: index, %v: i32) {
  %f = func.constant @update : (memref<8xi32>, index, index) -> ()
  func.call_indirect %start(%f) : ((memref<8xi32>, index, index) -> ()) -> ()
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

func.func private @update(%a: memref<8xi32>, %i: index, %j: index) {
  scf.execute_region no_inline {
    %x = memref.load %a[%i] : memref<8xi32>
    memref.store %x, %a[%j] : memref<8xi32>
    scf.yield
  } {memopt.atomic}
  return
}

// -----

// CHECK-LABEL: func @task_that_only_calls(
// CHECK: memref.get_global @memopt_locks
// CHECK: async.await
func.func @task_that_only_calls(%i: index, %v: i32) {
  %a = memref.alloc() : memref<8xi32>
  %token = func.call @start(%a, %i) : (memref<8xi32>, index) -> !async.token
  scf.execute_region no_inline {
    %old = memref.load %a[%i] : memref<8xi32>
    %new = arith.addi %old, %v : i32
    memref.store %new, %a[%i] : memref<8xi32>
    scf.yield
  } {memopt.atomic}
  async.await %token : !async.token
  return
}

func.func private @start(%a: memref<8xi32>, %i: index) -> !async.token {
  %token = async.execute {
    func.call @update(%a, %i, %i) : (memref<8xi32>, index, index) -> ()
    async.yield
  }
  return %token : !async.token
}

func.func private @update(%a: memref<8xi32>, %i: index, %j: index) {
  scf.execute_region no_inline {
    %x = memref.load %a[%i] : memref<8xi32>
    memref.store %x, %a[%j] : memref<8xi32>
    scf.yield
  } {memopt.atomic}
  return
}

// -----

// CHECK-LABEL: func @pointer_to_a_caller_given_away(
// CHECK: memref.get_global @memopt_locks
// CHECK: return
func.func @pointer_to_a_caller_given_away(%a: memref<8xi32>, %i: index, %v: i32) {
  %f = func.constant @middle : (memref<8xi32>, index, index) -> ()
  func.call @start(%f) : ((memref<8xi32>, index, index) -> ()) -> ()
  scf.execute_region no_inline {
    %old = memref.load %a[%i] : memref<8xi32>
    %new = arith.addi %old, %v : i32
    memref.store %new, %a[%i] : memref<8xi32>
    scf.yield
  } {memopt.atomic}
  return
}

func.func private @start((memref<8xi32>, index, index) -> ())

// CHECK-LABEL: func private @middle(
func.func private @middle(%a: memref<8xi32>, %i: index, %j: index) {
  func.call @update(%a, %i, %j) : (memref<8xi32>, index, index) -> ()
  return
}

func.func private @update(%a: memref<8xi32>, %i: index, %j: index) {
  scf.execute_region no_inline {
    %x = memref.load %a[%i] : memref<8xi32>
    memref.store %x, %a[%j] : memref<8xi32>
    scf.yield
  } {memopt.atomic}
  return
}

// -----

func.func private @elsewhere()
func.func private @start(() -> ())

// CHECK-LABEL: func @pointer_to_a_declaration_given_away(
// CHECK: memref.alloc() : memref<8xi32>
func.func @pointer_to_a_declaration_given_away(%a: memref<8xi32>, %i: index, %j: index) {
  %f = func.constant @elsewhere : () -> ()
  func.call @start(%f) : (() -> ()) -> ()
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      %x = memref.load %a[%i] : memref<8xi32>
      memref.store %x, %a[%j] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  return
}

// -----

// CHECK-LABEL: func @calls_itself(
// CHECK: memref.atomic_rmw assign %arg2, %arg0
func.func @calls_itself(%a: memref<8xi32>, %i: index, %v: i32, %again: i1) {
  scf.forall (%t) in (8) {
    scf.execute_region no_inline {
      memref.store %v, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
  }
  scf.if %again {
    %no = arith.constant false
    func.call @calls_itself(%a, %i, %v, %no) : (memref<8xi32>, index, i32, i1) -> ()
  }
  return
}

// -----

// CHECK-LABEL: func @own_buffer_lent_to_a_task(
// CHECK: memref.atomic_rmw assign
// CHECK: call @in_a_task
func.func @own_buffer_lent_to_a_task(%i: index, %v: i32) {
  %a = memref.alloc() : memref<8xi32>
  scf.execute_region no_inline {
    memref.store %v, %a[%i] : memref<8xi32>
    scf.yield
  } {memopt.atomic}
  func.call @in_a_task(%a, %i, %v) : (memref<8xi32>, index, i32) -> ()
  return
}

func.func private @in_a_task(%a: memref<8xi32>, %i: index, %v: i32) {
  %token = async.execute {
    scf.execute_region no_inline {
      memref.store %v, %a[%i] : memref<8xi32>
      scf.yield
    } {memopt.atomic}
    async.yield
  }
  async.await %token : !async.token
  return
}
