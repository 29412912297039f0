"""Our output is the same on every run, and needs no patched build of MLIR."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
ENCODER = ROOT / "examples" / "encoder.mlir"
SLICING = "--memopt-pipeline=min-slice-bytes=64"
DIALECT_OF_OP = re.compile(r'"(\w+)\.[\w.]+"\(')

SMALL_PROGRAMS = {
    "split-lifetimes/lifetimes.mlir": "--memopt-split-lifetimes",
    "split-lifetimes/fills.mlir": "--memopt-split-lifetimes",
    "elide-copies/unchanged-target.mlir": "--memopt-elide-copies",
    "elide-copies/dying-source.mlir": "--memopt-elide-copies",
    "fold-views/read-at-source.mlir": "--memopt-fold-views",
    "fold-views/produce-at-target.mlir": "--memopt-fold-views",
    "inplace/heap.mlir": "--memopt-inplace",
    "alias/share.mlir": "--memopt-alias",
    "plan/arenas.mlir": "--memopt-plan",
}

TO_LLVM = [
    "--convert-linalg-to-loops",
    "--scf-forall-to-for",
    "--expand-strided-metadata",
    "--lower-affine",
    "--convert-scf-to-cf",
    "--convert-complex-to-standard",
    "--convert-math-to-libm",
    "--arith-expand",
    "--convert-vector-to-llvm",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
]


def run(*command, text="", seed="0"):
    environment = os.environ | {"PYTHONHASHSEED": seed}
    done = subprocess.run(command, input=text, text=True, capture_output=True, env=environment)
    assert done.returncode == 0, done.stderr
    return done


def read_small_program(name):
    # Upstream cannot lower a free in another memory space.
    return (ROOT / "test" / "lit" / name).read_text().replace("xf32, 1>", "xf32>")


def assert_lowers(mlir_opt, optimized):
    lowered = run(
        mlir_opt, "--split-input-file", *TO_LLVM, "--mlir-print-op-generic", text=optimized
    )
    assert set(DIALECT_OF_OP.findall(lowered.stdout)) == {"builtin", "llvm"}
    assert "unrealized_conversion_cast" not in lowered.stdout


@pytest.mark.parametrize("passes", ["--memopt-pipeline", SLICING])
def test_stock_mlir_lowers_the_encoder(stock_mlir_opt, passes):
    assert_lowers(stock_mlir_opt, run("memopt-opt", ENCODER, passes).stdout)


@pytest.mark.parametrize("name", SMALL_PROGRAMS)
def test_stock_mlir_lowers_what_each_pass_makes(stock_mlir_opt, name):
    optimized = run("memopt-opt", SMALL_PROGRAMS[name], text=read_small_program(name))
    assert_lowers(stock_mlir_opt, optimized.stdout)


def test_stock_mlir_lowers_what_the_pipeline_makes(stock_mlir_opt):
    text = "// -----\n".join(map(read_small_program, SMALL_PROGRAMS))
    optimized = run("memopt-opt", "--split-input-file", "--memopt-pipeline", text=text)
    assert_lowers(stock_mlir_opt, optimized.stdout)


@pytest.mark.parametrize("passes", [SLICING, "--memopt-alias"])
def test_output_and_remarks_are_the_same_under_every_hash_seed(passes):
    text = "// -----\n".join([ENCODER.read_text(), *map(read_small_program, SMALL_PROGRAMS)])
    flags = ["--split-input-file", "--memopt-remarks", "--mlir-print-debuginfo", passes]
    runs = [run("memopt-opt", *flags, text=text, seed=seed) for seed in ("0", "1", "random")]
    assert "memref.view" in runs[0].stdout
    assert len({(done.stdout, done.stderr) for done in runs}) == 1
