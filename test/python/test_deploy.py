"""examples/deploy builds a program that computes the encoder without a heap."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from mlir import ir

from mlir_memopt.execution import Settings, measure
from mlir_memopt.execution.inputs import make_argument
from mlir_memopt.execution.signature import read_signature
from mlir_memopt.toolchain import find_tool

EXAMPLES = Path(__file__).parents[2] / "examples"


def build(directory, *arguments):
    script = EXAMPLES / "deploy" / "build.sh"
    result = subprocess.run([script, directory, *arguments], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    return directory


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build(tmp_path_factory.mktemp("deploy"))


def undefined_symbols(path):
    command = [find_tool("llvm-nm"), "--undefined-only", "--just-symbol-name", path]
    listed = subprocess.check_output(command, text=True).split()
    return {name.partition("@")[0] for name in listed if not name.endswith(":")}


def test_nothing_that_allocates_is_linked(built):
    needed = undefined_symbols(built / "libmodel.a")
    assert {"expf"} <= needed <= {"erff", "expf", "memcpy", "memset"}
    needed_by_c = undefined_symbols(built / "encoder") - needed
    assert {name for name in needed_by_c if name[0] != "_"} <= {"abort", "read", "strlen", "write"}


def test_the_result_has_the_bits_of_the_original_under_the_jit(built):
    text = (EXAMPLES / "encoder.mlir").read_text()
    with ir.Context(), ir.Location.unknown():
        module = ir.Module.parse(text)
        types = ", ".join(
            f"%a{number}: {type}".replace("tensor", "memref")
            for number, type in enumerate(ir.SymbolTable(module.operation)["main"].type.inputs)
        )
        ports = read_signature(ir.Operation.parse(f"func.func @f({types}) {{ return }}")).arguments
    seeded = [make_argument(port, i, Settings(), positive=True) for i, port in enumerate(ports)]
    data = b"".join(argument.block.data.tobytes() for argument in seeded)

    expected = measure(text).outputs["result 0"]
    assert not expected.has_nan
    assert subprocess.check_output([built / "encoder"], input=data) == expected.data


def test_short_input_is_refused(built):
    result = subprocess.run([built / "encoder"], input=b"1234", capture_output=True)
    assert (result.returncode, result.stdout) == (1, b"")
    assert b"expected every input" in result.stderr


def test_another_model_with_a_mask(tmp_path):
    (tmp_path / "masked.mlir").write_text("""
    func.func @main(%mask: tensor<?xi1>, %x: tensor<?xf32>) -> tensor<?xf32> {
      %minus = arith.negf %x : tensor<?xf32>
      %y = arith.select %mask, %x, %minus : tensor<?xi1>, tensor<?xf32>
      return %y : tensor<?xf32>
    }""")
    build(tmp_path, tmp_path / "masked.mlir", "--shape", "0=50", "--shape", "1=50")
    mask, x = np.arange(50) % 3 == 0, np.arange(50, dtype=np.float32)
    output = subprocess.check_output([tmp_path / "masked"], input=mask.tobytes() + x.tobytes())
    assert output == np.where(mask, x, -x).tobytes()
