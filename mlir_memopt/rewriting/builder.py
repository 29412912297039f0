"""Builds the upstream ops that the passes need."""

from collections.abc import Sequence

from mlir_memopt.bindings import DYNAMIC, Handle
from mlir_memopt.model.records import Op, Value
from mlir_memopt.model.semantics import HOST_ALLOCATOR
from mlir_memopt.model.sizes import Size, Symbol, symbols_of, terms_of, total, variable
from mlir_memopt.model.types import MemRef
from mlir_memopt.rewriting.editor import Editor


class Builder:
    """Puts new ops before `before`, with the location of `origin`."""

    def __init__(self, editor: Editor, before: Op, origin: Op | None = None) -> None:
        self.editor = editor
        self.ir = editor.ir
        self.before = before
        self.origin = origin or before
        self._computed: dict[Size, Value] = {}

    def op(
        self, name: str, operands: Sequence[Value], /, *result_types: Handle, **attributes: Handle
    ) -> Op:
        return self.editor.create(
            name, operands, result_types, attributes, before=self.before, origin=self.origin
        )

    def arithmetic(self, name: str, left: Value, right: Value) -> Value:
        return self.op(f"arith.{name}", [left, right], left.handle.type).result

    def index(self, size: Size) -> Value:
        """An index value. The symbols of `size` must be defined by now."""
        if isinstance(size, int):
            return self._constant(size)
        if size not in self._computed:
            self._computed[size] = self._compute(size)
        return self._computed[size]

    def _compute(self, size: Size) -> Value:
        if size == variable(symbol := symbols_of(size)[0]):
            return self._symbol(symbol)
        result = None
        for monomial, factor in terms_of(size).items():
            factors = [self.index(variable(symbol)) for symbol in monomial]
            term = factors.pop() if factor == 1 and factors else self._constant(factor)
            for value in factors:
                term = self.arithmetic("muli", value, term)
            result = self.arithmetic("addi", term, result) if result else term
        assert result is not None
        return result

    def memref_type(
        self,
        like: MemRef,
        sizes: Sequence[Size | None],
        layout: tuple[Size | None, Sequence[Size | None]] | None = None,
        element: Handle = None,
    ) -> Handle:
        """A type with the element and memory space of `like`; `layout` is (offset, strides)."""
        strided = layout and self.ir.StridedLayoutAttr.get(
            *_static([layout[0]]), _static(layout[1])
        )
        element = like.element.handle if element is None else element
        return self.ir.MemRefType.get(_static(sizes), element, strided, like.handle.memory_space)

    def alloc(
        self, like: MemRef, sizes: Sequence[Size], alignment: int, element: Handle = None
    ) -> Value:
        dynamic = self.dynamic(sizes)
        op = self.op(
            HOST_ALLOCATOR.alloc,
            dynamic,
            self.memref_type(like, sizes, element=element),
            operandSegmentSizes=self.segments(len(dynamic), 0),
        )
        if alignment:
            op.handle.attributes["alignment"] = self.integer(alignment)
        return op.result

    def dealloc(self, buffer: Value) -> None:
        """Free `buffer`, unless the input frees nothing in its memory space."""
        if buffer.type.space in self.editor.snapshot.freed_spaces:
            self.op(HOST_ALLOCATOR.dealloc, [buffer])

    def cast(self, value: Value, type: MemRef) -> Value:
        return value if value.type is type else self.op("memref.cast", [value], type.handle).result

    def byte_view(self, storage: Value, offset: Size, like: Value, sizes: Sequence[Value]) -> Value:
        """Bytes of `storage` with the type of `like`, whose dynamic sizes are `sizes`."""
        operands = [storage, self.index(offset), *sizes]
        return self.op("memref.view", operands, like.type.handle).result

    def subview(self, source: Value, offsets: Sequence[Size], sizes: Sequence[Size]) -> Value:
        """A subview with unit steps, of a memref with a strided layout."""
        memref = source.type
        assert memref.strides is not None
        moved = [pair for pair in zip(offsets, memref.strides, strict=True) if 0 not in pair]
        offset = None
        if memref.offset is not None and all(stride is not None for _, stride in moved):
            offset = memref.offset + total(index * (stride or 0) for index, stride in moved)
            offset = offset if all(isinstance(index, int) for index, _ in moved) else None
        return self._strided(
            "memref.subview",
            source,
            self.memref_type(memref, sizes, (offset, memref.strides)),
            (offsets, sizes, [1] * len(sizes)),
        )

    def reinterpret(
        self,
        source: Value,
        type: Handle,
        offset: Size,
        sizes: Sequence[Size],
        strides: Sequence[Size],
    ) -> Value:
        return self._strided("memref.reinterpret_cast", source, type, ([offset], sizes, strides))

    def fill(self, scalar: Value, target: Value) -> Op:
        return self._named("linalg.fill", scalar, target)

    def copy(self, source: Value, target: Value) -> Op:
        """A `linalg.copy`: a strided `memref.copy` is slow and needs a run-time library."""
        return self._named("linalg.copy", source, target)

    def loop(self, lower: Size, upper: Size, step: Size) -> Op:
        """An `scf.for` with an empty body."""
        return self.editor.create_with_body(
            "scf.for",
            [self.index(bound) for bound in (lower, upper, step)],
            {},
            [self.ir.IndexType.get()],
            ("scf.yield", lambda arguments: []),
            before=self.before,
            origin=self.origin,
        )

    def dynamic(self, sizes: Sequence[Size]) -> list[Value]:
        return [self.index(size) for size in sizes if not isinstance(size, int)]

    def static(self, sizes: Sequence[Size]) -> Handle:
        return self.ir.DenseI64ArrayAttr.get(_static(sizes))

    def segments(self, *lengths: int) -> Handle:
        return self.ir.DenseI32ArrayAttr.get(list(lengths))

    def integer(self, number: int) -> Handle:
        return self.ir.IntegerAttr.get(self.ir.IntegerType.get_signless(64), number)

    def _strided(
        self, name: str, source: Value, type: Handle, lists: tuple[Sequence[Size], ...]
    ) -> Value:
        offsets, sizes, strides = (self.dynamic(entries) for entries in lists)
        return self.op(
            name,
            [source, *offsets, *sizes, *strides],
            type,
            operandSegmentSizes=self.segments(1, len(offsets), len(sizes), len(strides)),
            static_offsets=self.static(lists[0]),
            static_sizes=self.static(lists[1]),
            static_strides=self.static(lists[2]),
        ).result

    def _named(self, name: str, source: Value, target: Value) -> Op:
        return self.editor.create_with_body(
            name,
            [source, target],
            {"operandSegmentSizes": self.segments(1, 1)},
            [target.type.element.handle] * 2,
            ("linalg.yield", lambda arguments: arguments[:1]),
            before=self.before,
            origin=self.origin,
        )

    def _constant(self, number: int) -> Value:
        """Made once per function, at its top."""
        editor = self.editor
        if number not in editor.constants:
            index, top = self.ir.IndexType.get(), editor.function.entry.first
            assert top is not None
            editor.constants[number] = editor.create(
                "arith.constant",
                result_types=[index],
                attributes={"value": self.ir.IntegerAttr.get(index, number)},
                before=top,
                origin=editor.function.op,
            ).result
        return editor.constants[number]

    def _symbol(self, symbol: Symbol) -> Value:
        value, index = self.editor.snapshot.values[symbol.value_id], self.ir.IndexType.get()
        if symbol.field == "scalar":
            is_index = value.handle.type == index
            return value if is_index else self.op("arith.index_cast", [value], index).result
        if symbol.field == "size":
            return self.op("memref.dim", [value, self._constant(symbol.dimension)], index).result
        rank = len(value.type.shape or ())
        fields = [self.memref_type(value.type, []), *[index] * (1 + 2 * rank)]
        metadata = self.op("memref.extract_strided_metadata", [value], *fields).results
        return metadata[1 if symbol.field == "offset" else 2 + rank + symbol.dimension]


def _static(sizes: Sequence[Size | None]) -> list[int]:
    return [size if isinstance(size, int) else DYNAMIC for size in sizes]
