"""Raises the loop nests of a function for as long as transforms run on it.

    affine.for %i = 0 to 8 {                                            affine.for %i = 0 to 2 {
      %x = affine.load %a[%i]         linalg.generic ins(%a) outs(%b)     %x = affine.load ...
      ...                       =>      { ... }                     =>    ...
      affine.store %y, %b[%i]         and any transform of it             affine.store ...
    }                                                                   }

So no transform knows about loops, and no linalg op is left for the user's pipeline to lower.
"""

from collections.abc import Callable, Sequence

from mlir_memopt.cost.live_bytes import LiveBytes
from mlir_memopt.model.records import Op
from mlir_memopt.passes.function_pass import Remarks
from mlir_memopt.rewriting.checkpoint import Checkpoint
from mlir_memopt.rewriting.rewriter import Rewriter
from mlir_memopt.transforms.nests.attributes import Attributes
from mlir_memopt.transforms.nests.finding import find_nests
from mlir_memopt.transforms.nests.generics import Generic
from mlir_memopt.transforms.nests.nest_writer import Style
from mlir_memopt.transforms.nests.originals import Original
from mlir_memopt.transforms.nests.outer_loops import Outline, StandIn
from mlir_memopt.transforms.nests.statements import Nest
from mlir_memopt.transforms.nests.write_back import WRITER, Writer, write_back


def with_nests_raised(rewriter: Rewriter, remarks: Remarks, transform: Callable[[], None]) -> None:
    """Temporaries, as for wide accumulators, usually get sliced away. If not, it starts again."""
    program, memory = rewriter.program, rewriter.refresh()
    is_undoable = len(rewriter.function.op.regions[0]) == 1
    found = find_nests(memory, remarks, allows_temporaries=is_undoable)
    if any(isinstance(each, Nest) and each.temporaries for each in found):
        ceilings, checkpoint = LiveBytes(program, memory).ceilings, Checkpoint(rewriter.editor)
        _RaisedNests(rewriter).run(found, transform)
        live = LiveBytes(program, rewriter.refresh())
        if all(live.initial_peak(scale) <= ceiling for scale, ceiling in ceilings.items()):
            return
        remarks.did(rewriter.function.op, "retried, since temporaries raised the peak")
        checkpoint.roll_back()
        found = find_nests(rewriter.refresh(), remarks, allows_temporaries=False)
    _RaisedNests(rewriter).run(found, transform)


class _RaisedNests:
    def __init__(self, rewriter: Rewriter) -> None:
        self._rewriter, self._editor = rewriter, rewriter.editor
        self._scalars = rewriter.memory.scalars
        self._attributes = Attributes(rewriter.editor.ir)
        self._writers: list[Writer] = []
        self._originals: list[Original] = []
        self._maybe_unused: list[Op | None] = []

    def run(self, found: Sequence[Nest | Outline], transform: Callable[[], None]) -> None:
        rewriter, editor = self._rewriter, self._editor
        was_placed, constants = rewriter.is_placed, set(editor.constants)
        # A later nest may use what an earlier one yields, so it must hold that value first.
        for each in reversed(found):
            if isinstance(each, Nest):
                self._raise(each)
            else:
                stand_in = StandIn(editor, self._attributes, each)
                self._mark(stand_in.op, stand_in)
        raised = editor.edits
        transform()
        is_untouched = editor.edits == raised
        rewriter.refresh()
        for original in self._originals:
            if not original.restore(rewriter):
                self._maybe_unused += [each.op for each in original.detached.captured]
        write_back(rewriter, self._writers)
        self._maybe_unused += [v.op for n, v in editor.constants.items() if n not in constants]
        editor.erase_unused(self._maybe_unused)
        if was_placed and is_untouched:
            rewriter.finish_as_placed()

    def _raise(self, nest: Nest) -> None:
        editor, scalars, loop = self._editor, self._scalars, nest.op
        builder = self._rewriter.builder(loop)
        builder.index(0)  # The first constant goes to the top of the function, not among these.
        previous = loop.previous
        like = next(iter(nest.buffers)).type
        temporaries = {
            each: builder.alloc(like, each.shape, 0, each.element) for each in nest.temporaries
        }
        generics = []
        for statement in nest.statements:
            generic = Generic(builder, scalars, self._attributes, statement, temporaries)
            parallel = [number for each, number in generic.loops.items() if each in nest.parallel]
            self._mark(generic.op, Style(nest.is_affine, parallel))
            generics.append(generic)
        results = []
        for result, load in zip(loop.results, nest.results, strict=True):
            buffer = temporaries[load.place.temporary]
            results.append(builder.op("memref.load", [buffer], result.handle.type))
            editor.replace_uses(result, results[-1].result)
        helpers = []
        op = previous.next if previous else loop.block.first
        while op is not None and op is not loop:
            helpers.append(op)
            op = op.next
        original = Original(editor, scalars, nest, generics, temporaries, results, helpers)
        self._originals.append(original)
        self._maybe_unused += helpers

    def _mark(self, generic: Op, writer: Writer) -> None:
        number = self._rewriter.builder(generic).integer(len(self._writers))
        self._editor.set_attributes(generic, {WRITER: number})
        self._writers.append(writer)
