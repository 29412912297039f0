"""How a pass works on loop nests. Most programs have none, so the rest is imported on demand."""

from collections.abc import Callable
from dataclasses import dataclass

from mlir_memopt.passes.function_pass import FunctionPass, Remarks
from mlir_memopt.rewriting.rewriter import Rewriter

_STORES = {"affine.store", "memref.store", "affine.vector_store", "vector.store"}
_LOOPS = {"affine.for", "affine.parallel", "scf.for", "scf.parallel"}


@dataclass(frozen=True, kw_only=True)
class StructuredPass(FunctionPass):
    """Its `rewrite` sees loop nests as linalg ops."""

    def visit(self, rewriter: Rewriter, remarks: Remarks) -> None:
        on_structured_ops(rewriter, remarks, lambda: self.rewrite(rewriter, remarks))


def on_structured_ops(rewriter: Rewriter, remarks: Remarks, transform: Callable[[], None]) -> None:
    """Call `transform` while the function's loop nests are linalg ops."""
    if _came_with_nests(rewriter) and rewriter.refresh().heap:
        from mlir_memopt.transforms.nests.raised_nests import with_nests_raised

        with_nests_raised(rewriter, remarks, transform)
    else:
        transform()


def keep_dialects(rewriter: Rewriter) -> None:
    """For a rewrite that raises nothing, but may have made a `linalg.copy` among loop nests."""
    if _came_with_nests(rewriter):
        from mlir_memopt.transforms.nests.write_back import write_back

        write_back(rewriter, writers=())


def _came_with_nests(rewriter: Rewriter) -> bool:
    names = rewriter.program.snapshot.input_names
    return bool(names & _LOOPS and names & _STORES)
