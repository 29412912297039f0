// RUN: memopt-opt %s --memopt-plan=arena=argument --verify-diagnostics | FileCheck %s --check-prefix=ARGUMENT --implicit-check-not=memref.alloc
// RUN: memopt-opt %s --memopt-plan=arena=global --verify-diagnostics | FileCheck %s --check-prefix=GLOBAL --implicit-check-not=memref.alloc --implicit-check-not=workspace
// RUN: memopt-check %s --memopt-plan=arena=argument | FileCheck %s --check-prefix=RUNS
// RUN: memopt-check %s --memopt-plan=arena=global | FileCheck %s --check-prefix=RUNS
// RUN: memopt-check %s --memopt-pipeline=arena=argument | FileCheck %s --check-prefix=RUNS

// RUNS-COUNT-5: mallocs: {{[0-9]+}} -> 0

// ARGUMENT:      func.func @chain_workspace_size() -> i64
// ARGUMENT-NEXT:   constant 512 : i64
// ARGUMENT:      func.func @chain_workspace_alignment() -> i64
// ARGUMENT-NEXT:   constant 128 : i64
// ARGUMENT:      func.func @chain(%{{.*}}: memref<64xf32>, %{{.*}}: memref<64xf32> {llvm.noalias}, %[[WORKSPACE:.*]]: memref<512xi8> {{{.*}}memopt.workspace})
// ARGUMENT-SAME:   memopt.workspace_alignment = 128 : i64, memopt.workspace_size = 512 : i64
// ARGUMENT-COUNT-3: memref.view %[[WORKSPACE]]
// GLOBAL:        memref.global "private" @chain_arena : memref<512xi8> = uninitialized {alignment = 128
// GLOBAL:        %[[ARENA:.*]] = memref.get_global @chain_arena
// GLOBAL-COUNT-3: memref.view %[[ARENA]]
func.func @chain(%in: memref<64xf32>, %out: memref<64xf32> {llvm.noalias}) {
  %a = memref.alloc() : memref<64xf32>
  linalg.exp ins(%in : memref<64xf32>) outs(%a : memref<64xf32>)
  %b = memref.alloc() {alignment = 128} : memref<64xf32>
  linalg.tanh ins(%a : memref<64xf32>) outs(%b : memref<64xf32>)
  %c = memref.alloc() : memref<64xf32>
  linalg.negf ins(%b : memref<64xf32>) outs(%c : memref<64xf32>)
  linalg.abs ins(%c : memref<64xf32>) outs(%out : memref<64xf32>)
  return
}

// Whether a model needs scratch must not change how it is called.
// ARGUMENT:      func.func @needs_nothing_workspace_size() -> i64
// ARGUMENT-NEXT:   constant 0 : i64
// ARGUMENT:      func.func @needs_nothing(%{{.*}}: f32, %{{.*}}: memref<0xi8>
// GLOBAL-NOT:    @needs_nothing_arena
// GLOBAL:        func.func @needs_nothing(%{{.*}}: f32) -> f32
func.func @needs_nothing(%x: f32) -> f32 {
  return %x : f32
}

// ARGUMENT:      func.func @for_c_workspace_size() -> i64 attributes {llvm.emit_c_interface
// ARGUMENT:      func.func @for_c_workspace_alignment() -> i64 attributes {llvm.emit_c_interface
func.func @for_c(%data: memref<4xf32>) attributes {llvm.emit_c_interface} {
  %a = memref.alloc() : memref<4xf32>
  linalg.exp ins(%data : memref<4xf32>) outs(%a : memref<4xf32>)
  linalg.tanh ins(%a : memref<4xf32>) outs(%data : memref<4xf32>)
  return
}

// ARGUMENT:      func.func @several_blocks({{.*}} memref<32xi8>
func.func @several_blocks(%data: memref<8xf32>, %again: i1) {
  %a = memref.alloc() : memref<8xf32>
  linalg.exp ins(%data : memref<8xf32>) outs(%a : memref<8xf32>)
  cf.cond_br %again, ^twice, ^done
^twice:
  linalg.exp ins(%a : memref<8xf32>) outs(%a : memref<8xf32>)
  cf.br ^done
^done:
  linalg.tanh ins(%a : memref<8xf32>) outs(%data : memref<8xf32>)
  memref.dealloc %a : memref<8xf32>
  return
}

// GLOBAL:        memref.global "private" @name_is_taken_arena1 : memref<16xi8>
memref.global "private" @name_is_taken_arena : memref<4xf32> = dense<2.0>
func.func @name_is_taken(%out: memref<4xf32>) {
  %state = memref.get_global @name_is_taken_arena : memref<4xf32>
  %a = memref.alloc() : memref<4xf32>
  linalg.exp ins(%state : memref<4xf32>) outs(%a : memref<4xf32>)
  linalg.tanh ins(%a : memref<4xf32>) outs(%out : memref<4xf32>)
  return
}
