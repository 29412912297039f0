"""Sets up a lit suite that tests with this package's commands. All of a `lit.cfg.py`:

import mlir_memopt.lit

config.name = "my-tests"
mlir_memopt.lit.configure(config)
"""

import os
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from lit.formats import ShTest

from mlir_memopt.toolchain import tool_directories

__all__ = ["configure"]


def configure(config: Any, tool_dirs: Iterable[str | Path] = ()) -> None:
    """Make `.mlir` files tests, whose RUN lines can use the commands and LLVM's tools by name.

    That is memopt-opt, memopt-report, memopt-check, mlir-opt, FileCheck, not, count and split-file;
    `%python` is this interpreter. `tool_dirs` are searched first, for an LLVM build of your own.
    A test format that the suite has already set is kept.
    """
    config.test_format = config.test_format or ShTest()
    config.suffixes = {*config.suffixes, ".mlir"}
    config.substitutions.append(("%python", f'"{sys.executable}"'))

    directories = [*tool_dirs, sysconfig.get_path("scripts"), *tool_directories()]
    path = [*map(str, directories), config.environment.get("PATH", os.defpath)]
    config.environment["PATH"] = os.pathsep.join(path)
    for variable in ("PYTHONPATH", "PYTHONHASHSEED", "MEMOPT_TRACEBACK"):
        if variable in os.environ:
            config.environment.setdefault(variable, os.environ[variable])
