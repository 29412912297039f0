"""Other values for a program's dynamic sizes, and bounds on them."""

import re
from dataclasses import replace

from fuzz.buffers import commas

RESIZINGS = {"0": lambda size: 0, "1": lambda size: 1, "odd": lambda size: size // 2 | 1}
"""None goes past the generated size, which is the bound."""


def resized_arguments(parameters):
    """By the name of a resizing. The program need not be valid at those sizes."""
    if not any(sizes_of(parameter) for parameter in parameters):
        return {}
    return {
        name: {i: _resized(p, resize) for i, p in enumerate(parameters) if p.actual}
        for name, resize in RESIZINGS.items()
    }


def bounded(parameter):
    if not (sizes := sizes_of(parameter)):
        return parameter
    marks = [*re.findall(r"\{(.*)\}", parameter.attributes)]
    marks.append(f"memopt.max_shape = array<i64: {commas(size for size, _ in sizes)}>")
    return replace(parameter, attributes=f" {{{commas(marks)}}}")


def _resized(parameter, resize):
    sizes = [resize(size) if is_dynamic else size for size, is_dynamic in sizes_of(parameter)]
    return "x".join(map(str, sizes)) or parameter.actual


def sizes_of(parameter):
    """Each with whether it is dynamic. Nothing if none is."""
    if parameter.is_size:
        return [(int(parameter.actual), True)]
    declared = re.findall(r"(\?|\d+)x", parameter.type.partition(",")[0])
    if "?" not in declared:
        return []
    return [(int(n), d == "?") for n, d in zip(parameter.actual.split("x"), declared, strict=True)]
