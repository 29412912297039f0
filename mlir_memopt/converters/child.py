"""The script of the child process: `child.py MODULE REQUEST` calls that module's `convert`."""

import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

if __name__ == "__main__":
    # This directory as a package of its own, whose `__init__` does not run.
    package = sys.modules["converters"] = ModuleType("converters")
    package.__path__ = [str(Path(__file__).parent)]
    import_module("converters.protocol").serve(*sys.argv[1:])
