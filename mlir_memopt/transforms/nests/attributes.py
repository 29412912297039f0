"""The attributes of generics and affine ops, each parsed once."""

from functools import cache

from mlir_memopt.bindings import Handle
from mlir_memopt.model.affine import Linear, LinearMap


@cache
def map_text(loops: int, forms: LinearMap) -> str:
    def spell(form: Linear) -> str:
        terms = [f"d{loop} * {factor}" for loop, factor in form.terms]
        return " + ".join([*terms, str(form.constant)])

    dimensions = ", ".join(f"d{loop}" for loop in range(loops))
    return f"affine_map<({dimensions}) -> ({', '.join(map(spell, forms))})>"


class Attributes:
    """Parses each attribute once."""

    def __init__(self, ir: Handle) -> None:
        self.parse = cache(ir.Attribute.parse)
        self.of_generic = cache(self._of_generic)

    def _of_generic(
        self, loops: int, maps: tuple[LinearMap, ...], inputs: int
    ) -> dict[str, Handle]:
        moving = {loop for forms in maps[inputs:] for form in forms for loop, _ in form.terms}
        kinds = ("parallel" if loop in moving else "reduction" for loop in range(loops))
        iterators = ", ".join(f"#linalg.iterator_type<{kind}>" for kind in kinds)
        return {
            "indexing_maps": self.parse(f"[{', '.join(map_text(loops, each) for each in maps)}]"),
            "iterator_types": self.parse(f"[{iterators}]"),
            "operandSegmentSizes": self.parse(f"array<i32: {inputs}, {len(maps) - inputs}>"),
        }
