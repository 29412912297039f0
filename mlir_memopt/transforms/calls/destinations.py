"""Lets the callers of a private function supply the buffers that it would return.

    func.func private @layer(%x) -> memref {        func.func private @layer(%x, %y) {
      %y = memref.alloc()                             linalg.tanh ins(%x) outs(%y)
      linalg.tanh ins(%x) outs(%y)            =>      return
      return %y                                     }
    }                                               %a = memref.alloc()
    %a = func.call @layer(%x)                       func.call @layer(%x, %a)

The result is then an allocation of the caller, which frees it early and plans it into its arena.
"""

from mlir_memopt.analysis.buffers import RESULT, Buffer
from mlir_memopt.analysis.lifetimes import lifetime
from mlir_memopt.analysis.reentry import RECURSION, UNSEEN_CALLS
from mlir_memopt.cost.live_bytes import Change, LiveBytes
from mlir_memopt.model.records import Op
from mlir_memopt.model.refusal import Refusal, unprofitable
from mlir_memopt.model.semantics import Kind
from mlir_memopt.passes.function_pass import Remarks
from mlir_memopt.rewriting.editor import Editor
from mlir_memopt.rewriting.functions import add_parameter, drop_results, extend_call
from mlir_memopt.rewriting.rewriter import Rewriter
from mlir_memopt.transforms.arena.workspace import has_workspace


def take_destinations(rewriter: Rewriter, remarks: Remarks, at_any_peak: bool) -> None:
    """Call it when the function is otherwise done: its peak tells what an earlier result costs."""
    program, function, editor = rewriter.program, rewriter.function, rewriter.editor
    if function.is_public or function not in program.callers or has_workspace(function):
        return
    memory = rewriter.refresh()
    results = [buffer for buffer in memory.managed if buffer.returned]
    if not results or len(function.op.regions[0]) > 1:
        return
    if program.reentered.get(function) in (RECURSION, UNSEEN_CALLS):
        return
    live, end = LiveBytes(program, memory), function.entry.terminator
    chosen: dict[int, Buffer] = {}
    for buffer in results:
        earlier = Change(0, lifetime(buffer, function).first - 1, buffer)
        if why := _why_not_supplied(buffer, end):
            remarks.kept(buffer, why)
        elif at_any_peak or live.try_commit([earlier]):
            remarks.did(buffer.op, "made the result {} an argument", buffer)
            chosen[end.operands.index(buffer.value)] = buffer
        else:
            remarks.kept(buffer, unprofitable("its caller would hold it across the peak"))
    if not chosen:
        return

    for caller in program.callers[function]:
        calls = [op for op in caller.ops if op.kind is Kind.CALL]
        for call in calls:
            if program.callee(caller, call) is function:
                _supply(Editor(program.snapshot, caller), call, chosen)
        program.changed(caller)
    drop_results(editor, chosen)
    for buffer in chosen.values():
        argument = add_parameter(editor, buffer.type.handle, {RESULT: editor.ir.UnitAttr.get()})
        editor.replace_uses(buffer.value, argument)
        editor.erase(buffer.op)
    rewriter.refresh()
    program.summarise_again(function)


def _why_not_supplied(buffer: Buffer, end: Op) -> Refusal | None:
    returned = [access.value for access in buffer.accesses if access.op is end]
    if returned != [buffer.value] or buffer.frees:
        return Refusal("it is not returned once and as a whole")
    if buffer.op.operands:
        return Refusal("its caller does not know its size")
    return None


def _supply(editor: Editor, call: Op, results: dict[int, Buffer]) -> None:
    supplied = {index: editor.clone(b.op, before=call).result for index, b in results.items()}
    extend_call(editor, call, list(supplied.values()), supplied)
