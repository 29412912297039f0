"""`memopt-pipeline`: every pass, in the best order."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

from mlir_memopt.cost.levels import Scale, levels
from mlir_memopt.cost.live_bytes import Peaks, note_entry
from mlir_memopt.cost.tuning import ALL_OUT_WORK, MIN_SLICE_BYTES
from mlir_memopt.model.records import Value
from mlir_memopt.model.refusal import Refusal, limited
from mlir_memopt.passes.base import option
from mlir_memopt.passes.function_pass import FunctionPass, Remarks
from mlir_memopt.passes.session import Session
from mlir_memopt.rewriting.rewriter import Rewriter
from mlir_memopt.rewriting.shape_checks import check_max_shapes
from mlir_memopt.transforms.arena.plan import Plan
from mlir_memopt.transforms.arena.workspace import supply_callees
from mlir_memopt.transforms.bufferize.bufferize import bufferize
from mlir_memopt.transforms.calls.callee_shapes import bound_callees
from mlir_memopt.transforms.calls.destinations import take_destinations
from mlir_memopt.transforms.calls.inline import MAX_INLINED_OPS, Inline
from mlir_memopt.transforms.inplace import InPlace
from mlir_memopt.transforms.moves.elide_copies import ElideCopies
from mlir_memopt.transforms.moves.fold_views import FoldViews
from mlir_memopt.transforms.nests.structured_pass import on_structured_ops
from mlir_memopt.transforms.optimize.budget import (
    Budget,
    Effort,
    checked_budget,
    read_budget,
    spaces_named,
)
from mlir_memopt.transforms.optimize.obstacles import Obstacles
from mlir_memopt.transforms.rematerialize.rematerialize import Rematerialize
from mlir_memopt.transforms.schedule import Schedule
from mlir_memopt.transforms.shrink.shrink import Shrink
from mlir_memopt.transforms.slice.slice import Slice
from mlir_memopt.transforms.split_lifetimes.split_lifetimes import SplitLifetimes, split_contents
from mlir_memopt.transforms.state.keep_state import KeepState
from mlir_memopt.transforms.state.results import make_results_arguments
from mlir_memopt.transforms.state.unused_donations import (
    outside_donors,
    warn_of_displaced,
    warn_of_unused,
)
from mlir_memopt.transforms.unpin.unpin import Unpin
from mlir_memopt.units import parse_bytes


@dataclass(frozen=True)
class Optimize(Plan):
    """Bufferize if need be, then run every pass that lowers the peak."""

    name = "memopt-pipeline"

    budget: int | str | None = option(
        None,
        "restructure just enough to fit 4MiB or default:4MiB,1:64KiB; or lowest",
        checked_budget,
    )
    restructure: bool = option(True, "false leaves only the reuse of buffers")
    min_slice_bytes: int | None = option(
        None, "the least size of a slice; 512, or less for one with much work", parse_bytes
    )
    max_inlined_ops: int = option(MAX_INLINED_OPS, "how many ops inlining may add; 0 turns it off")
    results: Literal["returned", "arguments"] = option(
        "returned", "arguments makes the caller supply the buffers of results"
    )

    def apply(self, session: Session) -> None:
        bufferize(session, frees_follow=True)
        Inline(self.max_inlined_ops, self.remarks).apply(session)
        bound_callees(session)
        effort = self._default() if self.budget is None else self._fit(session, self.budget)
        self._run(session, effort, Remarks(session, self.name, self.remarks))

    def _default(self) -> Effort:
        if not self.restructure:
            return Effort(self._reuse())
        return Effort((*self._reorder(keep_packing=True), self._rematerialize(), self._slice()))

    def _reuse(self) -> tuple[FunctionPass, ...]:
        return ElideCopies(), KeepState(), InPlace()

    def _reorder(self, keep_packing: bool = False) -> tuple[FunctionPass, ...]:
        folds = FoldViews(keep_packing=keep_packing)
        return Shrink(), folds, KeepState(), InPlace(), Schedule()

    def _rematerialize(
        self, aim: int | None = None, space: str | None = None, work: float = Rematerialize.max_work
    ) -> FunctionPass:
        return Rematerialize(max_work=work, budget=aim, min_bytes=self._smallest, space=space)

    def _slice(
        self, aim: int | None = None, space: str | None = None, work: float = Slice.max_work
    ) -> FunctionPass:
        return Slice(max_work=work, budget=aim, min_slice_bytes=self.min_slice_bytes, space=space)

    def _fit(self, session: Session, text: int | str) -> Effort:
        """Each effort is tried on a clone, so a miss changes nothing."""
        # Only a budget needs the usage analysis.
        from mlir_memopt.transforms.optimize.fitting import fit
        from mlir_memopt.transforms.optimize.outcome import Outcome

        def run(effort: Effort) -> Outcome:
            with session.on_clone() as trial:
                self._run(trial, effort, Remarks(trial, self.name, wanted=False))
                return Outcome(trial.program, budget)

        budget = read_budget(text)
        with session.working():
            gentler, harsher = self._aimed_at(budget, session.program.heap_spaces)
        effort, outcome = fit(budget, self._default(), self._all_out(budget), gentler, harsher, run)
        for warning in outcome.warnings:
            session.emit(warning)
        return effort

    def _all_out(self, budget: Budget) -> Effort:
        steps = self._reuse()
        if self.restructure:
            recompute, cut = (
                self._rematerialize(0, work=ALL_OUT_WORK),
                self._slice(0, work=ALL_OUT_WORK),
            )
            steps = *self._reorder(), recompute, cut
        return Effort(steps, tuple((name, 0) for name in budget or [None]))

    def _aimed_at(self, budget: Budget, spaces: list[str]) -> tuple[list[Effort], list[Effort]]:
        """Ever more restructuring: efforts that run faster than the default, and slower ones."""
        limits = tuple(budget.items())
        if not self.restructure:
            return [Effort(self._reuse(), limits)], []
        aims = [
            (size - min(size // 8, 1024), space)  # Leaves room for alignment.
            for name, size in limits
            for space in spaces_named(name, spaces)
        ]
        reorder, slices = self._reorder(), [self._slice(*aim) for aim in aims]
        recompute = [self._rematerialize(*aim) for aim in aims]
        harsher = [
            step(*aim, ALL_OUT_WORK) for step in (self._rematerialize, self._slice) for aim in aims
        ]
        gentler = [self._reuse(), reorder, (*reorder, *slices), (*reorder, *recompute, *slices)]
        return [Effort(steps, limits) for steps in gentler], [Effort((*reorder, *harsher), limits)]

    def _run(self, session: Session, effort: Effort, remarks: Remarks) -> None:
        with session.working():
            for function in session.program.functions:
                rewriter = Rewriter(session.program, function)
                supply_callees(rewriter)  # So that the passes see what a call needs.
                Unpin().rewrite(rewriter, remarks.of(Unpin.name))
                limits = note_entry(session.program, rewriter.refresh())
                restructure = partial(self._restructure, rewriter, remarks, effort)
                on_structured_ops(rewriter, remarks, restructure)
                take_destinations(rewriter, remarks, at_any_peak=self.arena != "heap")
                warn_of_displaced(rewriter, remarks.of(KeepState.name), self.donors(rewriter))
                if self.results == "arguments":
                    make_results_arguments(rewriter, remarks)
                self.pack(rewriter, remarks.of(Plan.name), _within(effort, rewriter, limits))
                warn_of_unused(rewriter, remarks, self.donors(rewriter))
                check_max_shapes(rewriter)

    def donors(self, rewriter: Rewriter) -> list[Value]:
        """The arguments whose donation is worth a warning if it comes to nothing."""
        return outside_donors(rewriter)

    def _restructure(self, rewriter: Rewriter, remarks: Remarks, effort: Effort) -> None:
        split_contents(rewriter, remarks.of(SplitLifetimes.name))
        obstacles = Obstacles(rewriter, remarks, self._smallest)
        for step in effort.steps:
            if isinstance(step, Slice):
                obstacles.start_slicing()
            step.rewrite(rewriter, remarks.of(step.name))
        if remarks.wanted:
            obstacles.explain(self._holds_back(effort))

    def _holds_back(self, effort: Effort) -> Refusal | None:
        if not self.restructure:
            return limited("restructure=false keeps every buffer whole")
        is_aimed = any(size for _, size in effort.arena_limits)
        return limited("the budget is met without shrinking it further") if is_aimed else None

    @property
    def _smallest(self) -> int:
        """The bytes of a buffer that has room for two slices."""
        return 2 * (MIN_SLICE_BYTES if self.min_slice_bytes is None else self.min_slice_bytes)


def _within(effort: Effort, rewriter: Rewriter, limits: Peaks) -> Peaks:
    program, estimates = rewriter.program, dict(limits.estimates)
    for name, size in effort.arena_limits:
        for space in spaces_named(name, program.heap_spaces):
            scale = Scale(is_padded=True, space=space)
            estimates[scale] = max([size, *levels(program, rewriter.refresh(), scale)])
    return limits._replace(estimates=estimates)
