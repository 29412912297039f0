"""Reads back what `header` wrote, so that a library can be checked as its users see it."""

import re
from pathlib import Path
from typing import NamedTuple

from mlir_memopt.deploy.ports import C_TYPES, Interface, Tensor
from mlir_memopt.diagnostics import MemoptError


class Header(NamedTuple):
    symbol: str
    interface: Interface
    messages: dict[int, str]
    """By the code of a failed check."""


def read_header(archive: Path) -> Header:
    """That of `libNAME.a` is `NAME.h`, beside it."""
    name = archive.stem.removeprefix("lib")
    path = archive.with_name(f"{name}.h")
    try:
        archive.open("rb").close()
        return _parse(path.read_text(encoding="ascii"), name)
    except OSError as error:
        raise MemoptError(f"cannot read '{error.filename}': {error.strerror}") from None
    except (LookupError, ValueError):
        raise MemoptError(f"'{path}' is not a header as memopt-compile writes them") from None


def _parse(text: str, name: str) -> Header:
    macros = dict(re.findall(rf"#define {re.escape(name.upper())}_(\w+) (.*)", text))
    [listed] = re.findall(rf"^int {re.escape(name)}_run\((.*?)\);", text, re.MULTILINE | re.DOTALL)
    parameters = {re.split(r"[ *]", each)[-1]: each.strip() for each in listed.split(",")}
    interface = Interface(in_arena=len(parameters) == 1)
    interface.arena_bytes = int(macros["ARENA_BYTES"])
    interface.arena_alignment = int(macros["ARENA_ALIGNMENT"])

    def declared(role: str, element: str, shape: tuple[int, ...]) -> Tensor:
        if element not in C_TYPES:
            raise KeyError(element)
        parameter = parameters.get(role, "*")
        bits = 64 if element == "index" else int(re.sub(r"\D", "", element))
        tensor = Tensor(role, element, -(-bits // 8), shape, -1, by_value="*" not in parameter)
        tensor.is_written = not parameter.startswith("const ") and not tensor.by_value
        return tensor

    for role, sizes, element in re.findall(r"^/\* (\w+): ((?:[\d?]+x)*)(\w+)", text, re.MULTILINE):
        key = role.upper()
        shape = tuple(map(int, re.findall(r"\d+", macros.get(f"{key}_SHAPE", ""))))
        tensor = declared(role, element, shape)
        tensor.offset = int(macros.get(f"{key}_OFFSET", 0))
        for dimension, size in enumerate(sizes.split("x")):
            if size == "?":
                tensor.sizes[dimension] = declared(f"{role}_size_{dimension}", "index", ())
        if state := macros.get(f"{key}_REPLACES_INPUT"):
            tensor.state = interface.inputs[int(state)]
        (interface.inputs if role.startswith("input") else interface.outputs).append(tensor)
    cases = re.findall(r'case (\d+): return "(.*)";', text)
    messages = {
        int(code): quoted.encode().decode("unicode_escape").encode("latin1").decode()
        for code, quoted in cases
    }
    return Header(f"{name}_run", interface, messages)
