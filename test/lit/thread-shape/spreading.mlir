// RUN: memopt-opt %s --memopt-thread-shape=target=amdgpu | FileCheck %s
// RUN: memopt-opt %s --memopt-thread-shape --memopt-thread-shape | FileCheck %s

#matmul = {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>], iterator_types = ["parallel", "parallel", "reduction"]}
!half = vector<16x16xf16>
!sums = vector<16x16xf32>

// CHECK-LABEL: func @forward_and_backward(
// CHECK: arith.truncf{{.*}}[array<i64: 1, 4>]
// CHECK: math.exp{{.*}}[array<i64: 4, 1>]
func.func @forward_and_backward(%x: !sums, %b: !half, %c: !sums) {
  %a = arith.truncf %x : !sums to !half
  %d = vector.contract #matmul %a, %b, %c : !half, !half into !sums
  %e = math.exp %d : !sums
  return
}

// CHECK-LABEL: func @other_operand(
// CHECK: arith.constant{{.*}}[array<i64: 4, 1>]
func.func @other_operand(%a: !half, %b: !half, %c: !sums) {
  %d = vector.contract #matmul %a, %b, %c : !half, !half into !sums
  %k = arith.constant dense<2.0> : !sums
  %e = arith.mulf %d, %k : !sums
  return
}

// CHECK-LABEL: func @transposed_into_the_next_product(
// CHECK: vector.transpose{{.*}}[array<i64: 1, 4>]
// CHECK: arith.truncf{{.*}}[array<i64: 1, 4>]
func.func @transposed_into_the_next_product(%a: !half, %b: !half, %c: !sums) {
  %d = vector.contract #matmul %a, %b, %c : !half, !half into !sums
  %t = vector.transpose %d, [1, 0] : !sums to !sums
  %h = arith.truncf %t : !sums to !half
  %e = vector.contract #matmul %h, %b, %c : !half, !half into !sums
  return
}

// CHECK-LABEL: func @softmax(
// CHECK: vector.multi_reduction{{.*}}[array<i64: 4>]
// CHECK: vector.broadcast{{.*}}[array<i64: 1, 4>]
// CHECK: vector.transpose{{.*}}[array<i64: 4, 1>]
func.func @softmax(%a: !half, %b: !half, %c: !sums, %lowest: vector<16xf32>) {
  %d = vector.contract #matmul %a, %b, %c : !half, !half into !sums
  %max = vector.multi_reduction <maxnumf>, %d, %lowest [1] : !sums to vector<16xf32>
  %wide = vector.broadcast %max : vector<16xf32> to !sums
  %rows = vector.transpose %wide, [1, 0] : !sums to !sums
  %e = arith.subf %d, %rows : !sums
  return
}

// CHECK-LABEL: func @stretched_dimension(
// CHECK: math.exp{{.*}}[array<i64: 4, 1>]
// CHECK: vector.shape_cast{{.*}}[array<i64: 4>]
func.func @stretched_dimension(%a: !half, %b: !half, %c: !sums, %column: vector<16x1xf32>) {
  %e = math.exp %column : vector<16x1xf32>
  %flat = vector.shape_cast %e : vector<16x1xf32> to vector<16xf32>
  %wide = vector.broadcast %e : vector<16x1xf32> to !sums
  %d = vector.contract #matmul %a, %b, %wide : !half, !half into !sums
  return
}

// CHECK-LABEL: func @reshape_that_mixes_dimensions(
// CHECK: vector.shape_cast
// CHECK-NOT: thread_shape
func.func @reshape_that_mixes_dimensions(%a: !half, %b: !half, %c: !sums) {
  %d = vector.contract #matmul %a, %b, %c : !half, !half into !sums
  %flat = vector.shape_cast %d : !sums to vector<8x32xf32>
  return
}

