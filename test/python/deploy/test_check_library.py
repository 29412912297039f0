"""`memopt-check` finds what is wrong with a library, and with what it is given."""

import subprocess

import numpy as np
import pytest
from mlir import ir

from mlir_memopt import compile_model

MODEL = """
func.func @main(%x: memref<?xf32>, %by: f16, %steps: memref<3xi8>, %y: memref<2xf32>
                {bufferize.result}) -> f32 {
  %c0 = arith.constant 0 : index
  %factor = arith.extf %by : f16 to f32
  %first = memref.load %x[%c0] : memref<?xf32>
  %scaled = arith.mulf %first, %factor : f32
  linalg.fill ins(%scaled : f32) outs(%y : memref<2xf32>)
  linalg.add ins(%steps, %steps : memref<3xi8>, memref<3xi8>) outs(%steps : memref<3xi8>)
  return %scaled : f32
}"""
GIVEN = ["--arg=0=x.npy", "--arg=1=0.5", "--arg=2=steps.npy"]


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("check")
    (directory / "model.mlir").write_text(MODEL)
    (directory / "other.mlir").write_text(MODEL.replace("mulf", "addf"))
    module = ir.Module.parse(MODEL, ir.Context())
    compile_model(module, directory, io="pointers", max_shapes={0: [8]})
    compile_model(module, directory, name="fixed", shapes={0: [4]})
    arrays = {"x": [3.0, 1.0], "long": [0.0] * 9, "steps": [1, -2, 3], "y": [1.5, 1.501]}
    for name, values in arrays.items():
        np.save(directory / name, values)
    return directory


def check(directory, *arguments):
    command = ["memopt-check", *arguments]
    result = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    return result.returncode, result.stdout + result.stderr


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        (["model.mlir", "--library=libmodel.a"], 0, "model_run: same bits"),
        (["model.mlir", "--library=libfixed.a"], 0, "fixed_run: same bits"),
        (["other.mlir", "--library=libmodel.a"], 1, "in the library, argument 3 differs in 2 of 2"),
        (["libmodel.a", *GIVEN, "--expect=2=y.npy", "--tolerance=0.01"], 0, "at most 0.001 from"),
        (["libmodel.a", *GIVEN, "--expect=2=y.npy"], 1, "output 2 is off by more than"),
        (["libmodel.a", *GIVEN, "--arg=0=long.npy", "--expect=2=y.npy"], 1, "returns 1: size 0"),
        (["libmodel.a", *GIVEN, "--expect=1=y.npy"], 1, "has the shape [3], and not [2]"),
        (["model.mlir", "--arg=2=x.npy"], 1, "holds float64 in the shape [2], which argument 2"),
        (["libmodel.a", "--expect=0=model.h"], 1, "is no array from numpy.save"),
        (["libmodel.a"], 1, "nothing to compare the library with"),
    ],
    ids=lambda value: value[:16] if isinstance(value, str) else "",
)
def test_verdicts(directory, arguments, code, said):
    status, output = check(directory, *arguments)
    assert (status, said in output) == (code, True), output


def test_a_library_that_breaks_its_promises(directory, tmp_path):
    (tmp_path / "model.h").write_text((directory / "model.h").read_text())
    (tmp_path / "model.c").write_text("""
      int model_run(float *x, long size, short by, char *steps) { x[0] = steps[3] = 9; return 0; }
    """)
    subprocess.run("cc -c -fPIC model.c && ar rc libmodel.a model.o", shell=True, cwd=tmp_path)
    code, output = check(directory, "model.mlir", "--library", tmp_path / "libmodel.a")
    assert (code, "changes input_0" in output, "writes outside input_2" in output) == (
        1,
        True,
        True,
    )
