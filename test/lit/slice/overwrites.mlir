// A loop writes its output over an input that dies in it. The call keeps `%in` whole.

// RUN: memopt-opt %s --memopt-slice='min-slice-bytes=1 max-work=100' | FileCheck %s
// RUN: memopt-check %s --memopt-slice='min-slice-bytes=1 max-work=100'

!v = memref<101xf32>
!wide = memref<101x4xf32>
!at0 = memref<100xf32, strided<[1]>>
!at1 = memref<100xf32, strided<[1], offset: 1>>
!anywhere = memref<80xf32, strided<[1], offset: ?>>

func.func private @produce(%x: !v, %in: !v) {
  linalg.exp ins(%x : !v) outs(%in : !v)
  return
}

// CHECK-LABEL: @over_a_dying_input
// CHECK:         %[[IN:.*]] = memref.alloc() {alignment = 256 : i64} : memref<101xf32>
// CHECK:         scf.for
// CHECK:         return %[[IN]]
func.func @over_a_dying_input(%x: !v) -> !v {
  %in = memref.alloc() : !v
  call @produce(%x, %in) : (!v, !v) -> ()
  %t = memref.alloc() : !v
  %out = memref.alloc() {alignment = 256} : !v
  linalg.tanh ins(%in : !v) outs(%t : !v)
  linalg.exp ins(%t : !v) outs(%out : !v)
  memref.dealloc %in : !v
  return %out : !v
}

// CHECK-LABEL: @fill_of_the_output_joins_the_loop
// CHECK:         %[[IN:.*]] = memref.alloc() : memref<101xf32>
// CHECK:         scf.for
// CHECK:           linalg.fill
// CHECK:         return %[[IN]]
func.func @fill_of_the_output_joins_the_loop(%x: !v) -> !v {
  %zero = arith.constant 0.0 : f32
  %in = memref.alloc() : !v
  call @produce(%x, %in) : (!v, !v) -> ()
  %t = memref.alloc() : !wide
  linalg.broadcast ins(%in : !v) outs(%t : !wide) dimensions = [1]
  %out = memref.alloc() : !v
  linalg.fill ins(%zero : f32) outs(%out : !v)
  linalg.reduce { arith.addf } ins(%t : !wide) outs(%out : !v) dimensions = [1]
  return %out : !v
}

// CHECK-LABEL: @output_is_started_before_the_loop
// CHECK-COUNT-2: memref.alloc() : memref<101xf32>
// CHECK:         scf.for
func.func @output_is_started_before_the_loop(%x: !v) -> !v {
  %in = memref.alloc() : !v
  %out = memref.alloc() : !v
  call @produce(%x, %out) : (!v, !v) -> ()
  call @produce(%out, %in) : (!v, !v) -> ()
  %t = memref.alloc() : !wide
  linalg.broadcast ins(%in : !v) outs(%t : !wide) dimensions = [1]
  linalg.reduce { arith.addf } ins(%t : !wide) outs(%out : !v) dimensions = [1]
  return %out : !v
}

// CHECK-LABEL: @output_is_started_by_a_call_in_between
// CHECK-COUNT-2: memref.alloc() : memref<101xf32>
// CHECK:         scf.for
func.func @output_is_started_by_a_call_in_between(%x: !v, %y: !v) -> !v {
  %in = memref.alloc() : !v
  %out = memref.alloc() : !v
  call @produce(%x, %in) : (!v, !v) -> ()
  %t = memref.alloc() : !wide
  linalg.broadcast ins(%in : !v) outs(%t : !wide) dimensions = [1]
  call @produce(%y, %out) : (!v, !v) -> ()
  linalg.reduce { arith.addf } ins(%t : !wide) outs(%out : !v) dimensions = [1]
  return %out : !v
}

// CHECK-LABEL: @output_is_started_by_two_ops_in_between
// CHECK-COUNT-2: memref.alloc() : memref<101xf32>
// CHECK:         scf.for
func.func @output_is_started_by_two_ops_in_between(%x: !v, %y: !v) -> (!v, f32) {
  %c3 = arith.constant 3 : index
  %in = memref.alloc() : !v
  %out = memref.alloc() : !v
  call @produce(%x, %in) : (!v, !v) -> ()
  %t = memref.alloc() : !wide
  linalg.broadcast ins(%in : !v) outs(%t : !wide) dimensions = [1]
  linalg.abs ins(%y : !v) outs(%out : !v)
  %element = memref.load %out[%c3] : !v
  linalg.reduce { arith.addf } ins(%t : !wide) outs(%out : !v) dimensions = [1]
  return %out, %element : !v, f32
}

