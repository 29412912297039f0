"""Chooses how hard to try for a budget.

Two efforts do not depend on the budget: the default, and going all out. A budget is accepted
exactly if one of them fits it. So every larger budget is accepted too, and a miss costs two runs.
The other efforts only look for a faster program that fits as well.
"""

from collections.abc import Callable, Iterable
from functools import cache

from mlir_memopt.transforms.optimize.budget import Budget, Effort
from mlir_memopt.transforms.optimize.outcome import Outcome


def fit(
    budget: Budget,
    default: Effort,
    all_out: Effort,
    gentler: Iterable[Effort],
    harsher: Iterable[Effort],
    run: Callable[[Effort], Outcome],
) -> tuple[Effort, Outcome]:
    """The first effort that fits, or the lowest for an empty budget. Raises `MemoptError`."""
    outcome = cache(run)
    deciding = (default, all_out)
    if not budget:
        lowest = min(deciding, key=lambda effort: outcome(effort).estimated_peak)
        return lowest, outcome(lowest)
    if all(outcome(effort).excess for effort in deciding):
        raise min(map(outcome, deciding), key=lambda missed: missed.excess).error()
    efforts = [*gentler, default] if not outcome(default).excess else [*gentler, *harsher, all_out]
    chosen = next(
        effort
        for effort in efforts
        if not outcome(effort).excess
        # Were it lower than both, its own peak would be refused as a budget.
        and any(outcome(other).is_within(outcome(effort)) for other in deciding)
    )
    return chosen, outcome(chosen)
