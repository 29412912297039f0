#!/bin/sh
# Compiles ../encoder.mlir, links it to main.c, and leaves the program in DIRECTORY/encoder.
# Usage: build.sh DIRECTORY, with the Python environment of mlir-memopt active.
set -eu
here=$(dirname "$0")
out=${1:?usage: build.sh DIRECTORY}
mkdir -p "$out"

# pip leaves LLVM's programs inside their packages.
packages=$(python3 -c 'import sysconfig; print(sysconfig.get_path("platlib"))')
PATH=$packages/mlir/bin:$packages/llvm/bin:$PATH

# C has a main of its own. The result becomes an argument, and so does the arena.
sed 's/@main/@encoder/' "$here/../encoder.mlir" | memopt-opt -o "$out/planned.mlir" \
  --one-shot-bufferize='bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map' \
  --canonicalize --cse --canonicalize \
  --buffer-results-to-out-params='add-result-attr hoist-static-allocs modify-public-functions' \
  --memopt-pipeline=arena=argument

# Every shape is static, so each memref can be passed as a plain pointer.
mlir-opt "$out/planned.mlir" \
  --convert-linalg-to-loops --expand-strided-metadata --lower-affine --convert-scf-to-cf \
  --convert-math-to-llvm --convert-math-to-libm \
  --convert-func-to-llvm=use-bare-ptr-memref-call-conv --convert-to-llvm \
  --reconcile-unrealized-casts -o "$out/lowered.mlir"
mlir-translate --mlir-to-llvmir "$out/lowered.mlir" -o "$out/encoder.ll"
llc -O2 --relocation-model=pic --filetype=obj "$out/encoder.ll" -o "$out/encoder.o"

"${CC:-cc}" -O2 -Wall "$here/main.c" "$out/encoder.o" -lm -o "$out/encoder"
