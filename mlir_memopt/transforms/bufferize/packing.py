"""Spells out `linalg.pack` and `linalg.unpack`, which upstream cannot bufferize.

    pack:      tensor<30x8>  -pad->  32x8  -expand->  2x16x8  -transpose->  2x8x16
    unpack:    the same from right to left, with a collapse and a slice

The later passes fold such moves into their readers and writers.
"""

from math import prod

from mlir_memopt.bindings import DYNAMIC, Handle
from mlir_memopt.transforms.bufferize.native import OpsByName
from mlir_memopt.transforms.bufferize.snippets import commas, replace_by_text, tensor_type


def lower_packing(ops: OpsByName) -> None:
    for op in ops.get("linalg.pack", ()):
        if len(op.results):
            replace_by_text(op, _pack(op))
    for op in ops.get("linalg.unpack", ()):
        if len(op.results):
            replace_by_text(op, _unpack(op))


class _Tiling:
    """The split form has each dimension of the plain tensor, then its tile if it has one."""

    def __init__(self, op: Handle, packed_operand: int) -> None:
        attributes, packed = op.attributes, op.operands[packed_operand].type
        tiled = list(attributes["inner_dims_pos"])
        rank = packed.rank - len(tiled)
        outer = list(attributes["outer_dims_perm"]) if "outer_dims_perm" in attributes else []
        groups = [[(outer or range(rank)).index(d)] for d in range(rank)]
        for number, dimension in enumerate(tiled):
            groups[dimension].append(rank + number)

        self.order = [dimension for group in groups for dimension in group]
        """For each dimension of the split form, that of the packed tensor."""
        self.inverse = [self.order.index(d) for d in range(packed.rank)]
        self.reassociation = [[self.inverse[d] for d in group] for group in groups]
        self.split_sizes = [packed.shape[d] for d in self.order]
        self.split = tensor_type(self.split_sizes, packed.element_type)
        self.padded_sizes = [_product([packed.shape[d] for d in group]) for group in groups]
        self.padded = tensor_type(self.padded_sizes, packed.element_type)
        self.lines = [f"%c{d} = arith.constant {d} : index" for d in range(packed.rank)]
        """They define `%split0` and so on: the sizes of the split form."""
        for number, dimension in enumerate(self.order):
            self.lines += [
                f"%split{number} = tensor.dim %arg{packed_operand}, %c{dimension} : {packed}"
            ]


def _pack(op: Handle) -> list[str]:
    tiling, plain, packed = _Tiling(op, 1), op.operands[0].type, op.result.type
    lines, padded = tiling.lines, tiling.padded
    if op.attributes["operandSegmentSizes"][2]:
        highs: list[object] = []
        for d, group in enumerate(tiling.reassociation):
            if DYNAMIC not in (plain.shape[d], tiling.padded_sizes[d]):
                highs.append(tiling.padded_sizes[d] - plain.shape[d])
                continue
            whole = f"%split{group[0]}"
            if group[1:]:
                lines += [f"%whole{d} = arith.muli {whole}, %split{group[1]} : index"]
                whole = f"%whole{d}"
            lines += [f"%size{d} = tensor.dim %arg0, %c{d} : {plain}"]
            lines += [f"%high{d} = arith.subi {whole}, %size{d} : index"]
            highs.append(f"%high{d}")
        lines += [
            f"%padded = tensor.pad %arg0 low{[0] * plain.rank} high[{commas(highs)}] {{",
            f"^bb0({commas(f'%i{d}: index' for d in range(plain.rank))}):",
            f"tensor.yield %arg2 : {plain.element_type} }} : {plain} to {padded}",
        ]
    else:
        lines += [f"%padded = tensor.cast %arg0 : {plain} to {padded}"]
    sizes = _named("%split", tiling.split_sizes)
    return [
        *lines,
        f"%split = tensor.expand_shape %padded {tiling.reassociation} output_shape [{sizes}]",
        f"  : {padded} into {tiling.split}",
        f"%result = linalg.transpose ins(%split : {tiling.split}) outs(%arg1 : {packed})",
        f"  permutation = {tiling.inverse}",
    ]


def _unpack(op: Handle) -> list[str]:
    tiling, packed, plain = _Tiling(op, 0), op.operands[0].type, op.result.type
    split, padded, rank = tiling.split, tiling.padded, plain.rank
    dynamic = commas(f"%split{d}" for d, n in enumerate(tiling.split_sizes) if n == DYNAMIC)
    box = f"{[0] * rank} [{_named('%size', plain.shape)}] {[1] * rank}"
    return [
        *tiling.lines,
        *(f"%size{d} = tensor.dim %arg1, %c{d} : {plain}" for d in range(rank)),
        f"%empty = tensor.empty({dynamic}) : {split}",
        f"%split = linalg.transpose ins(%arg0 : {packed}) outs(%empty : {split})",
        f"  permutation = {tiling.order}",
        f"%padded = tensor.collapse_shape %split {tiling.reassociation} : {split} into {padded}",
        f"%plain = tensor.extract_slice %padded {box} : {padded} to {plain}",
        f"%result = linalg.copy ins(%plain : {plain}) outs(%arg1 : {plain}) -> {plain}",
    ]


def _product(sizes: list[int]) -> int:
    return DYNAMIC if DYNAMIC in sizes else prod(sizes)


def _named(prefix: str, shape: list[int]) -> str:
    return commas(f"{prefix}{d}" if size == DYNAMIC else size for d, size in enumerate(shape))
