"""The commands in docs/kernels.md print what the page says."""

import os
import re
import subprocess
import sysconfig
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_worked_examples(tmp_path):
    page = (ROOT / "docs" / "kernels.md").read_text()
    for program in re.findall(r"```mlir\n(.*?)```", page, re.DOTALL):
        (tmp_path / f"{re.search(r'func @(.*?)[(]', program)[1]}.mlir").write_text(program)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    steps = re.findall(r"^\$ (.*)\n((?:[^$`].*\n)*)", page, re.MULTILINE)
    assert len(steps) == 5
    for command, shown in steps:
        done = subprocess.run(
            command,
            shell=True,
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            capture_output=True,
            text=True,
            check=True,
        )
        assert (done.stdout + done.stderr).startswith(shown)
