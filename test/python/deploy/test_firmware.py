"""From a .tflite file to an emulated Cortex-M4, and to this machine."""

import re
import subprocess

import numpy as np
import pytest
from c_library import build
from tflite_model import (
    INPUT_SCALE,
    INPUT_SHAPE,
    INPUT_ZERO_POINT,
    make_layers,
    reference,
    write_model,
)

from mlir_memopt import MemoptError, compile_model

LAYERS = make_layers()
IMAGE = np.random.default_rng(1).integers(-128, 128, INPUT_SHAPE, np.int8)
SCORES, MULTIPLY_ACCUMULATES = reference(LAYERS, IMAGE)

FIRMWARE = """
#include <stdio.h>
#include <string.h>
#include "net.h"

static const NET_INPUT_0_TYPE image[] = {%s};
static _Alignas(NET_ARENA_ALIGNMENT) char arena[NET_ARENA_BYTES];
static volatile struct { uint32_t control, value, reload; } *const timer = (void *)0x40000000;

int main(void) {
  memcpy(arena + NET_INPUT_0_OFFSET, image, sizeof image);
  timer->reload = timer->value = UINT32_MAX;
  timer->control = 1;
  int status = net_run(arena);
  /* QEMU counts a nanosecond for each instruction, and the timer ticks every 40. */
  printf("%%d %%ld", status, 40 * (long)(UINT32_MAX - timer->value));
  for (int i = 0; i < NET_OUTPUT_0_BYTES; i++)
    printf(" %%d", (int8_t)arena[NET_OUTPUT_0_OFFSET + i]);
  return 0;
}
"""
MEMORY = {"flash": 0, "flash_size": 2**20, "ram": 0x20000000, "ram_size": 2**16}


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stderr
    return result


@pytest.fixture
def model(tmp_path):
    (tmp_path / "net.tflite").write_bytes(write_model(LAYERS))
    return tmp_path / "net.tflite"


@pytest.mark.parametrize("abi", ["soft", "hard"])
def test_a_cortex_m4_gives_the_bytes_of_tflite(model, tmp_path, arm_gcc, qemu_arm, abi):
    flags = ["--target", "cortex-m4", *["--hard-float"] * (abi == "hard")]
    built = run("memopt-compile", model, "--name", "net", "-o", tmp_path, *flags)
    assert "the batch of input 0 has no bound, and is taken as 1" in built.stderr
    assert re.search(r"RAM: +\d+ bytes.*\nflash: \d+ bytes", built.stdout)

    source, program = tmp_path / "main.c", tmp_path / "main.elf"
    source.write_text(FIRMWARE % ", ".join(map(str, IMAGE.flat)))
    run(
        *(arm_gcc, "-mcpu=cortex-m4", f"-mfloat-abi={abi}", "-O1", "-Wall", "-Werror"),
        *("--specs=picolibc.specs", "--oslib=semihost", "--crt0=hosted"),
        *(f"-Wl,--defsym=__{name}={value}" for name, value in MEMORY.items()),
        *(source, tmp_path / "libnet.a", "-o", program),
    )
    board = "-machine mps2-an386 -nographic -nic none -semihosting -icount shift=0"
    status, instructions, *scores = map(
        int, run(qemu_arm, *board.split(), "-kernel", program).stderr.splitlines()[-1].split()
    )
    assert (status, scores) == (0, list(SCORES.flat))
    assert len(set(scores)) == len(scores)  # They are not just clamped.
    assert MULTIPLY_ACCUMULATES < instructions < 12 * MULTIPLY_ACCUMULATES


def test_the_header_has_the_quantisation_and_uint8_ends_stay(tmp_path):
    (tmp_path / "net.tflite").write_bytes(write_model(LAYERS, "uint8"))
    library = build(tmp_path / "net.tflite", tmp_path)
    described = {
        "INPUT_0_NAME": '"image"',
        "INPUT_0_TYPE": "uint8_t",
        "INPUT_0_SHAPE": "{1, 16, 16, 3}",
        "INPUT_0_SCALE": "2.50000000e-01f",
        "INPUT_0_ZERO_POINT": "(121)",
        "OUTPUT_0_ZERO_POINT": "(131)",
    }
    assert described.items() <= library.macros.items()
    [scores] = library(IMAGE.astype(int) + 128)
    assert scores.tolist() == (SCORES.astype(int) + 128).tolist()


def test_float_ends_stay(tmp_path):
    (tmp_path / "net.tflite").write_bytes(write_model(LAYERS, "float32"))
    library = build(tmp_path / "net.tflite", tmp_path, io="pointers")
    [scores] = library((IMAGE.astype(np.float32) - INPUT_ZERO_POINT) * INPUT_SCALE)
    assert scores.tolist() == ((SCORES.astype(int) - 3) * 64.0).tolist()


def test_the_report_and_the_check_take_the_same_file(model):
    assert "memref<1x16x16x10xi32>" in run("memopt-report", model).stdout
    assert "@main: same bits" in run("memopt-check", model).stdout


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"", "it is no TensorFlow Lite model"),
        (write_model(LAYERS)[:100], "damaged or cut short"),
        (write_model(LAYERS, custom_op="Mystery"), "(?s)Mystery.*built-in ops only"),
    ],
    ids=["empty", "truncated", "custom-op"],
)
def test_a_bad_file_gets_its_cause(model, tmp_path, contents, message):
    model.write_bytes(contents)
    with pytest.raises(MemoptError, match=message):
        compile_model(model, tmp_path)


def test_a_missing_extra_gets_its_cure(model, tmp_path, monkeypatch):
    (tmp_path / "tflite.py").write_text("raise ModuleNotFoundError(name='tflite')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(MemoptError, match=r"pip install 'mlir-memopt\[tflite\]'"):
        compile_model(model, tmp_path)
