"""The peaks that budgets reach, and the time that each adds. Every one is found by a real run."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import ceil
from typing import NamedTuple

from mlir_memopt.bindings import Handle
from mlir_memopt.cost.function_time import function_times
from mlir_memopt.passes.session import Session
from mlir_memopt.report.choices import Choice
from mlir_memopt.transforms.optimize.optimize import Optimize
from mlir_memopt.transforms.optimize.outcome import Outcome

_UNLIMITED = 2**62
_MOST_BUDGETS = 6
"""Between the highest peak and the lowest. Each takes a run of the pipeline."""


class _Result(NamedTuple):
    budget: str | None
    peak: int
    time: float


def trade_off(
    module: Handle, pipeline: Optimize, on_progress: Callable[[str], None]
) -> list[Choice]:
    """By falling peak. Raises `MemoptError` if the module can have no budget."""

    def run(budget: str | None) -> _Result:
        on_progress(f"trying budget={budget}" if budget else "trying no budget")
        with Session(module, lambda _: None).on_clone() as trial:
            replace(pipeline, budget=budget).apply(trial)
            return _measure(trial, budget)

    loosest, lowest = run(str(_UNLIMITED)), run("lowest")
    results = [loosest._replace(budget=_spell(_round_up(loosest.peak)))]
    for budget in _budgets_between(lowest.peak, loosest.peak):
        if budget < results[-1].peak:
            results.append(run(_spell(budget)))
    return _worthwhile([*results, lowest], run(None))


def _measure(trial: Session, budget: str | None) -> _Result:
    program = trial.program
    peak = Outcome(program, {None: 0}).excess  # Over a budget of nothing.
    times = function_times(program).items()
    time = sum(time for each, time in times if each.is_public or each not in program.callers)
    return _Result(budget, peak, time)


def _worthwhile(results: Sequence[_Result], default: _Result) -> list[Choice]:
    """Those that no other beats in both peak and time, and in any case the default."""
    kept: list[_Result] = []
    for result in sorted([default, *results], key=lambda each: (each.peak, each.time)):
        if not kept or result.time < kept[-1].time:
            kept.append(result)
    ordered = sorted({*kept, default}, key=lambda each: (-each.peak, each.time))
    fastest = min(result.time for result in ordered) or 1
    return [Choice(budget, peak, max(0, time / fastest - 1)) for budget, peak, time in ordered]


def _budgets_between(low: int, high: int) -> list[int]:
    """Round sizes, falling, spread evenly on a logarithmic scale."""
    sizes, size = [], _round_up(low + 1)
    while size < high:
        sizes.append(size)
        size = _round_up(size + 1)
    return sizes[:: ceil(len(sizes) / _MOST_BUDGETS) or 1][::-1]


def _round_up(size: int) -> int:
    """To one of 1, 2, 3, 4, 6, 8, 12, 16 and so on."""
    unit = 1 << max(0, size.bit_length() - 2)
    return -(-size // unit) * unit


def _spell(size: int) -> str:
    units = {"GiB": 2**30, "MiB": 2**20, "KiB": 2**10}.items()
    return next((f"{size // n}{unit}" for unit, n in units if size and not size % n), str(size))
