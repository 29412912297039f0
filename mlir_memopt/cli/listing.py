"""The text of `--list-passes`."""

import inspect
import re
import subprocess
from collections.abc import Iterator

from mlir_memopt.cli.messages import print_diagnostic
from mlir_memopt.diagnostics import Diagnostic, MemoptError
from mlir_memopt.pipeline.options import Option, options_of
from mlir_memopt.pipeline.registry import BUILT_IN, installed_passes, load_pass
from mlir_memopt.toolchain import find_tool

_HELP_COLUMN = 52


def list_passes() -> str:
    sections = {"Memory passes": BUILT_IN, "Passes of other packages": installed_passes()}
    lines = []
    for title, passes in sections.items():
        if passes:
            lines.append(f"{title}:")
        for name, target in sorted(passes.items()):
            lines += _describe(name, target)
    return "\n".join([*lines, _native_listing()])


def native_pass_names() -> list[str]:
    return re.findall(r"^  --([\w.-]+)", _native_listing(), re.MULTILINE)


def _describe(name: str, target: str) -> Iterator[str]:
    try:
        pass_class = load_pass(name, target)
    except MemoptError as error:  # One broken package should not hide the others.
        print_diagnostic(Diagnostic("warning", error.diagnostic.message))
        return
    summary = (inspect.getdoc(pass_class) or "").partition("\n")[0]
    yield f"{f'  --{name}':{_HELP_COLUMN}}-   {summary}"
    for option in options_of(pass_class):
        yield f"{f'    {option.name}={_placeholder(option)}':{_HELP_COLUMN}}- {_help(option)}"


def _placeholder(option: Option) -> str:
    if option.choices:
        return "|".join(option.choices)
    return "<value>" if option.custom_parse else f"<{getattr(option.type, '__name__', 'value')}>"


def _help(option: Option) -> str:
    default = str(option.default).lower() if option.type is bool else option.default
    return option.help if default in (None, "") else f"{option.help} (default: {default})"


def _native_listing() -> str:
    """The bindings cannot list their passes, but the mlir-opt of the same build can."""
    tool = find_tool("mlir-opt")
    if tool is None:
        return ""
    listing = subprocess.run([tool, "--list-passes"], capture_output=True, text=True).stdout
    return listing.replace("Passes:", "Upstream passes:", 1)
