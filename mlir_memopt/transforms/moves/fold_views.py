"""`memopt-fold-views`: transposes, broadcasts, casts, pads and concats need no buffer."""

from dataclasses import dataclass

from mlir_memopt.analysis.memory import Memory
from mlir_memopt.analysis.structured import StructuredOp
from mlir_memopt.passes.base import option
from mlir_memopt.passes.function_pass import Remarks
from mlir_memopt.rewriting.rewriter import Rewriter
from mlir_memopt.transforms.moves.casts import Cast
from mlir_memopt.transforms.moves.dropping import drop_moves
from mlir_memopt.transforms.moves.repeats import split_readers_of_repeats
from mlir_memopt.transforms.nests.structured_pass import StructuredPass


@dataclass(frozen=True)
class FoldViews(StructuredPass):
    """Read transposes, broadcasts and casts at their source; produce pads and concats in place."""

    name = "memopt-fold-views"

    keep_packing: bool = option(
        False, "keep a transpose that makes a contraction's reads contiguous"
    )

    def rewrite(self, rewriter: Rewriter, remarks: Remarks) -> None:
        drop_moves(rewriter, remarks, _moves_or_casts, self.keep_packing)
        if split_readers_of_repeats(rewriter, remarks):
            drop_moves(rewriter, remarks, _moves_or_casts, self.keep_packing)


def _moves_or_casts(memory: Memory, structured: StructuredOp) -> bool:
    return structured.is_move or Cast.of(structured) is not None
