"""Short labels for long paths and layer names, which still tell them apart."""

import re
from collections import Counter
from collections.abc import Collection
from os.path import isfile
from pathlib import Path, PurePath

from mlir_memopt.diagnostics import Location
from mlir_memopt.model.names import unescape

_STRING = re.compile(r'(<?)"([^"]*)"(:?)')
_INSTALLED = re.compile(r".*\b(?:site|dist)-packages/")
_SHORTEST_PATH = 2


def layer_of(location: Location) -> str | None:
    """The first name in a location, as in `loc("conv2/Relu"("net.tflite":0:0))`.

    A converter that fuses layers joins their names with `;`. The first is that of the last layer,
    whose output the buffer holds.
    """
    for is_metadata, text, is_file in _STRING.findall(location.text):
        if not is_metadata and not is_file:
            return unescape(text).partition(";")[0] or None
    return None


def short_layers(names: Collection[str]) -> dict[str, str]:
    """Drops leading scopes that most names share, such as the model's own name."""
    short = {name: name for name in names}
    while True:
        scopes = Counter(each.partition("/")[0] for each in short.values() if "/" in each[:-1])
        scope, count = max(scopes.items(), key=lambda pair: pair[1], default=("", 0))
        shorter = {name: each.removeprefix(f"{scope}/") or each for name, each in short.items()}
        is_common = count > max(1, scopes.total() / 2)
        if not is_common or len(set(shorter.values())) < len(shorter):
            return short
        short = shorter


def short_paths(files: Collection[str]) -> dict[str, str]:
    """A file under the working directory gets its relative path, so that an editor can open it.

    Any other keeps its last two parts, or as many more as tell it from the rest.
    """
    parts = {file: file.replace("\\", "/").split("/") for file in files}
    endings = Counter(tuple(each[-n:]) for each in parts.values() for n in range(1, len(each) + 1))
    short = {}
    for file, each in parts.items():
        lengths = range(_SHORTEST_PATH, len(each))
        length = next((n for n in lengths if endings[tuple(each[-n:])] == 1), len(each))
        short[file] = _nearby(file) or "/".join(each[-length:])
    is_ambiguous = Counter(short.values())
    return {file: file if is_ambiguous[label] > 1 else label for file, label in short.items()}


def _nearby(file: str) -> str | None:
    if _INSTALLED.match(file) or not isfile(file):  # noqa: PTH113 (`Path` raises for odd names)
        return None
    path, here = PurePath(file), Path.cwd()
    if not path.is_absolute():
        return file
    return str(path.relative_to(here)) if path.is_relative_to(here) else None