// CHECK-LABEL: @input_is_used_afterwards
// CHECK-COUNT-2: memref.alloc() : memref<101xf32>
// CHECK:         scf.for
func.func @input_is_used_afterwards(%x: !v) -> (!v, !v) {
  %in = memref.alloc() : !v
  call @produce(%x, %in) : (!v, !v) -> ()
  %t = memref.alloc() : !v
  %out = memref.alloc() : !v
  linalg.tanh ins(%in : !v) outs(%t : !v)
  linalg.exp ins(%t : !v) outs(%out : !v)
  return %in, %out : !v, !v
}

// The call has to make way, and ends up after the loop.
// CHECK-LABEL: @input_is_used_in_between
// CHECK-COUNT-2: memref.alloc() : memref<101xf32>
// CHECK:         scf.for
func.func @input_is_used_in_between(%x: !v, %seen: !v {llvm.noalias}) -> !v {
  %in = memref.alloc() : !v
  call @produce(%x, %in) : (!v, !v) -> ()
  %t = memref.alloc() : memref<101xf64>
  %out = memref.alloc() : !v
  linalg.copy ins(%in : !v) outs(%t : memref<101xf64>)
  call @produce(%in, %seen) : (!v, !v) -> ()
  linalg.copy ins(%t : memref<101xf64>) outs(%out : !v)
  return %out : !v
}

// CHECK-LABEL: @input_is_read_after_the_output_is_written
// CHECK-COUNT-2: memref.alloc() : memref<101xf32>
func.func @input_is_read_after_the_output_is_written(%x: !v, %seen: !v {llvm.noalias}) -> !v {
  %in = memref.alloc() : !v
  call @produce(%x, %in) : (!v, !v) -> ()
  %t = memref.alloc() : !v
  %out = memref.alloc() : !v
  linalg.tanh ins(%in : !v) outs(%t : !v)
  linalg.exp ins(%t : !v) outs(%out : !v)
  linalg.add ins(%t, %in : !v, !v) outs(%seen : !v)
  return %out : !v
}

// CHECK-LABEL: @input_is_also_loaded_by_a_body
// CHECK-COUNT-2: memref.alloc() : memref<101xf32>
// CHECK:         scf.for
func.func @input_is_also_loaded_by_a_body(%x: !v) -> !v {
  %c0 = arith.constant 0 : index
  %in = memref.alloc() : !v
  call @produce(%x, %in) : (!v, !v) -> ()
  %t = memref.alloc() : memref<101xf64>
  %out = memref.alloc() : !v
  linalg.map ins(%in : !v) outs(%t : memref<101xf64>) (%element: f32, %old: f64) {
    %first = memref.load %in[%c0] : !v
    %sum = arith.addf %element, %first : f32
    %wide = arith.extf %sum : f32 to f64
    linalg.yield %wide : f64
  }
  linalg.copy ins(%t : memref<101xf64>) outs(%out : !v)
  return %out : !v
}

// A slice would overwrite the first element of the next one's input.
// CHECK-LABEL: @output_runs_ahead_of_the_input
// CHECK-COUNT-2: memref.alloc() : memref<101xf32>
// CHECK:         scf.for
func.func @output_runs_ahead_of_the_input(%x: !v) -> !at1 {
  %in = memref.alloc() : !v
  call @produce(%x, %in) : (!v, !v) -> ()
  %t = memref.alloc() : memref<100xf64>
  %out = memref.alloc() : !v
  %early = memref.subview %in[0] [100] [1] : !v to !at0
  %late = memref.subview %out[1] [100] [1] : !v to !at1
  linalg.copy ins(%early : !at0) outs(%t : memref<100xf64>)
  linalg.copy ins(%t : memref<100xf64>) outs(%late : !at1)
  return %late : !at1
}

// CHECK-LABEL: @output_is_at_an_unknown_offset
// CHECK-COUNT-2: memref.alloc() : memref<101xf32>
// CHECK:         scf.for
func.func @output_is_at_an_unknown_offset(%x: !v, %n: index) -> !anywhere {
  %in = memref.alloc() : !v
  call @produce(%x, %in) : (!v, !v) -> ()
  %t = memref.alloc() : memref<80xf64>
  %out = memref.alloc() : !v
  %early = memref.subview %in[0] [80] [1] : !v to memref<80xf32, strided<[1]>>
  %late = memref.subview %out[%n] [80] [1] : !v to !anywhere
  linalg.copy ins(%early : memref<80xf32, strided<[1]>>) outs(%t : memref<80xf64>)
  linalg.copy ins(%t : memref<80xf64>) outs(%late : !anywhere)
  return %late : !anywhere
}

