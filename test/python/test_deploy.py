"""examples/deploy builds a program that computes the encoder without a heap."""

import subprocess
from pathlib import Path

import pytest
from mlir import ir

from mlir_memopt.execution import Settings, measure
from mlir_memopt.execution.inputs import make_argument
from mlir_memopt.execution.signature import read_signature
from mlir_memopt.toolchain import find_tool

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    directory = tmp_path_factory.mktemp("deploy")
    script = EXAMPLES / "deploy" / "build.sh"
    result = subprocess.run([script, directory], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    return directory


def undefined_symbols(path):
    command = [find_tool("llvm-nm"), "--undefined-only", "--just-symbol-name", path]
    return {name.partition("@")[0] for name in subprocess.check_output(command, text=True).split()}


def test_nothing_that_allocates_is_linked(built):
    needed = undefined_symbols(built / "encoder.o")
    assert {"expf"} <= needed <= {"erff", "expf", "memcpy", "memset"}
    needed_by_c = undefined_symbols(built / "encoder") - needed
    assert {name for name in needed_by_c if name[0] != "_"} <= {"abort", "read", "strlen", "write"}


def test_the_result_has_the_bits_of_the_original_under_the_jit(built):
    with ir.Context():
        module = ir.Module.parse((built / "planned.mlir").read_text())
        *inputs, _result, _workspace = read_signature(
            ir.SymbolTable(module.operation)["encoder"]
        ).arguments
    seeded = [make_argument(port, i, Settings(), positive=True) for i, port in enumerate(inputs)]
    data = b"".join(argument.block.data.tobytes() for argument in seeded)

    expected = measure((EXAMPLES / "encoder.mlir").read_text()).outputs["result 0"]
    assert not expected.has_nan
    assert subprocess.check_output([built / "encoder"], input=data) == expected.data


def test_short_input_is_refused(built):
    result = subprocess.run([built / "encoder"], input=b"1234", capture_output=True)
    assert (result.returncode, result.stdout) == (1, b"")
    assert b"expected the input and the weights" in result.stderr
