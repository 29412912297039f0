"""The base of the passes that rewrite one function at a time."""

from collections import defaultdict
from dataclasses import dataclass

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.cost.live_bytes import note_entry
from mlir_memopt.diagnostics import Diagnostic
from mlir_memopt.model.locations import read_location
from mlir_memopt.model.records import Op, Value
from mlir_memopt.model.refusal import Refusal
from mlir_memopt.passes.base import Pass, option
from mlir_memopt.passes.session import Session
from mlir_memopt.rewriting.rewriter import Rewriter
from mlir_memopt.rewriting.shape_checks import check_max_shapes
from mlir_memopt.units import format_bytes


class Remarks:
    """Says what a pass did and why it did not, if the user asked."""

    def __init__(self, session: Session, name: str, wanted: bool) -> None:
        self._session = session
        self._name = name
        self.wanted = wanted or session.remarks
        self._refusals: dict[Value, list[Refusal]] = defaultdict(list)

    def of(self, name: str) -> "Remarks":
        """Those of one step of this pass."""
        remarks = Remarks(self._session, name, self.wanted)
        remarks._refusals = self._refusals
        return remarks

    def did(self, op: Op, message: str, *buffers: Buffer) -> None:
        """Each `{}` in the message describes one of the buffers. Call it before erasing `op`."""
        if self.wanted:
            text = message.format(*map(describe, buffers)) if buffers else message
            location = read_location(op.handle.location)
            self._session.emit(Diagnostic("remark", f"{self._name}: {text}", location))

    def warn(self, op: Op, message: str, advice: str) -> None:
        """Unlike a remark, this is said unasked."""
        location = read_location(op.handle.location)
        self._session.emit(Diagnostic("warning", message, location, (Diagnostic("note", advice),)))

    def kept(self, buffer: Buffer, reason: Refusal | str) -> None:
        if self.wanted:
            refusal = Refusal(reason) if isinstance(reason, str) else reason
            self._refusals[buffer.value].append(refusal)
            self.did(buffer.op, f"kept {describe(buffer)}: {reason}")

    def refusals(self, buffer: Buffer) -> list[Refusal]:
        """Why each step so far kept the buffer, in order."""
        return self._refusals.get(buffer.value, [])

    def blame(self, buffer: Buffer, obstacle: Refusal) -> None:
        """Like `kept`, for a buffer at the peak, with a note at the op that is in the way."""
        text = f"{self._name}: kept {describe(buffer)} at the peak: {obstacle}"
        notes = tuple(
            Diagnostic("note", f"because of this '{op.name}'", read_location(op.handle.location))
            for op in [obstacle.op]
            if op and not op.erased
        )
        location = read_location(buffer.op.handle.location)
        self._session.emit(Diagnostic("remark", text, location, notes))


def describe(buffer: Buffer) -> str:
    size = f" ({format_bytes(buffer.bytes)})" if isinstance(buffer.bytes, int) else ""
    return f"{buffer.type.handle}{size}"


@dataclass(frozen=True, kw_only=True)
class FunctionPass(Pass):
    """Visits callees before their callers, and leaves changed functions with tight lifetimes."""

    remarks: bool = option(False, "say what was done, and why a buffer was left alone")

    def apply(self, session: Session) -> None:
        remarks = Remarks(session, self.name, self.remarks)
        with session.working():
            program = session.program
            for function in program.functions:
                rewriter = Rewriter(program, function)
                note_entry(program, rewriter.memory)
                self.visit(rewriter, remarks)
                rewriter.finish()
                if rewriter.editor.edits:
                    check_max_shapes(rewriter)

    def visit(self, rewriter: Rewriter, remarks: Remarks) -> None:
        """Call `rewrite`. A subclass may first put the function into another form."""
        self.rewrite(rewriter, remarks)

    def rewrite(self, rewriter: Rewriter, remarks: Remarks) -> None:
        raise NotImplementedError
