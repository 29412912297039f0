"""Drives Hypothesis over programs and pass lists."""

import time
import warnings
from contextlib import nullcontext

import hypothesis
from hypothesis import HealthCheck, Phase
from hypothesis import strategies as st

from fuzz.kept_analysis import checking_analyses
from fuzz.pass_lists import names_in, suited_pass_lists
from fuzz.programs import programs
from fuzz.properties import Tally, Violation, check
from fuzz.rewriting import warm_up
from mlir_memopt.execution import Sandbox


class _ShrunkEnough(BaseException):
    """Not an `Exception`, which Hypothesis would take for one more failure."""


def for_random(strategy, test, seed, count, shrink=True):
    """Call `test` on `count` values that depend only on `seed` and the version of Hypothesis."""
    tags, has_failed = set(), False

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=count,
        phases=[Phase.generate, *[Phase.shrink] * shrink],
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(st.binary(min_size=8, max_size=8), strategy)
    def run(tag, value):
        # Hypothesis follows each new value with near copies, which keep its tag and teach little.
        nonlocal has_failed
        hypothesis.assume(has_failed or tag not in tags)
        tags.add(tag)
        try:
            test(value)
        except AssertionError:
            has_failed = True
            raise

    with warnings.catch_warnings(action="ignore", category=hypothesis.errors.HypothesisWarning):
        run()  # It warns that a failing program is long to print.


def search(names, seed, count, shrink_seconds, known=(), checks_analyses=False):
    """Check up to `count` programs. Return the first violation, shrunk, or None; and a `Tally`.

    A violation is passed over if one in `known` has its kind and needs no other passes.
    With `checks_analyses`, the kept analysis is compared with a fresh one after each rewrite.
    """
    warm_up()
    sandbox, tally, found = Sandbox(), Tally(), []
    deadline = None

    def test(case):
        nonlocal deadline
        if deadline and time.monotonic() > deadline:
            raise _ShrunkEnough
        try:
            check(sandbox, *case, Tally() if found else tally)  # Shrinking covers nothing new.
        except Violation as violation:
            if any(_explains(earlier, violation) for earlier in known):
                tally.totals["repeats of a known failure"] += not found
                return
            found.append(violation)
            deadline = deadline or time.monotonic() + shrink_seconds
            raise

    try:
        with checking_analyses() if checks_analyses else nullcontext(), sandbox:
            for_random(_cases(names), test, seed, count)
    except (Violation, hypothesis.errors.Flaky, _ShrunkEnough):
        return min(found, key=lambda violation: len(str(violation))), tally
    return None, tally


@st.composite
def _cases(draw, names):
    program = draw(programs())
    return program, draw(suited_pass_lists(names, program.features))


def _explains(earlier, violation):
    return earlier.kind == violation.kind and names_in(earlier.passes) <= names_in(violation.passes)
