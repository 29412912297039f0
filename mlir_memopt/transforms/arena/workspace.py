"""Arenas that need no `malloc`: a global, or a workspace that the caller supplies."""

from collections.abc import Sequence
from functools import cache
from itertools import count
from typing import Literal, TypeAlias

from mlir_memopt.analysis.buffers import ARENA
from mlir_memopt.bindings import DYNAMIC, Handle
from mlir_memopt.diagnostics import MemoptError
from mlir_memopt.model.locations import read_location
from mlir_memopt.model.records import Function, Op, Value
from mlir_memopt.model.sizes import Size, Symbol, as_int, symbols_of, variable
from mlir_memopt.rewriting.functions import add_parameter, extend_call
from mlir_memopt.rewriting.rewriter import Rewriter
from mlir_memopt.rewriting.shape_checks import assert_at_most, at_entry
from mlir_memopt.rewriting.storage import arena_mark
from mlir_memopt.usage.slots import WORKSPACE

Home: TypeAlias = Literal["heap", "global", "argument", "dynamic-argument"]

_SIZE, _ALIGNMENT = "memopt.workspace_size", "memopt.workspace_alignment"
_QUERY = "memopt.query"


def has_workspace(function: Function) -> bool:
    return function.op.has(_ALIGNMENT)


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
    is_static = not function.is_public or wanted == "dynamic-argument"
    return "argument" if function in program.callers and is_static else wanted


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


def provide(
    rewriter: Rewriter, home: Home, size: Size, alignment: int, lower_bound: int | None
) -> Value:
    """Storage for the whole of a call."""
    ir, function = rewriter.editor.ir, rewriter.function
    layout = rewriter.editor.snapshot.types.data_layout
    if isinstance(size, int) and size > layout.largest_index:
        message = (
            f"the arena of @{function.name} needs {size} bytes, "
            f"more than an index of {layout.index_bits} bits can count"
        )
        raise MemoptError(message, read_location(function.op.handle.location))
    builder = rewriter.builder(function.entry.ops[0], function.op)
    shape = [DYNAMIC if home == "dynamic-argument" else as_int(size)]
    type = ir.MemRefType.get(shape, ir.IntegerType.get_signless(8))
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
    function.op.handle.attributes[_ALIGNMENT] = builder.integer(alignment)
    answers = {_SIZE: size, _ALIGNMENT: alignment}
    if home == "dynamic-argument":
        _require(rewriter, argument, size)
    else:
        function.op.handle.attributes[_SIZE] = builder.integer(as_int(size))
    for key, answer in answers.items() if function.is_public else ():
        takes_sizes = key == _SIZE and home == "dynamic-argument"
        inputs = _dynamic_sizes(function.arguments[:-1]) if takes_sizes else []
        _add_query(rewriter, key.replace("memopt.", f"{function.name}_"), inputs, answer)
    rewriter.program.added_workspace(function)
    return argument


def _require(rewriter: Rewriter, workspace: Value, size: Size) -> None:
    """Check the size of a dynamic workspace, as soon as the size that it needs is computed."""
    if size == 0:
        return
    builder = at_entry(rewriter.editor)
    for symbol in symbols_of(size):
        if (op := rewriter.editor.snapshot.values[symbol.value_id].op) and op.next:
            builder = rewriter.builder(op.next, rewriter.function.op)
    message = f"the workspace of @{rewriter.function.name} is too small for these sizes"
    assert_at_most(builder, size, variable(Symbol(workspace.id, "size")), message)


def _dynamic_sizes(arguments: Sequence[Value]) -> list[Symbol]:
    """What the query takes: each `?` of a memref, and each index or i64."""
    sizes = []
    for argument in arguments:
        if argument.memref:
            shape = enumerate(argument.type.shape or ())
            sizes += [Symbol(argument.id, "size", d) for d, size in shape if size is None]
        elif str(argument.handle.type) in ("index", "i64"):
            sizes.append(Symbol(argument.id))
    return sizes


def _add_query(rewriter: Rewriter, name: str, inputs: list[Symbol], answer: Size) -> None:
    """`answer` is a number, or a value that the function computes from `inputs` alone."""
    ir, values = rewriter.editor.ir, rewriter.editor.snapshot.values
    i64, index = ir.IntegerType.get_signless(64), ir.IndexType.get()
    signature = ir.FunctionType.get([i64] * len(inputs), [i64])
    attributes = {"function_type": ir.TypeAttr.get(signature), _QUERY: ir.UnitAttr.get()}
    if rewriter.function.op.has("llvm.emit_c_interface"):
        attributes["llvm.emit_c_interface"] = ir.UnitAttr.get()
    query = _add_symbol(rewriter, "func.func", name, attributes).handle

    def create(name: str, type: Handle, *operands: Handle, **attributes: Handle) -> Handle:
        return ir.Operation.create(name, [type], list(operands), attributes).result

    @cache
    def copy(value: Value) -> Handle:
        op, type = value.op, value.handle.type
        if op and op.name != "memref.dim":
            return create(op.name, type, *map(copy, op.operands), **op.attributes)
        symbol = Symbol(value.id)
        if op and (dimension := op.operands[1].op):
            symbol = Symbol(op.operands[0].id, "size", dimension.attribute("value").value)
        given = body.arguments[inputs.index(symbol)]
        return given if type == i64 else create("arith.index_cast", index, given)

    with query.location:
        body = ir.Block.create_at_start(query.regions[0], signature.inputs)
        with ir.InsertionPoint(body):
            if isinstance(answer, int):
                result = create("arith.constant", i64, value=ir.IntegerAttr.get(i64, answer))
            else:
                [symbol] = symbols_of(answer)
                result = create("arith.index_cast", i64, copy(values[symbol.value_id]))
            ir.Operation.create("func.return", [], [result])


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
