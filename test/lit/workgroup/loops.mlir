// RUN: memopt-opt %s --memopt-plan --allow-unregistered-dialect | FileCheck %s

!floats = memref<64xf32, #gpu.address_space<workgroup>>

gpu.module @kernels {
  // CHECK-LABEL: func @barrier_on_the_back_edge(
  // CHECK-SAME: memref<256xi8
  gpu.func @barrier_on_the_back_edge(%v: f32, %i: index, %n: index) workgroup(%a: !floats, %b: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    affine.for %k = 0 to %n {
      memref.store %v, %a[%t] : !floats
      gpu.barrier
      %from_a = memref.load %a[%i] : !floats
      gpu.barrier
      memref.store %v, %b[%t] : !floats
      gpu.barrier
      %from_b = memref.load %b[%i] : !floats
      gpu.barrier
    }
    gpu.return
  }

  // CHECK-LABEL: func @no_barrier_on_the_back_edge(
  // CHECK-NOT: xi8
  gpu.func @no_barrier_on_the_back_edge(%v: f32, %i: index, %n: index) workgroup(%a: !floats, %b: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    affine.for %k = 0 to %n {
      memref.store %v, %a[%t] : !floats
      gpu.barrier
      %from_a = memref.load %a[%i] : !floats
      gpu.barrier
      memref.store %v, %b[%t] : !floats
      gpu.barrier
      %from_b = memref.load %b[%i] : !floats
    }
    gpu.return
  }

  // CHECK-LABEL: func @read_before_it_is_written(
  // CHECK-NOT: xi8
  gpu.func @read_before_it_is_written(%v: f32, %i: index, %n: index) workgroup(%a: !floats, %b: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    affine.for %k = 0 to %n {
      %from_a = memref.load %a[%i] : !floats
      gpu.barrier
      memref.store %v, %a[%t] : !floats
      gpu.barrier
      memref.store %v, %b[%t] : !floats
      gpu.barrier
      %from_b = memref.load %b[%i] : !floats
      gpu.barrier
    }
    gpu.return
  }

  // CHECK-LABEL: func @set_before_the_loop(
  // CHECK-NOT: xi8
  gpu.func @set_before_the_loop(%v: f32, %i: index, %n: index) workgroup(%a: !floats, %b: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    memref.store %v, %a[%t] : !floats
    gpu.barrier
    affine.for %k = 0 to %n {
      %from_a = memref.load %a[%i] : !floats
      gpu.barrier
      memref.store %v, %b[%t] : !floats
      gpu.barrier
      %from_b = memref.load %b[%i] : !floats
      gpu.barrier
    }
    gpu.return
  }

  // CHECK-LABEL: func @epilogue(
  // CHECK-SAME: memref<256xi8
  gpu.func @epilogue(%v: f32, %i: index, %n: index) workgroup(%a: !floats, %b: !floats) kernel {
    %t = gpu.thread_id x
    affine.for %k = 0 to %n {
      memref.store %v, %a[%t] : !floats
      gpu.barrier
      %from_a = memref.load %a[%i] : !floats
      gpu.barrier
    }
    memref.store %v, %b[%t] : !floats
    gpu.barrier
    %from_b = memref.load %b[%i] : !floats
    gpu.return
  }

  // CHECK-LABEL: func @epilogue_without_a_barrier(
  // CHECK-NOT: xi8
  gpu.func @epilogue_without_a_barrier(%v: f32, %i: index, %n: index) workgroup(%a: !floats, %b: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    affine.for %k = 0 to %n {
      memref.store %v, %a[%t] : !floats
      gpu.barrier
      %from_a = memref.load %a[%i] : !floats
    }
    memref.store %v, %b[%t] : !floats
    gpu.barrier
    %from_b = memref.load %b[%i] : !floats
    gpu.return
  }

  // CHECK-LABEL: func @loop_that_runs(
  // CHECK-SAME: memref<256xi8
  gpu.func @loop_that_runs(%v: f32, %i: index) workgroup(%a: !floats, %b: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    memref.store %v, %a[%t] : !floats
    gpu.barrier
    %from_a = memref.load %a[%i] : !floats
    affine.for %k = 0 to 4 {
      gpu.barrier
    }
    memref.store %v, %b[%t] : !floats
    gpu.barrier
    %from_b = memref.load %b[%i] : !floats
    gpu.return
  }

  // CHECK-LABEL: func @loop_that_may_not_run(
  // CHECK-NOT: xi8
  gpu.func @loop_that_may_not_run(%v: f32, %i: index, %n: index) workgroup(%a: !floats, %b: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    memref.store %v, %a[%t] : !floats
    gpu.barrier
    %from_a = memref.load %a[%i] : !floats
    affine.for %k = 0 to %n {
      gpu.barrier
    }
    memref.store %v, %b[%t] : !floats
    gpu.barrier
    %from_b = memref.load %b[%i] : !floats
    gpu.return
  }

  // CHECK-LABEL: func @prologue_of_a_loop_that_may_not_run(
  // CHECK-NOT: xi8
  gpu.func @prologue_of_a_loop_that_may_not_run(%v: f32, %i: index, %n: index) workgroup(%a: !floats, %b: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    memref.store %v, %a[%t] : !floats
    affine.for %k = 0 to %n {
      gpu.barrier
      %from_a = memref.load %a[%i] : !floats
      gpu.barrier
    }
    memref.store %v, %b[%t] : !floats
    gpu.barrier
    %from_b = memref.load %b[%i] : !floats
    gpu.return
  }

  // CHECK-LABEL: func @inner_loop_that_may_not_run(
  // CHECK-NOT: xi8
  gpu.func @inner_loop_that_may_not_run(%v: f32, %i: index, %n: index) workgroup(%a: !floats, %b: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    affine.for %k = 0 to %n {
      memref.store %v, %a[%t] : !floats
      gpu.barrier
      %from_a = memref.load %a[%i] : !floats
      gpu.barrier
      memref.store %v, %b[%t] : !floats
      gpu.barrier
      %from_b = memref.load %b[%i] : !floats
      affine.for %inner = 0 to %n {
        gpu.barrier
      }
    }
    gpu.return
  }

  // CHECK-LABEL: func @fresh_in_each_iteration(
  // CHECK: memref<256xi8
  gpu.func @fresh_in_each_iteration(%v: f32, %i: index, %n: index) kernel {
    %t = gpu.thread_id x
    affine.for %k = 0 to %n {
      %a = memref.alloc() : !floats
      memref.store %v, %a[%t] : !floats
      gpu.barrier
      %from_a = memref.load %a[%i] : !floats
      gpu.barrier
      %b = memref.alloc() : !floats
      memref.store %v, %b[%t] : !floats
      gpu.barrier
      %from_b = memref.load %b[%i] : !floats
      gpu.barrier
    }
    gpu.return
  }

  // CHECK-LABEL: func @fresh_without_a_barrier_between(
  // CHECK-NOT: xi8
  gpu.func @fresh_without_a_barrier_between(%v: f32, %i: index, %n: index) workgroup(%a: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    memref.store %v, %a[%t] : !floats
    gpu.barrier
    %from_a = memref.load %a[%i] : !floats
    gpu.barrier
    affine.for %k = 0 to %n {
      %b = memref.alloc() : !floats
      memref.store %v, %b[%t] : !floats
      gpu.barrier
      %from_b = memref.load %b[%i] : !floats
    }
    gpu.return
  }

  // CHECK-LABEL: func @handed_to_the_next_iteration(
  // CHECK: affine.for
  // CHECK: memref.alloc() : memref<64xf32
  gpu.func @handed_to_the_next_iteration(%v: f32, %i: index, %n: index) workgroup(%a: !floats, %c: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    %last = affine.for %k = 0 to %n iter_args(%previous = %a) -> !floats {
      gpu.barrier
      %b = memref.alloc() : !floats
      memref.store %v, %b[%t] : !floats
      %from_previous = memref.load %previous[%i] : !floats
      gpu.barrier
      affine.yield %b : !floats
    }
    gpu.barrier
    memref.store %v, %c[%t] : !floats
    gpu.return
  }

  // From here on: %a can share with %b only if each iteration provably sets all of it.

  // CHECK-LABEL: func @unknown_number_of_threads(
  // CHECK-NOT: xi8
  gpu.func @unknown_number_of_threads(%v: f32, %i: index, %n: index) workgroup(%a: !floats) kernel {
    %t = gpu.thread_id x
    affine.for %k = 0 to %n {
      memref.store %v, %a[%t] : !floats
      gpu.barrier
      %from_a = memref.load %a[%i] : !floats
      gpu.barrier
      %b = memref.alloc() : !floats
      memref.store %v, %b[%t] : !floats
      gpu.barrier
      %from_b = memref.load %b[%i] : !floats
      gpu.barrier
    }
    gpu.return
  }

  // CHECK-LABEL: func @too_few_threads(
  // CHECK-NOT: xi8
  gpu.func @too_few_threads(%v: f32, %i: index, %n: index) workgroup(%a: !floats) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %t = gpu.thread_id x
    affine.for %k = 0 to %n {
      memref.store %v, %a[%t] : !floats
      gpu.barrier
      %from_a = memref.load %a[%i] : !floats
      gpu.barrier
      %b = memref.alloc() : !floats
      memref.store %v, %b[%t] : !floats
      gpu.barrier
      %from_b = memref.load %b[%i] : !floats
      gpu.barrier
    }
    gpu.return
  }

  // CHECK-LABEL: func @conditional_store(
  // CHECK-NOT: xi8
  gpu.func @conditional_store(%v: f32, %i: index, %n: index, %flag: i1) workgroup(%a: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    affine.for %k = 0 to %n {
      scf.if %flag {
        memref.store %v, %a[%t] : !floats
      }
      gpu.barrier
      %from_a = memref.load %a[%i] : !floats
      gpu.barrier
      %b = memref.alloc() : !floats
      memref.store %v, %b[%t] : !floats
      gpu.barrier
      %from_b = memref.load %b[%i] : !floats
      gpu.barrier
    }
    gpu.return
  }

  // CHECK-LABEL: func @filled_by_every_thread(
  // CHECK-SAME: memref<256xi8
  gpu.func @filled_by_every_thread(%v: f32, %i: index, %n: index) workgroup(%a: !floats) kernel {
    %t = gpu.thread_id x
    affine.for %k = 0 to %n {
      linalg.fill ins(%v : f32) outs(%a : !floats)
      gpu.barrier
      %from_a = memref.load %a[%i] : !floats
      gpu.barrier
      %b = memref.alloc() : !floats
      memref.store %v, %b[%t] : !floats
      gpu.barrier
      %from_b = memref.load %b[%i] : !floats
      gpu.barrier
    }
    gpu.return
  }

  // CHECK-LABEL: func @threads_take_turns(
  // CHECK-SAME: memref<256xi8
  gpu.func @threads_take_turns(%v: f32, %i: index, %n: index) workgroup(%a: !floats) kernel attributes {known_block_size = array<i32: 24, 1, 1>} {
    %t = gpu.thread_id x
    %c64 = arith.constant 64 : index
    %threads = gpu.block_dim x
    affine.for %k = 0 to %n {
      scf.for %e = %t to %c64 step %threads {
        memref.store %v, %a[%e] : !floats
      }
      gpu.barrier
      %from_a = memref.load %a[%i] : !floats
      gpu.barrier
      %b = memref.alloc() : !floats
      memref.store %v, %b[%t] : !floats
      gpu.barrier
      %from_b = memref.load %b[%i] : !floats
      gpu.barrier
    }
    gpu.return
  }

  // CHECK-LABEL: func @turns_with_gaps(
  // CHECK-NOT: xi8
  gpu.func @turns_with_gaps(%v: f32, %i: index, %n: index) workgroup(%a: !floats) kernel attributes {known_block_size = array<i32: 24, 1, 1>} {
    %t = gpu.thread_id x
    %c32 = arith.constant 32 : index
    %c64 = arith.constant 64 : index
    affine.for %k = 0 to %n {
      scf.for %e = %t to %c64 step %c32 {
        memref.store %v, %a[%e] : !floats
      }
      gpu.barrier
      %from_a = memref.load %a[%i] : !floats
      gpu.barrier
      %b = memref.alloc() : !floats
      memref.store %v, %b[%t] : !floats
      gpu.barrier
      %from_b = memref.load %b[%i] : !floats
      gpu.barrier
    }
    gpu.return
  }

  // CHECK-LABEL: func @read_while_it_is_set(
  // CHECK-NOT: xi8
  gpu.func @read_while_it_is_set(%v: f32, %i: index, %n: index) workgroup(%a: !floats) kernel attributes {known_block_size = array<i32: 16, 1, 1>} {
    %t = gpu.thread_id x
    %c16 = arith.constant 16 : index
    %c64 = arith.constant 64 : index
    affine.for %k = 0 to %n {
      scf.for %e = %t to %c64 step %c16 {
        memref.store %v, %a[%e] : !floats
        %from_a2 = memref.load %a[%i] : !floats
      }
      gpu.barrier
      %from_a = memref.load %a[%i] : !floats
      gpu.barrier
      %b = memref.alloc() : !floats
      memref.store %v, %b[%t] : !floats
      gpu.barrier
      %from_b = memref.load %b[%i] : !floats
      gpu.barrier
    }
    gpu.return
  }

  // CHECK-LABEL: func @two_elements_each(
  // CHECK-SAME: memref<256xi8
  gpu.func @two_elements_each(%v: f32, %i: index, %n: index) workgroup(%a: !floats) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %t = gpu.thread_id x
    affine.for %k = 0 to %n {
      affine.for %e = 0 to 2 {
        affine.store %v, %a[%e * 32 + symbol(%t)] : !floats
      }
      gpu.barrier
      %from_a = memref.load %a[%i] : !floats
      gpu.barrier
      %b = memref.alloc() : !floats
      memref.store %v, %b[%t] : !floats
      gpu.barrier
      %from_b = memref.load %b[%i] : !floats
      gpu.barrier
    }
    gpu.return
  }

  // CHECK-LABEL: func @vector_each(
  // CHECK-SAME: memref<256xi8
  gpu.func @vector_each(%v: f32, %i: index, %n: index) workgroup(%a: !floats) kernel attributes {known_block_size = array<i32: 16, 1, 1>} {
    %t = gpu.thread_id x
    %c4 = arith.constant 4 : index
    %at = arith.muli %t, %c4 : index
    %four = vector.broadcast %v : f32 to vector<4xf32>
    affine.for %k = 0 to %n {
      vector.store %four, %a[%at] : !floats, vector<4xf32>
      gpu.barrier
      %from_a = memref.load %a[%i] : !floats
      gpu.barrier
      %b = memref.alloc() : !floats
      memref.store %v, %b[%t] : !floats
      gpu.barrier
      %from_b = memref.load %b[%i] : !floats
      gpu.barrier
    }
    gpu.return
  }

  // CHECK-LABEL: func @row_and_column(
  // CHECK-SAME: memref<256xi8
  gpu.func @row_and_column(%v: f32, %i: index, %n: index) workgroup(%a: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    %c8 = arith.constant 8 : index
    %row = arith.divui %t, %c8 : index
    %column = arith.remui %t, %c8 : index
    %square = memref.expand_shape %a [[0, 1]] output_shape [8, 8] : !floats into memref<8x8xf32, #gpu.address_space<workgroup>>
    affine.for %k = 0 to %n {
      memref.store %v, %square[%column, %row] : memref<8x8xf32, #gpu.address_space<workgroup>>
      gpu.barrier
      %from_a = memref.load %a[%i] : !floats
      gpu.barrier
      %b = memref.alloc() : !floats
      memref.store %v, %b[%t] : !floats
      gpu.barrier
      %from_b = memref.load %b[%i] : !floats
      gpu.barrier
    }
    gpu.return
  }

  // CHECK-LABEL: func @diagonal(
  // CHECK-NOT: xi8
  gpu.func @diagonal(%v: f32, %i: index, %n: index) workgroup(%a: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    %c8 = arith.constant 8 : index
    %row = arith.divui %t, %c8 : index
    %column = arith.divui %t, %c8 : index
    %square = memref.expand_shape %a [[0, 1]] output_shape [8, 8] : !floats into memref<8x8xf32, #gpu.address_space<workgroup>>
    affine.for %k = 0 to %n {
      memref.store %v, %square[%column, %row] : memref<8x8xf32, #gpu.address_space<workgroup>>
      gpu.barrier
      %from_a = memref.load %a[%i] : !floats
      gpu.barrier
      %b = memref.alloc() : !floats
      memref.store %v, %b[%t] : !floats
      gpu.barrier
      %from_b = memref.load %b[%i] : !floats
      gpu.barrier
    }
    gpu.return
  }

  // CHECK-LABEL: func @set_by_some_threads(
  // CHECK-NOT: xi8
  gpu.func @set_by_some_threads(%v: f32, %i: index, %n: index, %flag: i1) workgroup(%a: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    affine.for %k = 0 to %n {
      scf.if %flag {
        affine.for %inner = 0 to 2 {
          memref.store %v, %a[%t] : !floats
          %from_a2 = memref.load %a[%i] : !floats
        }
      }
      gpu.barrier
      gpu.barrier
      %b = memref.alloc() : !floats
      memref.store %v, %b[%t] : !floats
      gpu.barrier
      %from_b = memref.load %b[%i] : !floats
      gpu.barrier
    }
    gpu.return
  }

  // CHECK-LABEL: func @loop_that_never_runs(
  // CHECK-NOT: xi8
  gpu.func @loop_that_never_runs(%v: f32, %i: index) workgroup(%a: !floats, %b: !floats) kernel {
    memref.store %v, %a[%i] : !floats
    affine.for %k = 0 to 0 {
      gpu.barrier
    }
    memref.store %v, %b[%i] : !floats
    gpu.return
  }

  // The lighter buffer is at the head, so its life is the one that is stretched.
  // CHECK-LABEL: func @heavy_tail(
  // CHECK-NOT: xi8
  gpu.func @heavy_tail(%v: f32, %n: index) workgroup(%a: memref<8xf32, #gpu.address_space<workgroup>>, %b: !floats) kernel {
    affine.for %k = 0 to %n {
      linalg.fill ins(%v : f32) outs(%a : memref<8xf32, #gpu.address_space<workgroup>>)
      gpu.barrier
      linalg.fill ins(%v : f32) outs(%b : !floats)
    }
    gpu.return
  }

  // CHECK-LABEL: func @loop_is_the_first_op(
  // CHECK-SAME: memref<256xi8
  gpu.func @loop_is_the_first_op(%v: f32, %n: index) workgroup(%a: !floats, %b: !floats) kernel {
    affine.for %k = 0 to %n {
      linalg.fill ins(%v : f32) outs(%a : !floats)
      gpu.barrier
      linalg.fill ins(%v : f32) outs(%b : !floats)
      gpu.barrier
    }
    gpu.return
  }

  // CHECK-LABEL: func @read_after_the_loop(
  // CHECK-NOT: xi8
  gpu.func @read_after_the_loop(%v: f32, %i: index, %n: index) workgroup(%a: !floats, %b: !floats) kernel {
    affine.for %k = 0 to %n {
      linalg.fill ins(%v : f32) outs(%b : !floats)
      gpu.barrier
      linalg.fill ins(%v : f32) outs(%a : !floats)
      gpu.barrier
    }
    %from_b = memref.load %b[%i] : !floats
    gpu.return
  }

  // CHECK-LABEL: func @loop_of_branches(
  // CHECK-NOT: xi8
  gpu.func @loop_of_branches(%v: f32, %i: index, %again: i1) workgroup(%a: !floats) kernel {
    memref.store %v, %a[%i] : !floats
    gpu.barrier
    scf.execute_region {
      cf.br ^body
    ^body:
      %b = memref.alloc() : !floats
      memref.store %v, %b[%i] : !floats
      cf.cond_br %again, ^body, ^done
    ^done:
      scf.yield
    }
    gpu.return
  }

  // CHECK-LABEL: func @barrier_in_a_while_loop(
  // CHECK-NOT: xi8
  gpu.func @barrier_in_a_while_loop(%v: f32, %again: i1) workgroup(%a: !floats, %b: !floats) kernel {
    scf.while : () -> () {
      scf.condition(%again)
    } do {
      linalg.fill ins(%v : f32) outs(%a : !floats)
      gpu.barrier
      linalg.fill ins(%v : f32) outs(%b : !floats)
      gpu.barrier
      scf.yield
    }
    gpu.return
  }

  // CHECK-LABEL: func @barrier_at_the_top(
  // CHECK-SAME: memref<256xi8
  gpu.func @barrier_at_the_top(%v: f32, %n: index) workgroup(%a: !floats, %b: !floats) kernel {
    affine.for %k = 0 to %n {
      gpu.barrier
      linalg.fill ins(%v : f32) outs(%a : !floats)
      gpu.barrier
      linalg.fill ins(%v : f32) outs(%b : !floats)
    }
    gpu.return
  }

  // In the body of a gpu.launch, the fourth argument would be a thread id.
  // CHECK-LABEL: func @fourth_argument_as_the_index(
  // CHECK-NOT: xi8
  gpu.func @fourth_argument_as_the_index(%v: f32, %i: index, %n: index, %j: index) workgroup(%a: !floats, %b: !floats) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    affine.for %k = 0 to %n {
      memref.store %v, %a[%j] : !floats
      gpu.barrier
      %from_a = memref.load %a[%i] : !floats
      gpu.barrier
      linalg.fill ins(%v : f32) outs(%b : !floats)
      gpu.barrier
    }
    gpu.return
  }

  // CHECK-LABEL: func @fresh_in_an_inner_loop(
  // CHECK: memref<256xi8
  gpu.func @fresh_in_an_inner_loop(%v: f32, %n: index) workgroup(%b: !floats) kernel {
    affine.for %k = 0 to %n {
      affine.for %j = 0 to 64 {
        %a = memref.alloc() : !floats
        memref.store %v, %a[%j] : !floats
        gpu.barrier
        linalg.fill ins(%v : f32) outs(%b : !floats)
        gpu.barrier
      }
    }
    gpu.return
  }
}

