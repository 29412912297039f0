"""Proves that the threads of a workgroup, each storing its part, together set a whole buffer.

With 16 x 16 threads, this leaves nothing of what an earlier iteration stored:

    memref.store %v, %tile[%y, %x] : memref<16x16xf32, 3>

The offset, 16 * y + x, is a sum of counters that vary independently, and it reaches each element.
`%tile[%x, %x]` has as many stores, but uses one counter twice and sets only the diagonal.
"""

from mlir_memopt.analysis.buffers import Access
from mlir_memopt.analysis.layouts import StridedLayout
from mlir_memopt.analysis.loops import bounds_of
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.model.records import Block, Op, Value
from mlir_memopt.model.sizes import Size, Symbol, terms_of, total, variable

_LAUNCH_THREAD_IDS = range(3, 6)
"""Among the arguments of a `gpu.launch` body. The workgroup's sizes are six places later."""


def overwrites(memory: Memory, kernel: Op, access: Access, block: Block) -> bool:
    """Whether one run of `block` by every thread sets all elements through `access`."""
    if access.op.block is block and memory.sets_everything(access):
        return True
    whole, stored = memory.layouts.of(access.buffer.value), _stored(memory, access)
    counters = _Counters(memory, kernel)
    if whole is None or stored is None or not counters.add_loops(access.op, block):
        return False
    offset, lanes = stored
    axes = counters.axes(offset)
    return axes is not None and StridedLayout(0, *zip(*axes, (lanes, 1), strict=True)).fills(
        whole.count
    )


def _stored(memory: Memory, access: Access) -> tuple[Size, int] | None:
    """The first element that a thread stores, and how many consecutive ones."""
    op, scalars, layout = access.op, memory.scalars, memory.layouts.of(access.value)
    if layout is None or op.name not in ("memref.store", "affine.store", "vector.store"):
        return None
    indices: list[Size] | None = [scalars.value(index) for index in op.operands[2:]]
    lanes, stored, element = 1, op.operands[0].handle.type, access.value.type.element
    if op.name == "affine.store":
        indices = scalars.apply(op.attribute("map"), op.operands[2:])
    elif op.name == "vector.store":
        if stored.element_type != element.handle or not element.fills_its_bytes:
            return None
        if stored.rank != 1 or stored.scalable or layout.strides[-1:] != (1,):
            return None
        lanes = stored.shape[0]
    if indices is None:
        return None
    return layout.offset + total(i * s for i, s in zip(indices, layout.strides, strict=True)), lanes


class _Counters:
    """Values that take every step of a known range independently: thread ids and loop indices."""

    def __init__(self, memory: Memory, kernel: Op) -> None:
        self._memory = memory
        self._kernel = kernel
        self._loops: dict[Value, tuple[int, int, str | None]] = {}
        """Trips and step of an induction variable, and the thread dimension that it includes."""

    def add_loops(self, op: Op, block: Block) -> bool:
        """Learn the loops around `op`. False if they may not run it."""
        while op.block is not block:
            op = op.block.parent
            bounds = bounds_of(op, self._memory.scalars)
            for index, (lower, upper, step) in zip(op.body.arguments, bounds or (), strict=False):
                step, thread = self._number(step), self._thread(self._sole_value(lower))
                if not (isinstance(upper, int) and upper > 0 and step):
                    return False
                if lower == 0:
                    self._loops[index] = -(-upper // step), step, None
                elif thread and self._extent(thread) == step:  # The threads take turns.
                    self._loops[index] = upper, 1, thread
                else:
                    return False
            if not bounds:
                return False
        return True

    def axes(self, offset: Size) -> list[tuple[int, int]] | None:
        """`offset` as a sum over independent ranges: (extent, stride) of each."""
        factors: dict[Value, int] = {}
        for monomial, factor in terms_of(offset).items():
            value = self._sole_value(variable(monomial[0])) if len(monomial) == 1 else None
            if value is None:
                return None
            factors[value] = factor
        # A loop that starts at the thread id already includes that id, which is then not free.
        taken = [thread for _, _, thread in self._loops.values() if thread]
        axes, parts = [], []
        for value, factor in factors.items():
            counter, part, divisor = self._split(value)
            thread = self._thread(counter)
            extent, step = (
                (self._extent(thread), 1) if thread else self._loops.get(counter, (0, 0))[:2]
            )
            if not extent or (part and (step != 1 or extent % divisor)) or thread in taken:
                return None
            parts.append((thread or counter, part, divisor))
            axes.append(
                ({"": extent, "div": extent // divisor, "rem": divisor}[part], step * factor)
            )
        return axes if len(set(taken)) == len(taken) and _are_independent(parts) else None

    def _split(self, value: Value) -> tuple[Value, str, int]:
        """A counter, and whether `value` is all of it or its quotient or remainder by a number."""
        op = value.op
        if op and op.name in ("arith.divui", "arith.divsi", "arith.remui", "arith.remsi"):
            counter, divisor = (self._memory.scalars.value(operand) for operand in op.operands)
            if (source := self._sole_value(counter)) and isinstance(divisor, int) and divisor > 0:
                return source, op.name[len("arith.") : -2], divisor
        return value, "", 1

    def _sole_value(self, size: Size) -> Value | None:
        match list(terms_of(size).items()):
            case [((Symbol(value_id, "scalar"),), 1)]:
                return self._memory.snapshot.values[value_id]
        return None

    def _thread(
        self, value: Value | None, name: str = "gpu.thread_id", shift: int = 0
    ) -> str | None:
        """The dimension that `value` is the thread id of, or whatever `name` gives."""
        if value and value.op and value.op.name == name:
            return str(value.op.attribute("dimension"))[-2]
        is_launch = value and value.block is self._kernel.body and self._kernel.name == "gpu.launch"
        if value and is_launch and value.index - shift in _LAUNCH_THREAD_IDS:
            return "xyz"[value.index - shift - _LAUNCH_THREAD_IDS.start]
        return None

    def _number(self, size: Size) -> int:
        """A positive constant or a known size of the workgroup; otherwise 0."""
        if isinstance(size, int):
            return max(size, 0)
        thread = self._thread(self._sole_value(size), "gpu.block_dim", shift=6)
        return self._extent(thread) if thread else 0

    def _extent(self, thread: str) -> int:
        """The threads along a dimension, or 0 if that is not known."""
        kernel, dimension = self._kernel, "xyz".index(thread)
        if kernel.name == "gpu.launch":
            tokens = kernel.attribute("operandSegmentSizes")[0]
            size = self._memory.scalars.value(kernel.operands[tokens + 3 + dimension])
            return size if isinstance(size, int) else 0
        name = "known_block_size" if kernel.name == "gpu.func" else "gpu.known_block_size"
        sizes = kernel.attribute(name)
        return 0 if sizes is None else int(sizes[dimension])


def _are_independent(parts: list[tuple[str | Value, str, int]]) -> bool:
    """Each counter is used once, or as the quotient and the remainder by one number."""
    for counter in {counter for counter, _, _ in parts}:
        uses = sorted((part, divisor) for other, part, divisor in parts if other == counter)
        if len(uses) > 1 and uses != [("div", uses[0][1]), ("rem", uses[0][1])]:
            return False
    return True
