// RUN: memopt-opt %s --memopt-thread-shape --split-input-file --verify-diagnostics
// RUN: not memopt-opt %s --memopt-thread-shape=target=nvidia 2>&1 | FileCheck %s

// CHECK: 'nvidia' is not one of amdgpu, nvgpu

func.func @conflict(%m: memref<64x64xf32>, %i: index) {
  // expected-note @below {{1x4 comes from this 'vector.load'}}
  %x = vector.load %m[%i, %i] {memopt.elements_per_thread = 4} : memref<64x64xf32>, vector<16x16xf32>
  // expected-note @below {{1x8 comes from this 'vector.load'}}
  %y = vector.load %m[%i, %i] {memopt.elements_per_thread = 8} : memref<64x64xf32>, vector<16x16xf32>
  // expected-error @below {{conflicting thread shapes for vector<16x16xf32>: 1x4 against 1x8}}
  %sum = arith.addf %x, %y : vector<16x16xf32>
  return
}

// -----

#matmul = {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>], iterator_types = ["parallel", "parallel", "reduction"]}
!half = vector<16x16xf16>
!sums = vector<16x16xf32>

func.func @accumulator_as_an_input(%a: !half, %b: !half, %c: !sums) {
  // expected-note @below {{4x1 comes from this 'vector.contract'}}
  %d = vector.contract #matmul %a, %b, %c : !half, !half into !sums
  // expected-error @below {{4x1 against 1x4}}
  %h = arith.truncf %d : !sums to !half
  // expected-note @below {{1x4 comes from this 'vector.contract'}}
  %e = vector.contract #matmul %h, %b, %c : !half, !half into !sums
  return
}

// -----

func.func @unknown(%m: memref<64x64xf32>, %i: index) {
  // expected-remark @below {{the thread shape of vector<16x16xf32> is unknown: no anchor reaches it}}
  %x = vector.load %m[%i, %i] : memref<64x64xf32>, vector<16x16xf32>
  %same_group = math.exp %x : vector<16x16xf32>
  return
}

// -----

#matmul = {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>], iterator_types = ["parallel", "parallel", "reduction"]}

func.func @no_instruction(%a: vector<4x4xf16>, %b: vector<4x4xf16>, %c: vector<4x4xf32>) {
  // expected-warning @below {{no matrix instruction of 'amdgpu' fits this contraction}}
  // expected-remark @below {{is unknown}}
  %d = vector.contract #matmul %a, %b, %c : vector<4x4xf16>, vector<4x4xf16> into vector<4x4xf32>
  return
}

// -----

func.func @does_not_divide(%m: memref<64x64xf32>, %i: index) {
  // expected-error @below {{gives each thread 1x3, which does not divide 16x16}}
  %x = vector.load %m[%i, %i] {memopt.elements_per_thread = 3} : memref<64x64xf32>, vector<16x16xf32>
  return
}

// -----

func.func @none_per_thread(%m: memref<64x64xf32>, %i: index) {
  // expected-error @below {{gives each thread 1x0}}
  %x = vector.load %m[%i, %i] {memopt.elements_per_thread = 0} : memref<64x64xf32>, vector<16x16xf32>
  return
}

// -----

func.func @too_few_lanes(%m: memref<64x64xf32>, %i: index) {
  // expected-error @below {{takes 128 lanes; the subgroup has 64}}
  %x = vector.load %m[%i, %i] {memopt.elements_per_thread = 2} : memref<64x64xf32>, vector<16x16xf32>
  return
}

// -----

func.func @wrong_kind_of_attribute(%m: memref<64x64xf32>, %i: index) {
  // expected-error @below {{must be an integer, or an array<i64> of length 2}}
  %x = vector.load %m[%i, %i] {memopt.elements_per_thread = "four"} : memref<64x64xf32>, vector<16x16xf32>
  return
}

// -----

func.func @wrong_op(%v: vector<16x16xf32>) {
  // expected-error @below {{belongs on a read or write of a fixed-size vector, not on 'math.exp'}}
  %e = math.exp %v {memopt.elements_per_thread = 4} : vector<16x16xf32>
  return
}
