"""`memopt-atomic-mutex`: regions marked `memopt.atomic` become atomic instructions or locks.

    scf.execute_region no_inline {
      %old = memref.load %counts[%bin]
      %new = arith.addi %old, %one                ->    memref.atomic_rmw addi %one, %counts[%bin]
      memref.store %new, %counts[%bin]
      scf.yield
    } {memopt.atomic}

Any other update of one element becomes a compare-and-swap loop, and one of several takes locks.
`threads` says who may run at once, `races` what they may both touch, `sections` which ops must
happen as one, and `forms` chooses. `lock_free` and `locks` write the result.
"""

from dataclasses import dataclass

from mlir_memopt.bindings import Handle, bindings_of, parent_of
from mlir_memopt.diagnostics import MemoptError
from mlir_memopt.model.locations import read_location
from mlir_memopt.model.semantics import ATOMIC_MARKER, ATOMIC_REGION
from mlir_memopt.passes.base import Pass, option
from mlir_memopt.passes.session import Session


@dataclass(frozen=True)
class AtomicMutex(Pass):
    """Make each region marked memopt.atomic happen as one, in the cheapest correct way."""

    name = "memopt-atomic-mutex"

    max_locks: int | None = option(None, "share at most this many locks among a buffer's elements")
    remarks: bool = option(False, "say which form each region took, and why")

    def __post_init__(self) -> None:
        if self.max_locks is not None and not 1 <= self.max_locks < 2**63:
            raise ValueError("max-locks must be a positive 64-bit number")

    def apply(self, session: Session) -> None:
        marked = _marked(session.operation)
        if not marked:
            return
        # Imported only now: a module without atomic regions costs one scan.
        from mlir_memopt.passes.function_pass import Remarks
        from mlir_memopt.transforms.atomics.dispatch import lower_regions

        # A region must agree with those of its callers and callees, so all are lowered together.
        whole = session
        while (parent := parent_of(whole.operation)) is not None:
            whole = Session(parent, session.emit)
        with whole.working():
            _require_functions(marked, whole)
            lower_regions(whole.program, Remarks(session, self.name, self.remarks), self.max_locks)
        session.invalidate()


def _marked(root: Handle) -> list[Handle]:
    """The atomic regions. A marker on any other op is an error, or its update would race."""
    marked, advance = [], bindings_of(root).ir.WalkResult.ADVANCE

    def visit(op: Handle) -> Handle:
        if ATOMIC_MARKER in op.attributes:
            marked.append(op)
        return advance

    root.walk(visit)
    for op in marked:
        if op.name != "scf.execute_region":
            message = f"'{ATOMIC_MARKER}' belongs on 'scf.execute_region', not on '{op.name}'"
            raise MemoptError(message, read_location(op.location))
    return marked


def _require_functions(marked: list[Handle], session: Session) -> None:
    """Refuse a region outside a function, where the analyses would not see it."""
    ops = (op for function in session.program.functions for op in function.ops)
    known = {op.handle.regions[0].blocks[0] for op in ops if op.semantics is ATOMIC_REGION}
    for op in marked:
        if op.regions[0].blocks[0] not in known:
            message = "an atomic region must be inside a 'func.func' or a 'gpu.func'"
            raise MemoptError(message, read_location(op.location))