// CHECK-LABEL: func @threads_of_a_function(
// CHECK: memref<256xi8
func.func @threads_of_a_function(%v: f32, %n: index) attributes {gpu.known_block_size = array<i32: 64, 1, 1>} {
  %t = gpu.thread_id x
  %a = memref.alloc() : !floats
  %b = memref.alloc() : !floats
  affine.for %k = 0 to %n {
    memref.store %v, %a[%t] : !floats
    gpu.barrier
    memref.store %v, %b[%t] : !floats
    gpu.barrier
  }
  return
}

// CHECK-LABEL: func @heavy_tail_of_a_callee(
// CHECK-NOT: xi8
func.func @heavy_tail_of_a_callee(%v: f32, %i: index) {
  %unused = memref.alloc() : memref<8xf32, #gpu.address_space<workgroup>>
  %a = memref.alloc() : memref<8xf32, #gpu.address_space<workgroup>>
  %b = memref.alloc() : !floats
  memref.store %v, %a[%i] : memref<8xf32, #gpu.address_space<workgroup>>
  gpu.barrier
  memref.store %v, %b[%i] : !floats
  return
}

// CHECK-LABEL: func @caller(
func.func @caller(%v: f32, %i: index) {
  func.call @heavy_tail_of_a_callee(%v, %i) : (f32, index) -> ()
  func.call @heavy_tail_of_a_callee(%v, %i) : (f32, index) -> ()
  return
}
