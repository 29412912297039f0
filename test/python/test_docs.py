"""The code in README.md and docs/ runs. tools/run_docs.py explains how to mark a block."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def run_docs(page):
    command = [sys.executable, ROOT / "tools" / "run_docs.py", page]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, request):
    if "MEMOPT_FRONTEND_PYTHON" in os.environ:
        request.getfixturevalue("frontend_python")
    result = run_docs(page)
    assert result.returncode == 0, result.stdout[-1000:] + result.stderr


@pytest.mark.parametrize(
    ("block", "message"),
    [
        ("sh\nfalse | cat\ntrue", "page.md:3: error: exit code 1"),
        ("console\n$ echo \\\n a\na\n$ echo b\nc", "lacks 'c':\nb"),
        ("python\nassert 0", 'page.md", line 4'),
    ],
    ids=["sh", "console", "python"],
)
def test_a_failing_block_fails_its_page(tmp_path, block, message):
    (tmp_path / "page.md").write_text(f"Text.\n\n```{block}\n```\n")
    result = run_docs(tmp_path / "page.md")
    assert result.returncode == 1
    assert message in result.stderr


def test_a_mark_applies_to_the_next_block_only(tmp_path):
    (tmp_path / "page.md").write_text(
        "<!-- not run: it fails -->\n```sh\nfalse\n```\n"
        "<!-- file: shown -->\n```sh\none\n```\n"
        "<!-- file: hidden\ntwo\n-->\n```console\n$ cat shown hidden\none\ntwo\n```\n"
    )
    result = run_docs(tmp_path / "page.md")
    assert (result.returncode, result.stdout.count("running")) == (0, 1)
