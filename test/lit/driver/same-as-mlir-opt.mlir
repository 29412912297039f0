// DEFINE: %{flags} =
// DEFINE: %{compare} = mlir-opt %s %{flags} -o %t.theirs && memopt-opt %s %{flags} -o %t.ours \
// DEFINE:   && cmp %t.theirs %t.ours

// RUN: %{compare}
// REDEFINE: %{flags} = --mlir-print-op-generic --mlir-print-debuginfo
// RUN: %{compare}
// REDEFINE: %{flags} = --mlir-print-local-scope --mlir-print-debuginfo --mlir-pretty-debuginfo
// RUN: %{compare}
// REDEFINE: %{flags} = --mlir-use-nameloc-as-prefix --mlir-print-op-generic=false
// RUN: %{compare}
// REDEFINE: %{flags} = --mlir-print-skip-regions
// RUN: %{compare}
// REDEFINE: %{flags} = --mlir-elide-elementsattrs-if-larger 2
// RUN: %{compare}
// REDEFINE: %{flags} = --mlir-elide-resource-strings-if-larger=4
// RUN: %{compare}
// REDEFINE: %{flags} = --canonicalize='max-iterations=1 top-down=false' --emit-bytecode
// RUN: %{compare}

func.func @weights() -> (tensor<3xi8>, tensor<4xi8>) {
  %inline = arith.constant dense<[1, 2, 3]> : tensor<3xi8> loc("bias")
  %blob = arith.constant dense_resource<blob> : tensor<4xi8>
  return %inline, %blob : tensor<3xi8>, tensor<4xi8>
}

{-# dialect_resources: { builtin: { blob: "0x0100000001020304" } } #-}
