"""Finds the functions that can neither own a static arena nor be given another argument."""

from collections.abc import Iterator

from mlir_memopt.analysis.call_graph import CallGraph
from mlir_memopt.bindings import Handle
from mlir_memopt.model.gpu import runs_on_gpu
from mlir_memopt.model.names import leaf_name
from mlir_memopt.model.records import Function
from mlir_memopt.model.semantics import Kind
from mlir_memopt.model.snapshot import FUNCTIONS, Snapshot

RECURSION = "recursively"
THREADS = "on several threads at once"
UNSEEN_CALLS = "from calls that cannot be followed"


def find_reentered(graph: CallGraph) -> dict[Function, str]:
    """For each such function, how it may be entered. What it calls is entered in the same way."""
    found = dict(_entered_directly(graph))
    pending = list(found)
    while pending:
        caller = pending.pop()
        for callee in graph.called[caller]:
            if callee not in found:
                found[callee] = found[caller]
                pending.append(callee)
    return found


def _entered_directly(graph: CallGraph) -> Iterator[tuple[Function, str]]:
    named_elsewhere = set(named_by_other_ops(graph.snapshot))
    for function in graph.functions:
        if function.name in named_elsewhere:
            yield function, UNSEEN_CALLS
        if runs_on_gpu(function):
            yield function, THREADS
        for op in function.ops:
            is_call = op.kind is Kind.CALL
            if (is_call or op.name == "func.constant") and (callee := graph.callee(function, op)):
                if op.block.opaque or not is_call:
                    yield callee, UNSEEN_CALLS
                elif op.block.concurrent:
                    yield callee, THREADS
                elif not graph.earlier_callee(function, op):
                    yield callee, RECURSION


def named_by_other_ops(snapshot: Snapshot) -> Iterator[str]:
    """The symbols named by ops of other dialects, and by any op outside the known functions."""
    ir = snapshot.ir
    handles = [
        op.handle
        for function in snapshot.functions
        for op in function.ops
        if op.kind in (Kind.UNKNOWN, Kind.ACCESS) and not op.name.startswith("memref.")
    ]

    def visit(handle: Handle) -> Handle:
        if handle.name in FUNCTIONS:
            return ir.WalkResult.SKIP
        handles.append(handle)
        return ir.WalkResult.ADVANCE

    snapshot.root.walk(visit, ir.WalkOrder.PRE_ORDER)
    pending = [each.attributes[i].attr for each in handles for i in range(len(each.attributes))]
    while pending:
        attribute = pending.pop()
        if isinstance(attribute, ir.FlatSymbolRefAttr | ir.SymbolRefAttr):
            yield leaf_name(attribute)
        elif isinstance(attribute, ir.ArrayAttr):
            pending += attribute
        elif isinstance(attribute, ir.DictAttr):
            pending += (named.attr for named in attribute)
