import os
from pathlib import Path

import mlir_memopt.lit

config.name = "memopt"
config.excludes = ["Inputs"]
config.test_source_root = str(Path(__file__).parent)

root = Path(__file__).resolve().parents[2]
config.test_exec_root = lit_config.params.get("output", str(root / "build" / "lit"))
config.substitutions.append(("%examples", f'"{root / "examples"}"'))

# CMake passes the directories of its staged commands and of the user's own LLVM tools.
tool_dirs = lit_config.params.get("tool_dirs", "").split(os.pathsep)
mlir_memopt.lit.configure(config, filter(None, tool_dirs))