// CHECK-LABEL: @output_is_transposed
// CHECK-COUNT-2: memref.alloc() : memref<101x101xf32>
// CHECK:         scf.for
func.func @output_is_transposed(%x: memref<101x101xf32>) -> (memref<101x101xf32>, f32) {
  %c3 = arith.constant 3 : index
  %in = memref.alloc() : memref<101x101xf32>
  linalg.exp ins(%x : memref<101x101xf32>) outs(%in : memref<101x101xf32>)
  %element = memref.load %in[%c3, %c3] : memref<101x101xf32>
  %t = memref.alloc() : memref<101x101xf64>
  %turned = memref.alloc() : memref<101x101xf64>
  %out = memref.alloc() : memref<101x101xf32>
  linalg.copy ins(%in : memref<101x101xf32>) outs(%t : memref<101x101xf64>)
  linalg.transpose ins(%t : memref<101x101xf64>) outs(%turned : memref<101x101xf64>) permutation = [1, 0]
  linalg.copy ins(%turned : memref<101x101xf64>) outs(%out : memref<101x101xf32>)
  return %out, %element : memref<101x101xf32>, f32
}

// CHECK-LABEL: @output_has_another_element_type
// CHECK:         %[[OUT:.*]] = memref.alloc() : memref<101xi32>
// CHECK:         scf.for
// CHECK:         return %[[OUT]]
func.func @output_has_another_element_type(%x: !v) -> memref<101xi32> {
  %in = memref.alloc() : !v
  call @produce(%x, %in) : (!v, !v) -> ()
  %t = memref.alloc() : memref<101xf64>
  %out = memref.alloc() : memref<101xi32>
  linalg.copy ins(%in : !v) outs(%t : memref<101xf64>)
  linalg.copy ins(%t : memref<101xf64>) outs(%out : memref<101xi32>)
  return %out : memref<101xi32>
}

// CHECK-LABEL: @two_outputs_and_one_input
// CHECK-COUNT-2: memref.alloc() : memref<101xf32>
// CHECK-NOT:     memref.alloc() : memref<101xf32>
// CHECK:         scf.for
func.func @two_outputs_and_one_input(%x: !v) -> (!v, !v) {
  %in = memref.alloc() : !v
  call @produce(%x, %in) : (!v, !v) -> ()
  %t = memref.alloc() : !v
  %a = memref.alloc() : !v
  %b = memref.alloc() : !v
  linalg.tanh ins(%in : !v) outs(%t : !v)
  linalg.exp ins(%t : !v) outs(%a : !v)
  linalg.negf ins(%t : !v) outs(%b : !v)
  return %a, %b : !v, !v
}

// If the op that starts `%b` joined the loop, it would read `%in` after `%a` has replaced it.
// CHECK-LABEL: @second_output_is_started_from_the_first_input
// CHECK:         linalg.abs
// CHECK:         scf.for
func.func @second_output_is_started_from_the_first_input(%x: !v) -> (!v, !v) {
  %in = memref.alloc() : !v
  %other = memref.alloc() : !v
  call @produce(%x, %in) : (!v, !v) -> ()
  call @produce(%in, %other) : (!v, !v) -> ()
  %t = memref.alloc() : memref<101xf64>
  %a = memref.alloc() : !v
  %b = memref.alloc() : !v
  linalg.map ins(%in, %other : !v, !v) outs(%t : memref<101xf64>) (%left: f32, %right: f32, %old: f64) {
    %sum = arith.addf %left, %right : f32
    %wide = arith.extf %sum : f32 to f64
    linalg.yield %wide : f64
  }
  linalg.copy ins(%t : memref<101xf64>) outs(%a : !v)
  linalg.abs ins(%in : !v) outs(%b : !v)
  linalg.map ins(%a, %b, %t : !v, !v, memref<101xf64>) outs(%b : !v) (%left: f32, %right: f32, %unused: f64, %old: f32) {
    %sum = arith.addf %left, %right : f32
    linalg.yield %sum : f32
  }
  return %a, %b : !v, !v
}

