"""The inputs and outputs of a library, as its caller sees them."""

from dataclasses import dataclass, field
from math import prod

from mlir_memopt.converters import Annotation

C_TYPES = {
    "i1": "bool",
    **{f"{sign}i{bits}": f"int{bits}_t" for sign in ("", "s") for bits in (8, 16, 32, 64)},
    **{f"ui{bits}": f"uint{bits}_t" for bits in (8, 16, 32, 64)},
    "index": "intptr_t",
    "f16": "uint16_t",
    "bf16": "uint16_t",
    "f32": "float",
    "f64": "double",
}
"""By MLIR's name. C has no portable 16-bit floats, so those are passed as their bits."""


@dataclass
class Tensor:
    """An input or an output: dense, in row-major order."""

    role: str
    """Such as `input_0`. It is the name of the parameter, and part of the names of the macros."""
    element: str
    element_bytes: int
    shape: tuple[int, ...]
    """With the bound of each size that varies."""
    argument: int
    """Its position among the arguments of the planned function."""
    is_written: bool = False
    by_value: bool = False
    state: "Tensor | None" = None
    """For an output, the input whose memory it takes over."""
    offset: int = 0
    """In the arena, if it lives there."""
    sizes: "dict[int, Tensor]" = field(default_factory=dict)
    """By dimension, the scalar that gives an input's size or takes an output's, if that varies."""
    annotation: Annotation = field(default_factory=Annotation)

    @property
    def bytes(self) -> int:
        return prod(self.shape) * self.element_bytes


@dataclass
class Interface:
    """What the entry point takes."""

    in_arena: bool
    inputs: list[Tensor] = field(default_factory=list)
    outputs: list[Tensor] = field(default_factory=list)
    arena_bytes: int = 0
    arena_alignment: int = 1

    @property
    def parameters(self) -> list[Tensor]:
        """Those that come before the arena."""
        if self.in_arena:
            return []
        tensors = self.inputs + [output for output in self.outputs if output.state is None]
        return [each for tensor in tensors for each in (tensor, *tensor.sizes.values())]
