"""The rows of `--trade-off`, as plain data and as text."""

from collections.abc import Sequence
from typing import NamedTuple

from mlir_memopt.units import format_bytes


class Choice(NamedTuple):
    budget: str | None
    """The value of the pipeline's `budget` option that gives this result."""
    peak: int
    """With the bytes for alignment, as a budget counts it."""
    added_time: float
    """An estimate, over the fastest choice: 0.07 is 7%."""


TITLE = "Trade-off: the peaks that budgets reach"
COLUMNS = ("Option", "Peak", "Bytes", "Added time (estimate)")


def rows_of_choices(choices: Sequence[Choice]) -> list[list[str]]:
    return [
        [
            f"budget={budget}" if budget else "(no budget)",
            format_bytes(peak),
            str(peak),
            f"{time:+.1%}",
        ]
        for budget, peak, time in choices
    ]