// CHECK-LABEL: func @each_iter_arg_by_itself(
// CHECK: arith.constant{{.*}}[array<i64: 4, 1>]
// CHECK-NEXT: arith.constant dense<1.0
// CHECK: math.exp %{{[a-z0-9]*}} :
// CHECK: }{{.*}}[array<i64>, array<i64: 4, 1>, array<i64>]
// CHECK-NEXT: math.exp{{.*}}[array<i64: 4, 1>]
func.func @each_iter_arg_by_itself(%a: !half, %b: !half, %n: index) {
  %zero = arith.constant dense<0.0> : !sums
  %one = arith.constant dense<1.0> : !sums
  %r:3 = scf.for %k = %n to %n step %n iter_args(%count = %n, %c = %zero, %other = %one) -> (index, !sums, !sums) {
    %d = vector.contract #matmul %a, %b, %c : !half, !half into !sums
    %next = math.exp %other : !sums
    scf.yield %k, %d, %next : index, !sums, !sums
  }
  %e = math.exp %r#1 : !sums
  return
}

// CHECK-LABEL: func @from_a_result_back_into_the_loop(
// CHECK: math.exp{{.*}}[array<i64: 1, 4>]
func.func @from_a_result_back_into_the_loop(%a: !half, %b: !half, %c: !sums, %n: index) {
  %r = affine.for %k = 0 to 4 iter_args(%x = %a) -> !half {
    %e = math.exp %x : !half
    affine.yield %e : !half
  }
  %d = vector.contract #matmul %r, %b, %c : !half, !half into !sums
  return
}

// CHECK-LABEL: func @conditional_and_branch(
// CHECK: math.exp{{.*}}[array<i64: 4, 1>]
// CHECK: math.sqrt{{.*}}[array<i64: 4, 1>]
func.func @conditional_and_branch(%a: !half, %b: !half, %c: !sums, %flag: i1) {
  %d = vector.contract #matmul %a, %b, %c : !half, !half into !sums
  %r = scf.if %flag -> !sums {
    scf.yield %d : !sums
  } else {
    %e = math.exp %c : !sums
    scf.yield %e : !sums
  }
  cf.br ^next(%r : !sums)
^next(%x: !sums):
  %s = math.sqrt %x : !sums
  return
}

// CHECK-LABEL: func @one_against_many(
// CHECK: vector.load{{.*}}[array<i64: 1, 1>]
// CHECK: math.exp{{.*}}[array<i64: 1, 1>]
// CHECK: arith.addf{{.*}}[array<i64: 4, 1>]
func.func @one_against_many(%a: !half, %b: !half, %c: !sums, %m: memref<64x64xf32>, %i: index) {
  %d = vector.contract #matmul %a, %b, %c : !half, !half into !sums
  %x = vector.load %m[%i, %i] {memopt.elements_per_thread = 1} : memref<64x64xf32>, vector<1x16xf32>
  %e = math.exp %x : vector<1x16xf32>
  %wide = vector.broadcast %e : vector<1x16xf32> to !sums
  %sum = arith.addf %d, %wide : !sums
  return
}

// CHECK-LABEL: func @broadcast_at_the_user(
// CHECK: math.exp{{.*}}[array<i64: 1>]
// CHECK: arith.addf{{.*}}[array<i64: 4>]
// CHECK: arith.addf{{.*}}[array<i64: 8>]
func.func @broadcast_at_the_user(%m: memref<64xf32>, %i: index) {
  %v1 = vector.load %m[%i] {memopt.elements_per_thread = 1} : memref<64xf32>, vector<64xf32>
  %v4 = vector.load %m[%i] {memopt.elements_per_thread = 4} : memref<64xf32>, vector<64xf32>
  %v8 = vector.load %m[%i] {memopt.elements_per_thread = 8} : memref<64xf32>, vector<64xf32>
  %e = math.exp %v1 : vector<64xf32>
  %x = arith.addf %e, %v4 : vector<64xf32>
  %y = arith.addf %v8, %e : vector<64xf32>
  return
}

// CHECK-LABEL: func @stale_annotation(
// CHECK-NOT: thread_shape
func.func @stale_annotation(%v: !sums {memopt.thread_shape = array<i64: 4, 1>}) {
  %e = math.exp %v {memopt.thread_shape = [array<i64: 4, 1>]} : !sums
  return
}

