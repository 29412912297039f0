"""Compares what the rewriter has kept up to date with a fresh analysis of the same IR."""

from contextlib import ExitStack, contextmanager
from functools import wraps
from unittest.mock import patch

from mlir_memopt.analysis.program import Program
from mlir_memopt.model.semantics import COVER, WRITE
from mlir_memopt.rewriting.rewriter import Rewriter
from mlir_memopt.transforms.moves.producing import Producing
from mlir_memopt.transforms.moves.reading import Reading


@contextmanager
def checking_analyses():
    """Compare after each `refresh`, and after each rewrite that goes on without one."""

    def checked(method, rewriter_of):
        @wraps(method)
        def call(self, *arguments):
            rewriter = rewriter_of(self)
            result = method(self, *arguments)
            if seen.get(rewriter) != rewriter.editor.edits:
                seen[rewriter] = rewriter.editor.edits
                compare(rewriter)
            return result

        return call

    seen = {}
    with ExitStack() as stack:
        for owner, name, rewriter_of in (
            (Rewriter, "refresh", lambda rewriter: rewriter),
            (Reading, "drop", lambda sweep: sweep.rewriter),
            (Producing, "drop", lambda sweep: sweep.rewriter),
        ):
            stack.enter_context(
                patch.object(owner, name, checked(getattr(owner, name), rewriter_of))
            )
        yield


def compare(rewriter):
    """The kept analysis may assume more, as a callee's old summary does, but never less."""
    program = Program(rewriter.program.snapshot.root)
    [function] = [f for f in program.functions if f.op.handle == rewriter.function.op.handle]
    kept_of = _match_ops(rewriter.function.op, function.op)
    kept, fresh = rewriter.memory, program.memory(function)
    by_handle = {buffer.value.handle: buffer for buffer in kept.buffers}
    for new in fresh.buffers:
        if not new.accesses:
            continue
        old = by_handle.get(new.value.handle)
        assert old, f"the kept analysis lacks {new.type.handle}"
        accesses = [access for access in old.accesses if not access.op.erased]
        assert [a.op.start for a in accesses] == sorted(a.op.start for a in accesses)
        by_place = {(access.op, access.operand): access for access in accesses}
        for access in new.accesses:
            found = by_place.get((kept_of[access.op], access.operand))
            assert found, f"the kept analysis lacks an access by '{access.op.name}'"
            assert not access.use & ~found.use & ~COVER, f"'{access.op.name}' has another use"
            assert found.value.handle == access.value.handle
            assert old in kept.roots[found.value]
            if access.use & WRITE:
                assert kept.is_written(old, found.op.start - 1, found.op.end)
        order = [by_place[kept_of[access.op], access.operand].op for access in new.accesses]
        wanted = set(order)
        assert [*dict.fromkeys(order)] == [*dict.fromkeys(a.op for a in accesses if a.op in wanted)]
        assert old.may_alias or not new.may_alias


def _match_ops(kept, fresh):
    """The kept record of each op. The two snapshots must hold the same ops, operands and types."""
    pairs = list(zip(kept.walk(), fresh.walk(), strict=True))
    for old, new in pairs:
        assert old.handle == new.handle and not old.erased, f"'{old.name}' is out of place"
        assert [v.handle for v in old.operands] == [v.handle for v in new.operands], old.name
        for before, after in zip(old.operands, new.operands, strict=True):
            assert old in before.users, f"'{old.name}' is not listed as a user"
            assert (before.memref and before.type.handle) == (after.memref and after.type.handle)
    return {new: old for old, new in pairs}
