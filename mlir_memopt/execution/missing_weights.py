"""Constants whose `dense_resource` has no blob, as in a file that was printed without weights."""

from io import RawIOBase

from mlir import ir

from mlir_memopt.bindings import Handle
from mlir_memopt.diagnostics import MemoptError
from mlir_memopt.execution.upstream import OpsByName
from mlir_memopt.model.locations import read_location


def settle_missing_weights(ops: OpsByName, is_dry: bool) -> None:
    """A dry run compares no results, so zeros will do. Any other run is refused."""
    # The bindings do not downcast this kind of attribute, so `isinstance` is always false.
    resource = ir.Attribute.parse("dense_resource<__elided__> : tensor<i8>").typeid
    for op in ops["memref.global"]:
        if "initial_value" not in op.attributes:
            continue
        value = op.attributes["initial_value"]
        if value.typeid != resource or _has_blob(value):
            continue
        if not is_dry:
            name = str(value).partition(" : ")[0]
            message = f"the file has no blob for {name}; print it with its weights, or use --dry"
            raise MemoptError(message, read_location(op.location))
        op.attributes["initial_value"] = _zeros(value.type)


def _has_blob(resource: Handle) -> bool:
    """The bindings have no accessor, but an op that holds the resource is printed with its blob."""
    holder = ir.Operation.create("builtin.module", attributes={"memopt.data": resource}, regions=1)
    sink = _BlobFinder()
    holder.print(file=sink, binary=True, print_generic_op_form=True)
    return sink.has_found


class _BlobFinder(RawIOBase):
    has_found = False

    def write(self, data: Handle) -> int:
        self.has_found = self.has_found or b"{-#" in data
        return len(data)


def _zeros(type: Handle) -> Handle:
    element = type.element_type
    if isinstance(element, ir.IntegerType | ir.IndexType):
        return ir.DenseElementsAttr.get_splat(type, ir.IntegerAttr.get(element, 0))
    if isinstance(element, ir.FloatType):
        return ir.DenseElementsAttr.get_splat(type, ir.FloatAttr.get(element, 0))
    return ir.UnitAttr.get()  # Uninitialized.
