"""The API on other projects' copies of the bindings, and other projects' passes and lit suites."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from mlir import ir
from mlir.passmanager import PassManager

from mlir_memopt import MemoptError, Pass, add_pass, optimize

HERE = Path(__file__).parents[1]
EXAMPLES = HERE.parents[1] / "examples"
STACK = """
func.func @main() {
  %a = memref.alloca() : memref<256xf32> loc("model.py":7:1)
  return
} loc("model.py":3:1)
"""


def use(python, package):
    return json.loads(subprocess.check_output([python, HERE / "embedded_user.py", package]))


@pytest.fixture(scope="module")
def reference():
    return use(sys.executable, "mlir")


def test_the_reference_results(reference):
    before, after = (reference["whole_pipeline"][when] for when in ("before", "after"))
    assert after["peak"] < before["peak"] / 10
    assert reference["inside_a_pass_manager"] == {"fits": True, "allocations": 0}
    assert "does not fit the budget of 8 B" in reference["missed_budget"]
    assert reference["upstream_deallocation"] == {"peak": 256, "is freed": True}
    assert reference["odd_names"] == [["n\\xfe", "a\\xff:1:2"], [None, "b:3:4"], [None, "é:5:6"]]


@pytest.mark.parametrize("package", ["torch_mlir", "iree.compiler"])
def test_another_copy_gives_the_same_program_and_figures(package, frontend_python, reference):
    def op_names(results):
        return re.findall(r'"(\w+\.\w+)"\(', results["whole_pipeline"]["text"])

    results = use(frontend_python, package)
    assert op_names(results) == op_names(reference)
    # The attributes of an op may be printed differently in each version.
    results["whole_pipeline"]["text"] = reference["whole_pipeline"]["text"]
    assert results == reference


def test_the_pytorch_example_names_its_own_lines(frontend_python):
    output = subprocess.check_output([frontend_python, "from_pytorch.py"], cwd=EXAMPLES, text=True)
    before, after = (
        float(number) * {"K": 1, "M": 1024}[unit]
        for number, unit in re.findall(r"@main: peak (\S+) (.)iB", output)
    )
    assert after < before / 4
    assert re.search(r"from_pytorch.py:\d+ .* hidden = self.expand\(x\)", output)
    assert "linear.py" not in output


def test_tensors_that_cannot_be_bufferized_are_an_error_at_their_op():
    with ir.Context() as context:
        context.allow_unregistered_dialects = True
        module = ir.Module.parse("""
          func.func @main(%x: tensor<4xf32>) {
            "my.use"(%x) : (tensor<4xf32>) -> () loc("model.py":7:1)
            return
          }""")
    with pytest.raises(MemoptError, match=r"model.py:7:1: error: cannot bufferize the tensors"):
        optimize(module)


def test_a_pass_may_fail_by_emitting_an_error():
    @dataclass(frozen=True)
    class NoStack(Pass):
        def run(self, operation):
            function = operation.regions[0].blocks[0].operations[0]
            function.entry_block.operations[0].location.emit_error("no stack here")

    with ir.Context():
        module, manager = ir.Module.parse(STACK), PassManager("builtin.module")
    add_pass(manager, NoStack())
    with pytest.raises(ir.MLIRError, match=r'"model.py":7:1: no stack here'):
        manager.run(module.operation)


def test_an_installed_package_adds_a_pass(tmp_path, monkeypatch):
    def memopt_opt(*flags):
        return subprocess.run(["memopt-opt", *flags], input=STACK, capture_output=True, text=True)

    assert "stack-limit" in memopt_opt("--stack-limit").stderr
    source = shutil.copytree(EXAMPLES / "plugin", tmp_path / "source")
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--no-build-isolation"]
    subprocess.run([*pip, "--target", tmp_path / "site", source], check=True)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)

    assert "the most that one call may take" in memopt_opt("--list-passes").stdout
    assert "memref.alloca" in memopt_opt("--stack-limit").stdout
    refusal = memopt_opt("-p", "builtin.module(func.func(stack-limit{max-bytes=1000}))")
    assert refusal.returncode == 1
    assert "model.py:3:1: error: @main needs too much stack: 1.00 KiB" in refusal.stderr


def test_an_existing_lit_suite_keeps_its_settings(tmp_path):
    (tmp_path / "lit.cfg.py").write_text(
        "import mlir_memopt.lit\n"
        "config.name, config.suffixes = 'theirs', ['.test']\n"
        "config.environment['PATH'] = '/usr/bin:/bin'\n"
        "mlir_memopt.lit.configure(config)\n"
    )
    (tmp_path / "theirs.test").write_text("RUN: %python -c pass | count 0\n")
    for name, expected in (("right", "memref.alloca"), ("wrong", "memref.view")):
        lines = f"// RUN: memopt-opt %s | FileCheck %s\n// CHECK: {expected}"
        (tmp_path / f"{name}.mlir").write_text(lines + STACK)
    lit = [sys.executable, "-c", "import lit.main; lit.main.main()", tmp_path]
    output = subprocess.run(lit, capture_output=True, text=True).stdout
    assert set(re.findall(r"(PASS|FAIL): theirs :: (\S+)", output)) == {
        ("PASS", "theirs.test"),
        ("PASS", "right.mlir"),
        ("FAIL", "wrong.mlir"),
    }
