import os
from pathlib import Path

import mlir_memopt.lit

root = Path(__file__).resolve().parents[2]

config.name = "memopt"
config.excludes = ["Inputs"]
config.suffixes = {".test"}
config.test_source_root = str(root / "test" / "lit")
config.test_exec_root = lit_config.params.get("output", str(root / "build" / "lit"))
config.substitutions.append(("%examples", f'"{root / "examples"}"'))
# lit's own cat and diff overwrite PYTHONPATH for the rest of a test, unless `env` shields it.
config.substitutions += [(f"(?<= ){tool} ", f"env {tool} ") for tool in ("cat", "diff")]

# CMake names the directories of its staged commands and of the user's own LLVM tools.
tool_dirs = os.environ.get("MEMOPT_TOOL_DIRS", "").split(os.pathsep)
mlir_memopt.lit.configure(config, filter(None, tool_dirs))
