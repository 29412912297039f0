"""`memopt-pipeline`: every pass, in the best order."""

from collections.abc import Iterator
from dataclasses import dataclass

from mlir_memopt.cost.levels import Scale
from mlir_memopt.cost.live_bytes import peaks_as_written
from mlir_memopt.cost.tuning import MIN_SLICE_BYTES
from mlir_memopt.passes.base import option
from mlir_memopt.passes.function_pass import FunctionPass, Remarks
from mlir_memopt.passes.session import Session
from mlir_memopt.rewriting.rewriter import Rewriter
from mlir_memopt.transforms.arena.plan import Plan
from mlir_memopt.transforms.arena.workspace import supply_callees
from mlir_memopt.transforms.bufferize.bufferize import bufferize
from mlir_memopt.transforms.calls.destinations import take_destinations
from mlir_memopt.transforms.calls.inline import MAX_INLINED_OPS, Inline
from mlir_memopt.transforms.inplace import InPlace
from mlir_memopt.transforms.moves.elide_copies import ElideCopies
from mlir_memopt.transforms.moves.fold_views import FoldViews
from mlir_memopt.transforms.rematerialize.rematerialize import Rematerialize
from mlir_memopt.transforms.schedule import Schedule
from mlir_memopt.transforms.slice.slice import Slice
from mlir_memopt.transforms.split_lifetimes.split_lifetimes import SplitLifetimes, split_contents
from mlir_memopt.transforms.unpin.unpin import Unpin
from mlir_memopt.units import parse_bytes

_ALL_OUT = 100.0
"""The percent of added work that a budget may cost when nothing less fits."""


@dataclass(frozen=True)
class Optimize(Plan):
    """Bufferize if need be, then run every pass that lowers the peak."""

    name = "memopt-pipeline"

    budget: int | None = option(None, "restructure just enough to fit, or fail", parse_bytes)
    restructure: bool = option(True, "false leaves only the reuse of buffers")
    min_slice_bytes: int | None = option(
        None, "the least size of a slice; 512, or less for one with much work", parse_bytes
    )
    max_inlined_ops: int = option(MAX_INLINED_OPS, "how many ops inlining may add; 0 turns it off")

    def apply(self, session: Session) -> None:
        bufferize(session, frees_follow=True)
        Inline(self.max_inlined_ops, self.remarks).apply(session)
        steps = self._default_steps() if self.budget is None else self._fit(session, self.budget)
        self._run(session, steps, Remarks(session, self.name, self.remarks))

    def _default_steps(self) -> list[FunctionPass]:
        if not self.restructure:
            return [ElideCopies(), InPlace()]
        folding = FoldViews(keep_packing=True)
        return [folding, InPlace(), Schedule(), self._rematerialize(), self._slice()]

    def _rematerialize(self, budget: int | None = None, work: float | None = None) -> FunctionPass:
        limit = work or Rematerialize.max_work
        least = MIN_SLICE_BYTES if self.min_slice_bytes is None else self.min_slice_bytes
        return Rematerialize(max_work=limit, budget=budget, min_bytes=2 * least)

    def _slice(self, budget: int | None = None, work: float | None = None) -> FunctionPass:
        limit = work or Slice.max_work
        return Slice(max_work=limit, budget=budget, min_slice_bytes=self.min_slice_bytes)

    def _efforts(self, budget: int) -> Iterator[list[FunctionPass]]:
        """Ever more restructuring."""
        yield [ElideCopies(), InPlace()]
        if not self.restructure:
            return
        reordered = [FoldViews(), InPlace(), Schedule()]
        aim = budget - min(budget // 8, 1024)  # Leaves room for alignment.
        yield reordered
        yield [*reordered, self._slice(aim)]
        yield [*reordered, self._rematerialize(aim), self._slice(aim)]
        yield self._default_steps()
        yield [*reordered, self._rematerialize(aim, _ALL_OUT), self._slice(aim, _ALL_OUT)]

    def _fit(self, session: Session, budget: int) -> list[FunctionPass]:
        """The first effort that fits. Each is tried on a clone, so a failure changes nothing."""
        from mlir_memopt.transforms.optimize.budget import (
            shortfall,  # Only a budget needs the usage analysis.
        )

        shortfalls = []
        for steps in self._efforts(budget):
            with session.on_clone() as trial:
                self._run(trial, steps, Remarks(trial, self.name, wanted=False))
                missed = shortfall(trial.program, budget)
            if missed is None:
                return steps
            shortfalls.append(missed)
        raise min(shortfalls, key=lambda missed: missed.peak).error

    def _run(self, session: Session, steps: list[FunctionPass], remarks: Remarks) -> None:
        with session.working():
            for function in session.program.functions:
                rewriter = Rewriter(session.program, function)
                supply_callees(rewriter)  # So that the passes see what a call needs.
                Unpin().rewrite(rewriter, remarks.of(Unpin.name))
                limits = peaks_as_written(session.program, rewriter.refresh())
                if self.budget is not None:
                    limits.estimates[Scale(is_padded=True)] = self.budget
                split_contents(rewriter, remarks.of(SplitLifetimes.name))
                for step in steps:
                    step.rewrite(rewriter, remarks.of(step.name))
                take_destinations(rewriter, remarks, at_any_peak=self.arena != "heap")
                self.pack(rewriter, remarks.of(Plan.name), limits)
