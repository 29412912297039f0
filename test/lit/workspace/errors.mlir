// RUN: memopt-opt %s --split-input-file --memopt-plan=arena=argument --verify-diagnostics -o /dev/null
// RUN: not memopt-opt %S/callees.mlir -p 'builtin.module(func.func(memopt-plan{arena=global}))' 2>&1 | FileCheck %s

// CHECK: callees.mlir:{{[0-9]+}}:1: error: arena=global changes the module around a function; do not nest this pass

func.func private @main_workspace_size() -> i32

// expected-error @below {{cannot add '@main_workspace_size' for the arena: the module already has that symbol}}
func.func @main() {
  return
}

// -----

func.func @already_planned(%data: memref<8xf32>, %workspace: memref<0xi8> {memopt.workspace})
    attributes {memopt.workspace_size = 0, memopt.workspace_alignment = 1} {
  // expected-warning @below {{the workspace of @already_planned was laid out by an earlier run}}
  %a = memref.alloc() : memref<8xf32>
  memref.copy %a, %data : memref<8xf32> to memref<8xf32>
  return
}
