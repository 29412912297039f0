"""torch-mlir's `tm_tensor` ops, with and without torch-mlir at hand."""

import subprocess
from importlib.util import find_spec

import pytest

SCAN = """
func.func @main(%x: tensor<16x64xf32>, %zeros: tensor<16xf32>) -> tensor<16x64xf32> {
  %e = tensor.empty() : tensor<16x64xf32>
  %s:2 = tm_tensor.scan dimension(1) inclusive(true) ins(%x : tensor<16x64xf32>)
      outs(%e, %zeros : tensor<16x64xf32>, tensor<16xf32>) {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tm_tensor.yield %c : f32
  } -> tensor<16x64xf32>, tensor<16xf32>
  %y = math.tanh %s#0 : tensor<16x64xf32>
  return %y : tensor<16x64xf32>
}
"""
IN_TORCH_MLIR = """
import torch
from torch_mlir import fx
import mlir_memopt

class Model(torch.nn.Module):
    def forward(self, x):
        return torch.cumsum(x * 2, 1) + 1

module = fx.export_and_import(Model(), torch.zeros(16, 64), output_type="linalg-on-tensors")
assert "tm_tensor.scan" in str(module)
print(mlir_memopt.analyze(module))
mlir_memopt.optimize(module)
assert "tensor" not in str(module)
"""


def run(*command):
    return subprocess.run(command, input=SCAN, text=True, capture_output=True)


def test_tm_tensor_is_lowered_where_torch_mlir_is_installed(frontend_python, monkeypatch):
    monkeypatch.setenv("MEMOPT_TORCH_PYTHON", frontend_python)
    assert "same bits" in run("memopt-check", "-").stdout
    assert "<stdin>:4" in run("memopt-report", "-").stdout


def test_tm_tensor_is_lowered_in_the_process_of_torch_mlir(frontend_python):
    assert "@main: peak" in run(frontend_python, "-c", IN_TORCH_MLIR).stdout


@pytest.mark.skipif(find_spec("torch_mlir") is not None, reason="torch-mlir is installed")
def test_tm_tensor_gets_one_error_with_the_cure(monkeypatch):
    monkeypatch.delenv("MEMOPT_TORCH_PYTHON", raising=False)
    errors = run("memopt-report", "-").stderr
    assert "first run: torch-mlir-opt --tm-tensor-bufferize" in errors
    assert errors.count("error:") == 1 and "note:" not in errors
