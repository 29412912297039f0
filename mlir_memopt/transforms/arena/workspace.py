"""Arenas that need no `malloc`: a global, or a workspace that the caller supplies."""

from itertools import count
from typing import Literal, TypeAlias

from mlir_memopt.analysis.buffers import ARENA
from mlir_memopt.bindings import Handle
from mlir_memopt.diagnostics import MemoptError
from mlir_memopt.model.locations import read_location
from mlir_memopt.model.records import Function, Op, Value
from mlir_memopt.rewriting.functions import add_parameter, extend_call
from mlir_memopt.rewriting.rewriter import Rewriter
from mlir_memopt.rewriting.storage import arena_mark
from mlir_memopt.usage.slots import WORKSPACE

Home: TypeAlias = Literal["heap", "global", "argument"]

_SIZE, _ALIGNMENT = "memopt.workspace_size", "memopt.workspace_alignment"
_QUERY = "memopt.query"


def has_workspace(function: Function) -> bool:
    return function.op.has(_SIZE)


def home_of(rewriter: Rewriter, wanted: Home) -> Home:
    """Where this function's arena can live. A private callee takes it from its callers."""
    program, function = rewriter.program, rewriter.function
    if wanted == "heap" or has_workspace(function) or function.op.has(_QUERY):
        return "heap"
    if function.op.handle == program.snapshot.root:
        message = f"arena={wanted} changes the module around a function; do not nest this pass"
        raise MemoptError(message, read_location(function.op.handle.location))
    if function in program.reentered:
        return "heap"
    return "argument" if function in program.callers and not function.is_public else wanted


def supply_callees(rewriter: Rewriter) -> None:
    """Give each call that lacks its workspace a buffer, which is then planned like any other."""
    editor, program, function = rewriter.editor, rewriter.program, rewriter.function
    if not any(map(has_workspace, program.called[function])):
        return
    for call in rewriter.refresh().calls:
        callee = program.callee(function, call)
        if callee is None or len(call.operands) == len(callee.arguments):
            continue
        builder, wanted = rewriter.builder(call), callee.arguments[-1].type
        sizes = [callee.op.attribute(_SIZE).value]
        buffer = builder.alloc(wanted, sizes, callee.op.attribute(_ALIGNMENT).value)
        following = extend_call(editor, call, [buffer]).next
        assert following is not None
        rewriter.builder(following, buffer.op).dealloc(buffer)


def provide(rewriter: Rewriter, home: Home, size: int, alignment: int, lower_bound: int) -> Value:
    """Storage for the whole of a call."""
    ir, function = rewriter.editor.ir, rewriter.function
    builder = rewriter.builder(function.entry.ops[0], function.op)
    type = ir.MemRefType.get([size], ir.IntegerType.get_signless(8))
    mark = arena_mark(builder, lower_bound)
    if home == "global":
        names = (f"{function.name}_arena{number or ''}" for number in count())
        name = next(name for name in names if name not in function.scope)
        attributes = {
            "sym_visibility": ir.StringAttr.get("private"),
            "type": ir.TypeAttr.get(type),
            "initial_value": ir.UnitAttr.get(),
            "alignment": builder.integer(alignment),
            ARENA: mark,
        }
        _add_symbol(rewriter, "memref.global", name, attributes)
        return builder.op("memref.get_global", [], type, name=ir.FlatSymbolRefAttr.get(name)).result

    argument = add_parameter(rewriter.editor, type, {WORKSPACE: ir.UnitAttr.get(), ARENA: mark})
    for key, number in ((_SIZE, size), (_ALIGNMENT, alignment)):
        function.op.handle.attributes[key] = builder.integer(number)
        if function.is_public:
            _add_query(
                rewriter, key.replace("memopt.", f"{function.name}_"), builder.integer(number)
            )
    rewriter.program.added_workspace(function)
    return argument


def _add_query(rewriter: Rewriter, name: str, answer: Handle) -> None:
    ir = rewriter.editor.ir
    signature = ir.TypeAttr.get(ir.FunctionType.get([], [answer.type]))
    attributes = {"function_type": signature, _QUERY: ir.UnitAttr.get()}
    if rewriter.function.op.has("llvm.emit_c_interface"):
        attributes["llvm.emit_c_interface"] = ir.UnitAttr.get()
    query = _add_symbol(rewriter, "func.func", name, attributes).handle
    with ir.InsertionPoint(ir.Block.create_at_start(query.regions[0], [])), query.location:
        constant = ir.Operation.create("arith.constant", [answer.type], [], {"value": answer})
        ir.Operation.create("func.return", [], [constant.result])


def _add_symbol(rewriter: Rewriter, kind: str, name: str, attributes: dict[str, Handle]) -> Op:
    ir, function = rewriter.editor.ir, rewriter.function
    neighbour = function.op.handle
    if name in function.scope:
        message = f"cannot add '@{name}' for the arena: the module already has that symbol"
        raise MemoptError(message, read_location(neighbour.location))
    handle = ir.Operation.create(
        kind,
        attributes={"sym_name": ir.StringAttr.get(name), **attributes},
        regions=int(kind == "func.func"),
        loc=neighbour.location,
        ip=ir.InsertionPoint(neighbour),
    )
    function.scope[name] = rewriter.editor.snapshot.record(handle.operation, kind, [])
    return function.scope[name]
