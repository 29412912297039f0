"""Shares workgroup memory without an arena, for SPIR-V, which cannot view bytes as another type.

%a = memref.alloc() : memref<64xf32, 3>          %a = memref.alloc() : memref<64xf32, 3>
%b = memref.alloc() : memref<64xf32, 3>
... %a ...                                 ->    ... %a ...
gpu.barrier                                      gpu.barrier
... %b ...                                       ... %a ...
"""

from collections import defaultdict
from collections.abc import Sequence

from mlir_memopt.analysis.buffers import Buffer
from mlir_memopt.model.records import Op
from mlir_memopt.rewriting.builder import Builder
from mlir_memopt.rewriting.editor import Editor
from mlir_memopt.transforms.workgroup.packing import alignment_of, erase_attributions
from mlir_memopt.transforms.workgroup.turns import Turns


def mergeable(turns: Turns) -> list[list[Buffer]]:
    """The buffers in groups, each of which can be one buffer."""
    alike: dict[object, list[Buffer]] = defaultdict(list)
    for buffer in turns.lifetimes:
        is_static = None not in (buffer.type.shape or ())
        type = buffer.type if is_static else buffer
        alike[type, alignment_of(buffer), buffer.op.name].append(buffer)
    groups: dict[object, list[Buffer]] = defaultdict(list)
    for kind, buffers in alike.items():
        for buffer, offset in zip(buffers, turns.place(buffers).offsets, strict=True):
            groups[kind, offset].append(buffer)
    return list(groups.values())


def merge(editor: Editor, kernel: Op, buffers: Sequence[Buffer]) -> None:
    """Replace the other buffers by the first, which then lasts as long as the kernel."""
    host, *guests = buffers
    frees = [free for buffer in buffers for free in buffer.frees]
    for free in frees:
        editor.erase(free)
    for guest in guests:
        editor.replace_uses(guest.value, host.value)
    if host.value.op is None:
        erase_attributions(editor, kernel, [guest.value for guest in guests])
        return
    for guest in guests:
        editor.erase(guest.op)
    if kernel.body.first and kernel.body.first is not host.op:
        editor.move(host.op, before=kernel.body.first)
    if frees:
        Builder(editor, kernel.body.terminator, host.op).dealloc(host.value)
