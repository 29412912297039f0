"""`memopt-pipeline`: every pass, in the best order."""

from dataclasses import dataclass

from mlir_memopt.passes.base import option
from mlir_memopt.passes.bufferize import bufferize
from mlir_memopt.passes.ceiling import Ceiling
from mlir_memopt.passes.elide_copies import ElideCopies
from mlir_memopt.passes.fold_views import FoldViews
from mlir_memopt.passes.function_pass import Remarks
from mlir_memopt.passes.inplace import InPlace
from mlir_memopt.passes.plan import Plan
from mlir_memopt.passes.schedule import Schedule
from mlir_memopt.passes.session import Session
from mlir_memopt.passes.slice import Slice
from mlir_memopt.passes.split_lifetimes import SplitLifetimes, split_contents
from mlir_memopt.rewriting.rewriter import Rewriter
from mlir_memopt.units import parse_bytes


@dataclass(frozen=True)
class Optimize(Plan):
    """Bufferize if need be, then run every pass that lowers the peak."""

    name = "memopt-pipeline"

    budget: int | None = option(None, "restructure just enough to fit, or fail", parse_bytes)
    restructure: bool = option(True, "false leaves only the reuse of buffers")
    min_slice_bytes: int = option(512, "the least that a slice of the largest buffer may be")

    def apply(self, session: Session) -> None:
        bufferize(session, frees_follow=True)
        super().apply(session)

    def rewrite(self, rewriter: Rewriter, remarks: Remarks) -> None:
        ceiling = Ceiling.of(rewriter, self.budget)
        split_contents(rewriter, remarks.of(SplitLifetimes.name))
        for step in (
            FoldViews() if self.restructure else ElideCopies(),
            InPlace(),
            Schedule(),
            Slice(min_slice_bytes=self.min_slice_bytes),
        ):
            step.rewrite(rewriter, remarks.of(step.name))
        self.pack(rewriter, remarks.of(Plan.name), ceiling)
