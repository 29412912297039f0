"""From .pt2 and .onnx files. docs/serve-it.md takes a decode step through the same steps."""

import subprocess
from ctypes import c_ssize_t

import numpy as np
import pytest
from c_library import build

from mlir_memopt import MemoptError

EXPORT = """
import dataclasses, torch

@dataclasses.dataclass
class Result:
    squares: torch.Tensor

torch.export.register_dataclass(Result, serialized_type_name="elsewhere.Result")

class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.arange(12.0).view(4, 3).T)
        self.register_buffer("offset", torch.arange(4.0), persistent=False)
        self.register_buffer("table", torch.arange(9000))
        self.register_buffer("calls", torch.zeros(4))

    def forward(self, x, power, total):
        self.calls += 1
        total += x.sum(0)
        return Result((x @ self.weight + self.offset + self.table[5:9] + self.calls) ** power)

inputs, rows = (torch.zeros(5, 3), 2, torch.zeros(3)), {0: torch.export.Dim("rows", max=9)}
program = torch.export.export(Model(), inputs, dynamic_shapes=(rows, None, None))
torch.export.save(program, "model.pt2")
"""

WRITE_ONNX = """
import numpy, onnx.parser

for name, op in (("model", "Add"), ("lacking", "Mystery")):
    model = onnx.parser.parse_model(f'''
      <ir_version: 7, opset_import: ["": 13]>
      g (float[batch, length, 1] x, float[batch, length, 20000] y)
          => (float[batch, length, 20000] z) {{
        scaled = Mul(x, w)
        z = {op}(scaled, y)
      }}''')
    weight = numpy.arange(20000, dtype="f")
    model.graph.initializer.append(onnx.numpy_helper.from_array(weight, "w"))
    onnx.save(model, f"{name}.onnx")
"""


def test_a_program_with_state_bounds_and_a_foreign_result_type(frontend_python, tmp_path):
    subprocess.run([frontend_python, "-c", EXPORT], cwd=tmp_path, check=True)
    library = build(tmp_path / "model.pt2", tmp_path, io="pointers")
    names = [library.macros[f"INPUT_{number}_NAME"] for number in range(3)]
    assert (names, library.macros["OUTPUT_0_SHAPE"]) == (['"x"', '"total"', '"calls"'], "{9, 4}")

    x = np.arange(6, dtype=np.float32).reshape(2, 3)
    total, calls = np.zeros(3, np.float32), np.zeros(4, np.float32)
    squares, rows = library.tensor("OUTPUT_0"), np.zeros(1, int)
    for _ in range(2):
        assert library.call(x, c_ssize_t(2), total, calls, squares, rows) == 0
    expected = (x @ np.arange(12).reshape(4, 3).T + np.arange(4) + np.arange(5, 9) + 2) ** 2
    assert squares[: rows[0]].tolist() == expected.tolist()
    assert (total.tolist(), calls.tolist()) == ([6, 10, 14], [2] * 4)


def test_onnx_with_named_sizes_and_with_an_op_that_is_lacking(frontend_python, tmp_path):
    subprocess.run([frontend_python, "-c", WRITE_ONNX], cwd=tmp_path, check=True)
    library = build(tmp_path / "model.onnx", tmp_path, io="pointers", max_shapes={0: (1, 7, 1)})
    assert library.macros["INPUT_1_SHAPE"] == "{1, 7, 20000}"
    x, y = np.array([[2], [3]], np.float32), np.ones((2, 20000), np.float32)
    z, length = library.tensor("OUTPUT_0"), np.zeros(1, int)
    assert library.call(x, c_ssize_t(2), y, c_ssize_t(2), z, length) == 0
    assert z[0, : length[0]].tolist() == (x * np.arange(20000) + 1).tolist()

    with pytest.raises(MemoptError, match=r"(?s)Mystery.*export the model again"):
        build(tmp_path / "lacking.onnx", tmp_path)
