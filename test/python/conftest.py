"""Puts the commands on the PATH, and finds the tools that only some tests need."""

import os
import shutil
import sysconfig
from pathlib import Path

import pytest

import mlir_memopt

# CMake names the directory of its staged commands.
_directories = [os.environ.get("MEMOPT_TOOL_DIRS"), sysconfig.get_path("scripts")]
os.environ["PATH"] = os.pathsep.join([*filter(None, _directories), *os.get_exec_path()])


def _require(program, advice):
    """The path of `program`. Without it the test is skipped, except in CI, where it fails."""
    path = shutil.which(program) if program else None
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(advice)
    return path


@pytest.fixture
def stock_mlir_opt():
    """An mlir-opt without the patches of the build on PyPI."""
    return _require("mlir-opt-22", "needs Debian's mlir-22-tools")


@pytest.fixture(scope="session")
def chromium():
    return _require("chromium", "needs chromium")


@pytest.fixture
def arm_gcc():
    return _require("arm-none-eabi-gcc", "needs gcc-arm-none-eabi and picolibc-arm-none-eabi")


@pytest.fixture
def qemu_arm():
    return _require("qemu-system-arm", "needs qemu-system-arm")


@pytest.fixture
def frontend_python(monkeypatch):
    """An interpreter with torch, torch-mlir and IREE. It imports the package under test."""
    monkeypatch.setenv("PYTHONPATH", str(Path(mlir_memopt.__file__).parents[1]), prepend=os.pathsep)
    advice = "set MEMOPT_FRONTEND_PYTHON to a Python with torch-mlir and iree-base-compiler"
    python = _require(os.environ.get("MEMOPT_FRONTEND_PYTHON"), advice)
    monkeypatch.setenv("MEMOPT_TORCH_PYTHON", python)
    return python


@pytest.fixture
def sample_passes(monkeypatch):
    """Makes the `sample-*` passes look installed, to this process and to the commands."""
    plugin = str(Path(__file__).parents[1] / "lit" / "driver" / "Inputs" / "plugin")
    monkeypatch.syspath_prepend(plugin)
    monkeypatch.setenv("PYTHONPATH", plugin, prepend=os.pathsep)
