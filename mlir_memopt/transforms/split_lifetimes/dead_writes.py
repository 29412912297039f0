"""Erases writes to local buffers that nothing reads."""

from collections import defaultdict

from mlir_memopt.analysis.buffers import Access, Buffer
from mlir_memopt.analysis.memory import Memory
from mlir_memopt.model.records import Op
from mlir_memopt.model.semantics import READ, WRITE, Kind
from mlir_memopt.passes.function_pass import Remarks
from mlir_memopt.rewriting.rewriter import Rewriter


def erase_dead_writes(rewriter: Rewriter, remarks: Remarks) -> None:
    """One backward sweep, so that what only fed a dead write goes as well."""
    memory = rewriter.refresh()
    private = [buffer for buffer in memory.managed if not buffer.may_alias]
    by_op: dict[Op, list[Access]] = defaultdict(list)
    never_read = set(private)
    for buffer in private:
        for access in buffer.accesses:
            by_op[access.op].append(access)
            if access.use & READ:
                never_read.discard(buffer)
    unneeded = set(private)
    next_read: dict[Buffer, Op] = {}

    def is_dead(buffer: Buffer, op: Op) -> bool:
        # Inside a loop, an op that comes earlier in the text may still read it.
        return buffer in never_read or (buffer in unneeded and op.block is buffer.home)

    for op in reversed(memory.function.ops):
        accesses = by_op.get(op)
        if accesses is None:
            continue
        writes = [access for access in accesses if access.use & WRITE]
        if writes and all(is_dead(a.buffer, op) for a in writes) and _only_does(memory, writes):
            remarks.did(op, "erased a write to {} that nothing reads", writes[0].buffer)
            rewriter.editor.erase(op)
            continue
        for access in writes:
            buffer = access.buffer
            if access is buffer.accesses[0]:  # There is no earlier write that could be dead.
                continue
            is_read_in_body = buffer in next_read and op.contains(next_read[buffer])
            if op.block is buffer.home and memory.sets_everything(access) and not is_read_in_body:
                unneeded.add(buffer)
        for access in accesses:
            if access.use & READ:
                unneeded.discard(access.buffer)
                next_read[access.buffer] = op


def _only_does(memory: Memory, writes: list[Access]) -> bool:
    """Whether these writes are all that their op does."""
    op, structured = writes[0].op, writes[0].structured
    if structured:
        targets = [structured.operands[output] for output in structured.outputs]
        harmless = not (structured.body.aborts or structured.body.has_effects)
    else:
        semantics = op.semantics
        uses = ((v, semantics.uses.get(i, semantics.use)) for i, v in enumerate(op.operands))
        targets = [value for value, use in uses if value.memref and use & ~READ]
        harmless = op.kind is Kind.ACCESS and not (semantics.fence or op.results or op.regions)
    every_target = sum(len(memory.roots[target]) for target in targets) == len(writes)
    return harmless and every_target and op.block.parent.name != "vector.mask"
