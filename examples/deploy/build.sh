#!/bin/sh
# Compiles a model, links it to main.c, and leaves the program in DIRECTORY under the model's name.
# Usage: build.sh DIRECTORY [MODEL [FLAGS OF MEMOPT-COMPILE]]. The default is ../encoder.mlir.
set -eu
here=$(dirname "$0")
out=${1:?usage: build.sh DIRECTORY [MODEL [FLAGS]]}
model=${2:-$here/../encoder.mlir}
shift $(($# < 2 ? $# : 2))
name=$(basename "$model")

memopt-compile "$model" -o "$out" "$@"
"${CC:-cc}" -O2 -Wall -I"$out" "$here/main.c" "$out/libmodel.a" -lm -o "$out/${name%.*}"
