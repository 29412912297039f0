"""The demo's model is what tools/export_model.py makes of its PyTorch source."""

import re
import subprocess
from pathlib import Path

from mlir_memopt.execution import differences, measure

ROOT = Path(__file__).parents[2]
COMMITTED = ROOT / "examples" / "encoder.mlir"


def source_lines(text):
    return set(re.findall(r'loc\("([^"]+)":(\d+)', text))


def test_the_example_names_lines_that_compute_something():
    source = (ROOT / "examples" / "encoder.py").read_text().splitlines()
    places = source_lines(COMMITTED.read_text())
    assert not any(Path(file).is_absolute() for file, _ in places)
    named = [source[int(line) - 1] for file, line in places if file == "examples/encoder.py"]
    assert any("softmax" in line for line in named)
    assert all(re.match(r" {8,}(\w+ =|return) ", line) for line in named)


def test_a_fresh_export_computes_the_same(frontend_python, tmp_path):
    fresh = tmp_path / "encoder.mlir"
    script = ROOT / "tools" / "export_model.py"
    subprocess.run([frontend_python, script, "encoder", "-o", fresh], check=True)
    committed, exported = (measure(path.read_text()) for path in (COMMITTED, fresh))
    assert not committed.outputs["result 0"].has_nan
    assert differences(committed, exported) == []
