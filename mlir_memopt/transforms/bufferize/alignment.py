"""Takes back the alignment of 64 bytes that bufferization gives every allocation, where it is dear.

It serves speed alone, and costs a `malloc` 64 bytes more and each buffer of an arena up to 63.
"""

from mlir_memopt.analysis.donation import why_not_in_argument
from mlir_memopt.cost.tuning import UNALIGNED_BYTES
from mlir_memopt.passes.session import Session
from mlir_memopt.rewriting.rewriter import Rewriter


def unalign_small_functions(session: Session) -> None:
    """For a module all of whose allocations come from bufferization."""
    with session.working():
        program = session.program
        for function in program.functions:
            memory = program.memory(function)
            if all(isinstance(b.bytes, int) and b.bytes <= UNALIGNED_BYTES for b in memory.heap):
                rewriter = Rewriter(program, function)
                for buffer in memory.managed:
                    # What could live in an argument relies on no alignment.
                    if not why_not_in_argument(program, memory, buffer):
                        rewriter.unalign(buffer)
