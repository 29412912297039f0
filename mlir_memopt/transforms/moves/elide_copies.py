"""`memopt-elide-copies`: drop a copy whose target is never changed or whose source dies."""

from dataclasses import dataclass

from mlir_memopt.analysis.memory import Memory
from mlir_memopt.analysis.structured import StructuredOp
from mlir_memopt.passes.function_pass import Remarks
from mlir_memopt.rewriting.rewriter import Rewriter
from mlir_memopt.transforms.moves.dropping import drop_moves
from mlir_memopt.transforms.nests.structured_pass import StructuredPass


@dataclass(frozen=True)
class ElideCopies(StructuredPass):
    """Drop a copy whose target is never changed or whose source dies."""

    name = "memopt-elide-copies"

    def rewrite(self, rewriter: Rewriter, remarks: Remarks) -> None:
        drop_moves(rewriter, remarks, is_plain_copy)


def is_plain_copy(memory: Memory, structured: StructuredOp) -> bool:
    """Whether the structured op copies, in order, into the whole of a buffer."""
    if (
        not structured.is_move
        or structured.maps is None
        or structured.maps[0] != structured.maps[1]
    ):
        return False
    target, layout = memory.root(structured.operands[1]), memory.layouts.of(structured.operands[1])
    whole = memory.layouts.of(target.value) if target else None
    return layout is None or whole is None or layout.count == whole.count
