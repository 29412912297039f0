"""Runs a program before and after passes, for tests."""

from mlir import ir

from mlir_memopt.execution import Sandbox, Settings, differences, regressions
from mlir_memopt.pipeline import run_pipeline


def optimize(text, passes):
    """`text` after `passes`, a pipeline such as `memopt-inplace,memopt-plan{arena=global}`."""
    with ir.Context():
        module = ir.Module.parse(text)
        run_pipeline(module, f"builtin.module({passes})")
        module.operation.verify()
        return module.operation.get_asm(enable_debug_info=True)


def assert_same(text, passes="memopt-pipeline", function="main", **settings):
    """Require the same bits, no heap fault and no new leak; return the two `Run`s.

    `settings` are the fields of `Settings`, such as `size=7` or `threads=True`.
    """
    optimized = optimize(text, passes)
    with Sandbox() as sandbox:
        before = sandbox.measure(text, function, Settings(**{"timeout": 60, **settings}))
        after = sandbox.measure(optimized, function, before.settings)
    assert not before.faults, f"the test's own program {before.faults[0]}"
    problems = differences(before, after) + regressions(before, after)
    assert not problems, "\n".join([*problems, optimized])
    return before, after
