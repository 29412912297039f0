"""From a C pointer to a memref, for which upstream has no op."""

from mlir_memopt.deploy.processors import Processor


def memref_at(name: str, pointer: str, element: str, processor: Processor) -> list[str]:
    """IR that defines `name` as a `memref<element>` at `pointer`, to be reinterpreted."""
    descriptor = f"!llvm.struct<(ptr, ptr, i{processor.pointer_bits})>"
    return [
        f"{name}.zero = llvm.mlir.zero : {descriptor}",
        f"{name}.fields = llvm.insertvalue {pointer}, {name}.zero[1] : {descriptor}",
        f"{name} = builtin.unrealized_conversion_cast {name}.fields"
        f" : {descriptor} to memref<{element}>",
    ]
