// An empty marker stands for the default one.
// RUN: mlir-opt %s --split-input-file= --mlir-print-debuginfo -o %t.theirs
// RUN: memopt-opt %s --split-input-file= --mlir-print-debuginfo -o %t.ours
// RUN: cmp %t.theirs %t.ours

func.func private @first()

// -----

func.func private @second()

// -----

module @third {}
