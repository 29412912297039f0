"""Finds LLVM's programs, which the wheels on PyPI keep off the PATH."""

import os
import shutil
from importlib.util import find_spec
from pathlib import Path


def tool_directories() -> list[Path]:
    """The `bin` directories of the `mlir` and `llvm` packages, found without importing them."""
    specs = (find_spec(package) for package in ("mlir", "llvm"))
    roots = [root for spec in specs if spec for root in spec.submodule_search_locations or ()]
    return [directory for root in roots if (directory := Path(root, "bin")).is_dir()]


def find_tool(name: str) -> str | None:
    """A program that came with the bindings, or else the one on the PATH."""
    directories = [*map(str, tool_directories()), *os.get_exec_path()]
    return shutil.which(name, path=os.pathsep.join(directories))
