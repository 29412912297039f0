"""Moves an element-wise cast into the body of the op that reads its result."""

from dataclasses import dataclass

from mlir_memopt.analysis.buffers import Access
from mlir_memopt.analysis.scalars import Scalars
from mlir_memopt.analysis.structured import StructuredOp
from mlir_memopt.model.records import Op
from mlir_memopt.model.semantics import READ, WRITE
from mlir_memopt.model.sizes import estimate, product
from mlir_memopt.rewriting.editor import Editor

_SIGNED_WIDENINGS = ("arith.extf", "arith.extsi", "arith.sitofp")
"""What a named contraction does by itself to an operand that is narrower than its result."""
_CASTS = (*_SIGNED_WIDENINGS, "arith.extui", "arith.uitofp", "arith.index_cast")
_CONTRACTIONS = ("linalg.matmul", "linalg.batch_matmul", "linalg.matvec", "linalg.vecmat")


@dataclass(frozen=True)
class Cast:
    """A structured op that only widens each element."""

    structured: StructuredOp
    scalar_op: Op

    @staticmethod
    def of(structured: StructuredOp) -> "Cast | None":
        core = structured.core
        if not core.regions or structured.body.uses != (READ, WRITE) or len(core.body.ops) != 2:
            return None
        cast, end = core.body.ops
        source, target = (operand.memref for operand in core.operands)
        if not (source and target and cast.name in _CASTS and end.operands == [cast.result]):
            return None
        widens = (source.element.bytes or 0) <= (target.element.bytes or 0)
        return (
            Cast(structured, cast) if widens and cast.operands == core.body.arguments[:1] else None
        )

    def fits(self, reader: Access, scalars: Scalars) -> bool:
        """Whether the reader can do the cast, and at little cost."""
        structured = reader.structured
        if structured is None or structured.maps is None:
            return False
        core = structured.core
        if core.name in _CONTRACTIONS:
            casts_signed = "unsigned" not in str(core.attribute("cast"))
            is_final_type = reader.value.type.element is core.operands[-1].type.element
            return self.scalar_op.name in _SIGNED_WIDENINGS and casts_signed and is_final_type
        points, casts = (
            estimate(product(k.extents(scalars))) for k in (structured, self.structured)
        )
        return core.name == "linalg.generic" and points <= 2 * casts

    def inline(self, editor: Editor, readers: list[Access]) -> None:
        """Cast in the bodies of readers whose operands now have the narrow type."""
        ir, narrow = editor.ir, self.scalar_op.operands[0].handle.type
        for reader in readers:
            assert reader.structured is not None
            core = reader.structured.core
            if core.regions:
                argument = core.body.arguments[reader.operand]
                cast = editor.clone(self.scalar_op, before=core.body.ops[0])
                editor.replace_uses(argument, cast.result)
                argument.handle.set_type(narrow)
                editor.set_operand(cast, 0, argument)
            else:  # The snapshot leaves out the bodies of named ops.
                block = core.handle.regions[0].blocks[0]
                handle = block.arguments[reader.operand]
                clone = self.scalar_op.handle.clone(ir.InsertionPoint.at_block_begin(block))
                handle.replace_all_uses_with(clone.result)
                handle.set_type(narrow)
                clone.operands[0] = handle
