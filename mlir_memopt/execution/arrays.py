"""The user's own values, from .npy files."""

import numpy as np
from numpy.typing import NDArray

from mlir_memopt.diagnostics import MemoptError
from mlir_memopt.execution.elements import ElementFormat
from mlir_memopt.execution.runs import Output


def is_array_file(text: str) -> bool:
    return text.endswith(".npy")


def load_array(path: str) -> NDArray[np.generic]:
    try:
        with open(path, "rb") as file:  # noqa: PTH123
            array: NDArray[np.generic] = np.lib.format.read_array(file)
    except OSError as error:
        raise MemoptError(f"cannot read '{path}': {error.strerror or error}") from None
    except (ValueError, EOFError) as error:
        raise MemoptError(f"'{path}' is no array from numpy.save: {error}") from None
    if array.dtype.kind not in "biuf":
        raise MemoptError(f"'{path}' holds {array.dtype}, and not real numbers")
    return array


def can_hold(element: ElementFormat, array: NDArray[np.generic]) -> bool:
    """Floats may be rounded, but an integer must keep its value, as signed or as unsigned."""
    if element.lanes > 1 or (element.kind == "integer") != (array.dtype.kind != "f"):
        return False
    if element.kind != "integer" or not array.size:
        return True
    return -(1 << element.bits - 1) <= int(array.min()) and int(array.max()) < 1 << element.bits


def distance(output: Output, element: str, expected: NDArray[np.generic]) -> float:
    """The largest difference. `element` is MLIR's name. NaN is near only to NaN."""
    size = len(output.data) // max(expected.size, 1) or 1
    is_unsigned = element.startswith("u") or expected.dtype.kind == "u"
    actual: NDArray[np.generic]
    if element == "bf16":
        actual = (np.frombuffer(output.data, "u2").astype("u4") << 16).view("f4")
    else:
        kind = "f" if element.startswith("f") and output.data else "u" if is_unsigned else "i"
        actual = np.frombuffer(output.data, f"{kind}{size}")
    # As Python's numbers, since a float64 cannot tell all 64-bit integers apart.
    ours, theirs = (each.reshape(-1).astype(object) for each in (actual, expected))
    differs = (ours != theirs) & ((ours == ours) | (theirs == theirs))
    with np.errstate(invalid="ignore"):
        errors = np.abs(ours[differs] - theirs[differs]).astype(float)
    return float(np.where(np.isnan(errors), np.inf, errors).max(initial=0))
