"""The whole pipeline on a real model."""

import re
from pathlib import Path

import pytest
from harness import assert_same, optimize

from mlir_memopt.diagnostics import MemoptError

ENCODER = Path(__file__).parents[2] / "examples" / "encoder.mlir"


def test_the_encoder_keeps_its_bits_in_far_less_memory():
    before, after = assert_same(ENCODER.read_text())
    assert after.peak <= 600_000 < before.peak / 5
    assert after.mallocs <= 2


def test_the_peak_that_a_missed_budget_names_can_be_had():
    with pytest.raises(MemoptError) as missed:
        optimize(ENCODER.read_text(), "memopt-pipeline{budget=1KiB}")
    error = missed.value.diagnostic
    assert all(note.location.frames[0].file == "examples/encoder.py" for note in error.notes[:4])
    best = int(re.search(r"\((\d+) bytes\)", error.message)[1])
    _, after = assert_same(ENCODER.read_text(), f"memopt-pipeline{{budget={best}}}", dry=True)
    assert after.peak <= best
