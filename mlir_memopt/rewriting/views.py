"""Builds a view that shows a given layout, with the plainest ops that can."""

from collections.abc import Sequence

from mlir_memopt.analysis.layouts import StridedLayout, split_offset
from mlir_memopt.model.records import Value
from mlir_memopt.model.sizes import Size, at_most, estimate
from mlir_memopt.model.types import MemRef
from mlir_memopt.rewriting.builder import Builder


def build_view(
    builder: Builder,
    root: Value,
    whole: StridedLayout,
    layout: StridedLayout,
    type: MemRef | None = None,
) -> Value:
    """A view of `root`, whose own layout is `whole`; of the given type, if there is one.

    Otherwise its type states every size that `layout` knows, also where that of `root` has a `?`.
    """
    if type is not None:
        if root.type is type and _shows_same(layout, whole):
            return root
        plain = type.has_identity_layout and _reshaped(builder, root, whole, layout, type)
        return plain or _reinterpreted(builder, root, layout, type)
    view = _in_order(builder, root, whole, layout) or _transposed(builder, root, whole, layout)
    return view or _reinterpreted(builder, root, layout, None)


def _shows_same(left: StridedLayout, right: StridedLayout) -> bool:
    return (left.offset, left.sizes, left.axes) == (right.offset, right.sizes, right.axes)


def _in_order(
    builder: Builder, root: Value, whole: StridedLayout, layout: StridedLayout
) -> Value | None:
    known = tuple(size if isinstance(size, int) else None for size in layout.sizes)
    if _shows_same(layout, whole) and root.type.shape == known:
        return root
    return _reshaped(builder, root, whole, layout) or _subview(builder, root, whole, layout)


def _reshaped(
    builder: Builder,
    root: Value,
    whole: StridedLayout,
    layout: StridedLayout,
    type: MemRef | None = None,
) -> Value | None:
    if not (root.type.has_identity_layout and layout.is_contiguous and layout.fills(whole.count)):
        return None
    result = builder.memref_type(root.type, layout.sizes)
    natural = builder.memref_type(root.type, whole.sizes) == root.type.handle
    expands = len(layout.sizes) > len(whole.sizes)
    groups = _groups(*sorted((whole.sizes, layout.sizes), key=len))
    if groups is None or not natural or (type is not None and type.handle != result):
        return None
    if expands and any(sum(not isinstance(layout.sizes[d], int) for d in g) > 1 for g in groups):
        return None  # Upstream's `expand-strided-metadata` aborts on two dynamic sizes in a group.
    ir = builder.ir
    attribute = ir.ArrayAttr.get([ir.ArrayAttr.get([*map(builder.integer, g)]) for g in groups])
    if not expands:
        return builder.op("memref.collapse_shape", [root], result, reassociation=attribute).result
    return builder.op(
        "memref.expand_shape",
        [root, *builder.dynamic(layout.sizes)],
        result,
        reassociation=attribute,
        static_output_shape=builder.static(layout.sizes),
    ).result


def _groups(coarse: Sequence[Size], fine: Sequence[Size]) -> list[list[int]] | None:
    """For each coarse dimension, the run of fine ones whose product it is."""
    if not 0 < len(coarse) < len(fine):
        return None
    groups: list[list[int]] = []
    dimensions = iter(range(len(fine)))
    for size in coarse:
        groups.append([])
        reached: Size = 1
        for dimension in dimensions:
            groups[-1].append(dimension)
            reached = reached * fine[dimension]
            if reached == size:
                break
        else:
            return None
    groups[-1] += dimensions
    return groups


def _subview(
    builder: Builder, root: Value, whole: StridedLayout, layout: StridedLayout
) -> Value | None:
    # The verifier wants a static offset to be in bounds even if the subview is empty.
    if len(layout.sizes) != len(whole.sizes) or 0 in layout.sizes:
        return None
    dimensions = list(zip(layout.sizes, layout.strides, whole.sizes, whole.strides, strict=True))
    steps = [stride if size != 1 else 0 for _, _, size, stride in dimensions]
    offsets = split_offset(layout.offset - whole.offset, steps)
    if offsets is None or not all(
        (size == 1 or stride == root_stride) and at_most(offset + size, root_size)
        for offset, (size, stride, root_size, root_stride) in zip(offsets, dimensions, strict=True)
    ):
        return None
    return builder.subview(root, offsets, layout.sizes)


def _transposed(
    builder: Builder, root: Value, whole: StridedLayout, layout: StridedLayout
) -> Value | None:
    places = [d for d, size in enumerate(layout.sizes) if size != 1]
    order = list(range(len(layout.sizes)))
    by_stride = sorted(places, key=lambda d: -estimate(layout.strides[d]))
    for place, dimension in zip(places, by_stride, strict=True):
        order[place] = dimension
    if by_stride == places:
        order.reverse()  # Strides that are only known at run time have no order.
    sizes, strides = (tuple(entries[d] for d in order) for entries in layout[1:])
    source = _in_order(builder, root, whole, StridedLayout(layout.offset, sizes, strides))
    if source is None:
        return None
    memref, inverse = source.type, [order.index(d) for d in range(len(order))]
    assert memref.shape is not None and memref.strides is not None
    strided = memref.offset, [memref.strides[d] for d in inverse]
    return builder.op(
        "memref.transpose",
        [source],
        builder.memref_type(memref, [memref.shape[d] for d in inverse], strided),
        permutation=builder.ir.AffineMapAttr.get(builder.ir.AffineMap.get_permutation(inverse)),
    ).result


def _reinterpreted(
    builder: Builder, root: Value, layout: StridedLayout, type: MemRef | None
) -> Value:
    if type is None:
        is_plain = layout.offset == 0 and layout.is_contiguous
        strided = None if is_plain else (layout.offset, layout.strides)
        handle = builder.memref_type(root.type, layout.sizes, strided)
        type = builder.editor.snapshot.types.memref(handle)
    assert type is not None and type.shape is not None and type.strides is not None

    def stated(fixed: Sequence[int | None], sizes: Sequence[Size]) -> list[Size]:
        return [size if n is None else n for n, size in zip(fixed, sizes, strict=True)]

    [offset] = stated([type.offset], [layout.offset])
    sizes, strides = stated(type.shape, layout.sizes), stated(type.strides, layout.strides)
    return builder.reinterpret(root, type.handle, offset, sizes, strides)
