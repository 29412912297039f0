#!/usr/bin/env python3
"""Run the `sh`, `console` and `python` blocks of Markdown pages, with this Python's commands.

Each page starts in an empty directory that has a copy of `examples`. Its Python blocks share their
variables. In a `console` block, the lines below a `$ command` must be excerpts of its output.
A comment just before a block, which readers do not see, changes what is done with the block:

    <!-- not run: WHY -->   leave it out
    <!-- file: NAME -->     save it, in any language, for later blocks; if the comment has further
                            lines, save those instead
    <!-- frontends -->      run it alone, with $MEMOPT_FRONTEND_PYTHON; without that, leave it out
"""

import argparse
import contextlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parent.parent
MARK = re.compile(r"<!-- (not run|file|frontends)(?:: (\S[^\n]*?))?(?:\n(.*)| )-->\s*", re.DOTALL)
PROMPT = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
LANGUAGES = ("sh", "bash", "shell", "console", "python")


def steps(page):
    """(line, language, text, kind of mark, its argument) for each block, and for hidden files."""
    kind = argument = None
    for token in MarkdownIt().parse(page.read_text(encoding="utf-8")):
        if token.type == "fence":
            yield token.map[0] + 1, token.info.strip(), token.content, kind, argument
        mark = MARK.fullmatch(token.content) if token.type == "html_block" else None
        kind, argument, hidden = mark.groups() if mark else (None, None, None)
        if kind == "file" and hidden:
            yield token.map[0] + 1, "", hidden, kind, argument
            kind = None


def run_block(python, language, text):
    """What went wrong, if anything."""
    path = os.pathsep.join([str(Path(python).parent), *os.get_exec_path()])
    program = [python] if language == "python" else ["bash", "-eo", "pipefail"]
    for code, shown in PROMPT.findall(text) if language == "console" else [(text, "")]:
        result = subprocess.run(
            [*program, "-c", code],
            env=os.environ | {"PATH": path},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        if result.returncode:
            return f"exit code {result.returncode}:\n{result.stdout}"
        printed = iter(result.stdout.splitlines())
        for excerpt in shown.splitlines():
            if not any(excerpt in line for line in printed):
                return f"the output lacks '{excerpt}':\n{result.stdout}"
    return None


def run_page(page):
    variables = {"__name__": "__main__"}
    for line, language, text, kind, argument in steps(page):
        python = os.environ.get("MEMOPT_FRONTEND_PYTHON") if kind == "frontends" else sys.executable
        if kind == "file":
            Path(argument).parent.mkdir(parents=True, exist_ok=True)
            Path(argument).write_text(text, encoding="utf-8")
        elif kind != "not run" and python and language in LANGUAGES:
            print(f"{page}:{line}: running", flush=True)
            if language == "python" and kind is None:
                exec(compile("\n" * line + text, page, "exec"), variables)
            elif problem := run_block(python, language, text):
                sys.exit(f"{page}:{line}: error: {problem}")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("pages", nargs="+", type=lambda name: Path(name).resolve())
    for page in parser.parse_args().pages:
        if not page.is_file():
            parser.error(f"there is no page '{page}'")
        with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
            shutil.copytree(ROOT / "examples", "examples")
            run_page(page)


if __name__ == "__main__":
    main()
