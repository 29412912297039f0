"""`memopt-elide-copies`: drop a copy whose target is never changed or whose source dies."""

from dataclasses import dataclass

from mlir_memopt.analysis.kernels import Kernel
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.passes.function_pass import FunctionPass, Remarks
from mlir_memopt.passes.moves import drop_moves
from mlir_memopt.rewriting.rewriter import Rewriter


@dataclass(frozen=True)
class ElideCopies(FunctionPass):
    """Drop a copy whose target is never changed or whose source dies."""

    name = "memopt-elide-copies"

    def rewrite(self, rewriter: Rewriter, remarks: Remarks) -> None:
        drop_moves(rewriter, remarks, is_plain_copy)


def is_plain_copy(memory: Memory, kernel: Kernel) -> bool:
    """Whether the kernel copies, in order, into the whole of a buffer."""
    if not kernel.is_move or kernel.maps is None or kernel.maps[0] != kernel.maps[1]:
        return False
    target, window = memory.root(kernel.operands[1]), memory.windows.of(kernel.operands[1])
    whole = memory.windows.of(target.value) if target else None
    return window is None or whole is None or window.count == whole.count