// CHECK-LABEL: @input_is_read_with_a_halo
// CHECK-COUNT-2: memref.alloc() : memref<101xf32>
// CHECK:         scf.for
func.func @input_is_read_with_a_halo(%x: !v) -> !at0 {
  %in = memref.alloc() : !v
  call @produce(%x, %in) : (!v, !v) -> ()
  %t = memref.alloc() : memref<100xf32>
  %out = memref.alloc() : !v
  %early = memref.subview %in[0] [100] [1] : !v to !at0
  %late = memref.subview %in[1] [100] [1] : !v to !at1
  %start = memref.subview %out[0] [100] [1] : !v to !at0
  linalg.sub ins(%early, %late : !at0, !at1) outs(%t : memref<100xf32>)
  %u = memref.alloc() : memref<100xf32>
  linalg.tanh ins(%t : memref<100xf32>) outs(%u : memref<100xf32>)
  linalg.add ins(%t, %u : memref<100xf32>, memref<100xf32>) outs(%start : !at0)
  return %start : !at0
}

// CHECK-LABEL: @every_slice_writes_all_of_the_output
// CHECK-COUNT-2: memref.alloc() : memref<101xf32>
// CHECK:         scf.for
func.func @every_slice_writes_all_of_the_output(%x: !v) -> !v {
  %in = memref.alloc() : !v
  call @produce(%x, %in) : (!v, !v) -> ()
  %t = memref.alloc() : memref<101x101xf32>
  %out = memref.alloc() : !v
  linalg.broadcast ins(%in : !v) outs(%t : memref<101x101xf32>) dimensions = [1]
  linalg.reduce ins(%t : memref<101x101xf32>) outs(%out : !v) dimensions = [0] (%new: f32, %old: f32) {
    linalg.yield %new : f32
  }
  return %out : !v
}

// CHECK-LABEL: @input_has_another_name
// CHECK-COUNT-2: memref.alloc() : memref<101xf32>
// CHECK:         scf.for
func.func @input_has_another_name(%x: !v) -> (!v, f32) {
  %c3 = arith.constant 3 : index
  %in = memref.alloc() : !v
  %slot = memref.alloca() : memref<!v>
  memref.store %in, %slot[] : memref<!v>
  call @produce(%x, %in) : (!v, !v) -> ()
  %t = memref.alloc() : !v
  %out = memref.alloc() : !v
  linalg.tanh ins(%in : !v) outs(%t : !v)
  linalg.exp ins(%t : !v) outs(%out : !v)
  %again = memref.load %slot[] : memref<!v>
  %element = memref.load %again[%c3] : !v
  return %out, %element : !v, f32
}

// CHECK-LABEL: @two_loops_in_one_buffer
// CHECK:         %[[IN:.*]] = memref.alloc() : memref<101xf32>
// CHECK-NOT:     memref.alloc() : memref<101xf32>
// CHECK:         return %[[IN]]
func.func @two_loops_in_one_buffer(%x: !v) -> !v {
  %in = memref.alloc() : !v
  call @produce(%x, %in) : (!v, !v) -> ()
  %t = memref.alloc() : !v
  %middle = memref.alloc() : !v
  linalg.tanh ins(%in : !v) outs(%t : !v)
  linalg.negf ins(%t : !v) outs(%middle : !v)
  call @produce(%middle, %middle) : (!v, !v) -> ()
  %u = memref.alloc() : !v
  %out = memref.alloc() : !v
  linalg.tanh ins(%middle : !v) outs(%u : !v)
  linalg.negf ins(%u : !v) outs(%out : !v)
  return %out : !v
}

// Later slices of the op that starts `%out` would load what earlier ones had overwritten.
// CHECK-LABEL: @start_of_the_output_loads_from_the_input
// CHECK-COUNT-2: memref.alloc() : memref<101xf32>
// CHECK:         scf.for
func.func @start_of_the_output_loads_from_the_input(%x: !v) -> !v {
  %last = arith.constant 100 : index
  %in = memref.alloc() : !v
  call @produce(%x, %in) : (!v, !v) -> ()
  %t = memref.alloc() : !wide
  linalg.broadcast ins(%in : !v) outs(%t : !wide) dimensions = [1]
  %out = memref.alloc() : !v
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%out : !v) {
  ^bb0(%unused: f32):
    %i = linalg.index 0 : index
    %mirrored = arith.subi %last, %i : index
    %element = memref.load %in[%mirrored] : !v
    linalg.yield %element : f32
  }
  linalg.reduce { arith.addf } ins(%t : !wide) outs(%out : !v) dimensions = [1]
  return %out : !v
}
