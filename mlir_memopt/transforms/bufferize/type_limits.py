"""Refuses tensor types that no memref can stand for, on which upstream's passes would abort."""

from collections.abc import Iterator
from itertools import chain

from mlir_memopt.bindings import Handle, bindings_of
from mlir_memopt.diagnostics import MemoptError
from mlir_memopt.model.locations import read_location
from mlir_memopt.model.types import is_countable
from mlir_memopt.transforms.bufferize.native import OpsByName


def refuse_impossible_types(ops: OpsByName) -> None:
    seen: set[Handle] = set()
    for op in chain.from_iterable(ops.values()):
        for type in _types_of(op):
            if type not in seen and (problem := _why_impossible(type, op)):
                raise MemoptError(f"cannot bufferize {type}: {problem}", read_location(op.location))
            seen.add(type)


def _types_of(op: Handle) -> Iterator[Handle]:
    results = op.results
    yield from (results[index].type for index in range(len(results)))
    if op.name == "func.func":
        signature = op.attributes["function_type"].value
        yield from (*signature.inputs, *signature.results)


def _why_impossible(type: Handle, op: Handle) -> str | None:
    ir = bindings_of(op).ir
    if not isinstance(type, ir.RankedTensorType | ir.MemRefType):
        return None
    if not is_countable(type.shape):
        return "it has more elements than an index can count"
    try:
        with op.context, op.location:
            ir.MemRefType.get([], type.element_type)
    except ir.MLIRError:
        return "a memref cannot hold that element type"
    return None