// CHECK-LABEL: func @transposed_result(
// CHECK: vector.transpose{{.*}}[array<i64: 1, 4>]
func.func @transposed_result(%a: !half, %b: !half, %c: !sums) {
  %d = vector.contract #matmul %a, %b, %c : !half, !half into !sums
  %t = vector.transpose %d, [1, 0] : !sums to !sums
  return
}

// CHECK-LABEL: func @one_copy_of_a_stretched_dimension(
// CHECK: math.exp{{.*}}[array<i64: 1, 1>]
func.func @one_copy_of_a_stretched_dimension(%a: !half, %b: !half, %row: vector<1x16xf32>) {
  %e = math.exp %row : vector<1x16xf32>
  %wide = vector.broadcast %e : vector<1x16xf32> to !sums
  %d = vector.contract #matmul %a, %b, %wide : !half, !half into !sums
  return
}

// CHECK-LABEL: func @greater_need_wins(
// CHECK: math.exp{{.*}}[array<i64: 4>]
func.func @greater_need_wins(%m: memref<64xf32>, %i: index, %v: vector<64xf32>) {
  %e = math.exp %v : vector<64xf32>
  vector.store %e, %m[%i] {memopt.elements_per_thread = 1} : memref<64xf32>, vector<64xf32>
  vector.store %e, %m[%i] {memopt.elements_per_thread = 4} : memref<64xf32>, vector<64xf32>
  return
}

// CHECK-LABEL: func @read_keeps_its_shape(
// CHECK: vector.load{{.*}}[array<i64: 1>]
func.func @read_keeps_its_shape(%m: memref<64xf32>, %i: index) {
  %v = vector.load %m[%i] {memopt.elements_per_thread = 1} : memref<64xf32>, vector<64xf32>
  vector.store %v, %m[%i] {memopt.elements_per_thread = 4} : memref<64xf32>, vector<64xf32>
  return
}

// CHECK-LABEL: func @need_outweighs_the_other_operand(
// CHECK: math.exp{{.*}}[array<i64: 4>]
func.func @need_outweighs_the_other_operand(%m: memref<64xf32>, %i: index, %v: vector<64xf32>) {
  %v1 = vector.load %m[%i] {memopt.elements_per_thread = 1} : memref<64xf32>, vector<64xf32>
  %e = math.exp %v : vector<64xf32>
  %sum = arith.addf %e, %v1 : vector<64xf32>
  vector.store %e, %m[%i] {memopt.elements_per_thread = 4} : memref<64xf32>, vector<64xf32>
  return
}

// CHECK-LABEL: func @one_arrives_before_many(
// CHECK: arith.addf{{.*}}[array<i64: 4>]
func.func @one_arrives_before_many(%m: memref<64xf32>, %i: index) {
  %v1 = vector.load %m[%i] {memopt.elements_per_thread = 1} : memref<64xf32>, vector<64xf32>
  %v4 = vector.load %m[%i] {memopt.elements_per_thread = 4} : memref<64xf32>, vector<64xf32>
  %sum = arith.addf %v1, %v4 : vector<64xf32>
  return
}

// CHECK-LABEL: func @accumulator_of_a_reduction(
// CHECK: arith.constant{{.*}}[array<i64: 4>]
func.func @accumulator_of_a_reduction(%m: memref<64x64xf32>, %i: index) {
  %v = vector.load %m[%i, %i] {memopt.elements_per_thread = 4} : memref<64x64xf32>, !sums
  %zero = arith.constant dense<0.0> : vector<16xf32>
  %columns = vector.multi_reduction <add>, %v, %zero [0] : !sums to vector<16xf32>
  return
}

// CHECK-LABEL: func @from_and_to_a_scalar(
// CHECK: vector.broadcast{{.*}}[array<i64: 4, 1>]
// CHECK: vector.extract %{{[0-9]*}}[0, 0] : f32
func.func @from_and_to_a_scalar(%a: !half, %b: !half, %x: f32) {
  %c = vector.broadcast %x : f32 to !sums
  %d = vector.contract #matmul %a, %b, %c : !half, !half into !sums
  %first = vector.extract %d[0, 0] : f32 from !sums
  return
}
