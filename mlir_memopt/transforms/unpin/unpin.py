"""`memopt-unpin`: turn buffers that the other passes would leave alone into plain allocations."""

from dataclasses import dataclass

from mlir_memopt.passes.function_pass import FunctionPass, Remarks
from mlir_memopt.rewriting.rewriter import Rewriter
from mlir_memopt.transforms.nests.structured_pass import keep_dialects
from mlir_memopt.transforms.unpin.carried import hoist_carried
from mlir_memopt.transforms.unpin.device import share_device_buffers
from mlir_memopt.transforms.unpin.frees import fold_guarded_frees, free_early, gather_frees
from mlir_memopt.transforms.unpin.own_layouts import drop_layouts


@dataclass(frozen=True)
class Unpin(FunctionPass):
    """Make plain allocations of those that are carried, freed on conditions or have layouts."""

    name = "memopt-unpin"

    def visit(self, rewriter: Rewriter, remarks: Remarks) -> None:
        self.rewrite(rewriter, remarks)
        keep_dialects(rewriter)

    def rewrite(self, rewriter: Rewriter, remarks: Remarks) -> None:
        memory = rewriter.refresh()
        if len(memory.managed) == len(memory.heap):
            return
        fold_guarded_frees(rewriter, remarks)
        drop_layouts(rewriter, remarks)
        hoist_carried(rewriter, remarks)
        gather_frees(rewriter, remarks)
        free_early(rewriter, remarks)
        share_device_buffers(rewriter, remarks)
