// Every malloc that is left gets a warning, with its cure.

// RUN: memopt-opt %s --allow-unregistered-dialect --memopt-plan=arena=argument --verify-diagnostics -o /dev/null
// RUN: memopt-opt %s --allow-unregistered-dialect --memopt-plan=arena=global -o /dev/null 2>&1 | FileCheck %s
// RUN: memopt-opt %s --allow-unregistered-dialect --memopt-plan -o /dev/null 2>&1 | count 0

// CHECK: warning: arena=global leaves a malloc for memref<8xf32> (32 B): it is returned
// CHECK: note: make results arguments, with results=arguments on memopt-pipeline
func.func private @result(%in: memref<8xf32>) -> memref<8xf32> {
  // expected-warning @below {{arena=argument leaves a malloc for memref<8xf32> (32 B): it is returned}}
  %a = memref.alloc() : memref<8xf32>
  linalg.exp ins(%in : memref<8xf32>) outs(%a : memref<8xf32>)
  return %a : memref<8xf32>
}

func.func @a_result_is_warned_of_once(%data: memref<8xf32>) {
  %a = call @result(%data) : (memref<8xf32>) -> memref<8xf32>
  memref.copy %a, %data : memref<8xf32> to memref<8xf32>
  memref.dealloc %a : memref<8xf32>
  return
}

// CHECK: note: bound the arguments with 'memopt.max_shape', use arena=dynamic-argument, or allocate it in the caller
func.func @dynamic_sizes(%in: memref<?xf32>, %out: memref<?xf64>, %n: index) {
  %a = memref.alloc(%n) : memref<?xf32>
  linalg.exp ins(%in : memref<?xf32>) outs(%a : memref<?xf32>)
  // expected-warning @below {{memref<?xf64>: its size is only known at run time (and 1 more like it)}}
  %b = memref.alloc(%n) : memref<?xf64>
  linalg.copy ins(%a : memref<?xf32>) outs(%b : memref<?xf64>)
  linalg.tanh ins(%b : memref<?xf64>) outs(%out : memref<?xf64>)
  return
}

func.func @a_constant_size_is_static(%out: memref<?xf32>) {
  %n = arith.constant 8 : index
  %a = memref.alloc(%n) : memref<?xf32>
  linalg.exp ins(%out : memref<?xf32>) outs(%a : memref<?xf32>)
  linalg.tanh ins(%a : memref<?xf32>) outs(%out : memref<?xf32>)
  return
}

// CHECK: note: make the loop sequential, or move small buffers to the stack
func.func @parallel(%in: memref<8xf32>, %out: memref<8xf32>) {
  scf.forall (%i) in (8) {
    // expected-warning @below {{each parallel iteration needs its own}}
    %a = memref.alloc() : memref<8xf32>
    linalg.exp ins(%in : memref<8xf32>) outs(%a : memref<8xf32>)
    %x = memref.load %a[%i] : memref<8xf32>
    memref.store %x, %out[%i] : memref<8xf32>
    memref.dealloc %a : memref<8xf32>
  }
  return
}

func.func @memory_space(%data: memref<8xf32>) {
  // expected-warning @below {{it is not in the default memory space}}
  %a = memref.alloc() : memref<8xf32, 1>
  linalg.exp ins(%data : memref<8xf32>) outs(%a : memref<8xf32, 1>)
  linalg.tanh ins(%a : memref<8xf32, 1>) outs(%data : memref<8xf32>)
  return
}

// CHECK: note: declare what 'my.keep' does with --op-semantics
func.func @escapes() {
  // expected-warning @below {{it escapes through 'my.keep'}}
  %a = memref.alloc() : memref<8xf32>
  "my.keep"(%a) : (memref<8xf32>) -> ()
  return
}

func.func @clone(%data: memref<8xf32>) {
  // expected-warning @below {{it is made by 'bufferization.clone'}}
  %a = bufferization.clone %data : memref<8xf32> to memref<8xf32>
  linalg.tanh ins(%a : memref<8xf32>) outs(%data : memref<8xf32>)
  memref.dealloc %a : memref<8xf32>
  return
}

func.func @an_unused_buffer_just_goes(%n: index) {
  %a = memref.alloc(%n) : memref<?xf32>
  memref.dealloc %a : memref<?xf32>
  return
}
