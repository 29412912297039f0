"""Command lines in LLVM's style: one dash or two, `--switch=false`, and passes as flags."""

import argparse
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from mlir_memopt import __version__
from mlir_memopt.diagnostics import MemoptError
from mlir_memopt.model.data_layout import INDEX_BITWIDTHS
from mlir_memopt.pipeline.options import parse_bool
from mlir_memopt.pipeline.spelling import did_you_mean

SPLIT_MARKER = "// -----"


def number(lowest: int = 0, highest: int = 2**63 - 1) -> Callable[[str], int]:
    """The `type` of a flag that takes a whole number."""

    def parse(text: str) -> int:
        if text.isdecimal() and lowest <= int(text) <= highest:
            return int(text)
        raise argparse.ArgumentTypeError(f"'{text}' is not a number from {lowest} to {highest}")

    return parse


def positioned_shape(text: str) -> tuple[int, tuple[int, ...]]:
    """The `type` of a flag that takes the position of an argument and a shape."""
    match = re.fullmatch(r"([0-9]{1,18})=([0-9]{1,18}(?:x[0-9]{1,18})*)", text)
    if not match:
        raise argparse.ArgumentTypeError(f"'{text}' is not POSITION=SIZES, as in 0=1x128")
    return int(match[1]), tuple(map(int, match[2].split("x")))


class ArgumentParser(argparse.ArgumentParser):
    """Add arguments as usual, then call `read`. A mistake raises `MemoptError`."""

    def __init__(self, prog: str, description: str, epilog: str | None = None) -> None:
        super().__init__(prog, description=description, epilog=epilog, allow_abbrev=False)
        self.add_argument("--version", action="version", version=f"{prog} {__version__}")

    def add_input_arguments(self) -> None:
        """The flags that say how to read a module. `read` loads the op semantics."""
        self.add_argument(
            "--allow-unregistered-dialect",
            action="store_true",
            help="accept ops of unknown dialects, in the generic form",
        )
        self.add_argument(
            "--op-semantics",
            action="append",
            default=[],
            type=Path,
            metavar="FILE",
            help="declare what the ops of your own dialect do to memory",
        )
        self.add_argument(
            "--index-bitwidth",
            type=int,
            choices=INDEX_BITWIDTHS,
            help="the width of index on the target, if the module does not state it",
        )
        self.add_argument(
            "--max-shape",
            action="append",
            default=[],
            type=positioned_shape,
            metavar="POSITION=SIZES",
            help="the largest shape of an argument, as in 0=1x2048, or value of an index",
        )

    def add_function_argument(self, help: str) -> None:
        self.add_argument(
            "--function",
            action="append",
            default=[],
            type=lambda name: name.removeprefix("@"),
            metavar="NAME",
            help=help,
        )

    def add_split_argument(self) -> None:
        self.add_argument(
            "--split-input-file",
            nargs="?",
            const=SPLIT_MARKER,
            type=lambda marker: marker or SPLIT_MARKER,
            metavar="MARKER",
            help=f"take the parts between markers ('{SPLIT_MARKER}') one by one",
        )

    def read(self, *, passes: bool = False) -> argparse.Namespace:
        """Parse `sys.argv`. With `passes`, other flags are kept in order as `pass_flags`."""
        known, others = self._normalize(sys.argv[1:])
        if others and not passes:
            flag = f"--{others[0].partition('=')[0]}"
            self.error(f"unknown option '{flag}'{did_you_mean(flag, self.flags)}")
        arguments = self.parse_args(known, argparse.Namespace(pass_flags=others))
        for path in getattr(arguments, "op_semantics", ()):
            from mlir_memopt.model.declarations import load_declarations

            load_declarations(path)
        return arguments

    @property
    def flags(self) -> list[str]:
        return list(self._option_string_actions)

    def error(self, message: str) -> NoReturn:
        raise MemoptError(message)

    def _normalize(self, words: list[str]) -> tuple[list[str], list[str]]:
        """Our own flags as argparse spells them, and the others without their dashes."""
        flags: list[str] = []
        positionals: list[str] = []
        others: list[str] = []
        remaining = iter(words)
        for word in remaining:
            if word == "--":
                positionals += remaining
                break
            if word == "-" or not word.startswith("-"):
                positionals.append(word)
                continue
            name, equals, value = word.lstrip("-").partition("=")
            flag = f"-{name}" if len(name) == 1 else f"--{name}"
            action = self._option_string_actions.get(flag)
            if action is None:
                others.append(word.lstrip("-"))
            elif action.nargs == 0:
                flags += [flag] if not equals or self._is_on(flag, value) else []
            elif equals:
                flags += [f"{flag}={value}"] if value else [flag, ""]
            elif action.nargs == "?":  # Must not take the input file for its value.
                flags.append(f"{flag}={action.const}")
            elif (following := next(remaining, None)) is not None:
                flags += [f"{flag}={following}"] if following else [flag, ""]
            else:
                self.error(f"option '{flag}' needs a value")
        return [*flags, "--", *positionals] if positionals else flags, others

    def _is_on(self, flag: str, value: str) -> bool:
        try:
            return parse_bool(value)
        except ValueError as error:
            self.error(f"option '{flag}': {error}")
