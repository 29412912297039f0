"""Runs the passes under test. This happens in a sandbox, since a bad edit aborts the process."""

import traceback
from collections import Counter
from dataclasses import dataclass
from functools import cache

from mlir import ir

import mlir_memopt
from mlir_memopt.diagnostics import MemoptError
from mlir_memopt.pipeline import run_pipeline


@dataclass(frozen=True)
class Rewritten:
    text: str
    rewrites: Counter
    """By pass and the first word of its remark."""
    reported_peak: int | None
    peak_is_exact: bool


def rewrite(text, passes, enter):
    try:
        module = ir.Module.parse(text, _context())
        enter("rewriting")
        diagnostics = run_pipeline(module, passes, remarks=True) if passes else []
        module.operation.verify()
        enter("analysing")
        main = next(f for f in mlir_memopt.analyze(module).functions if f.name == "main")
    except MemoptError:
        raise
    except Exception as error:
        raise MemoptError(f"{error!r}\n{traceback.format_exc()}") from None
    remarks = (d.message.partition(": ") for d in diagnostics if d.severity == "remark")
    rewrites = Counter((name, rest.split()[0]) for name, _, rest in remarks if rest)
    done = Counter({key: count for key, count in rewrites.items() if key[1] != "kept"})
    return Rewritten(str(module), done, main.peak_requested_bytes, main.peak_is_exact)


@cache
def _context():
    context = ir.Context()
    context.enable_multithreading(False)
    return context
