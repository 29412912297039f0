"""The matrix instructions of each GPU target, and how they deal their operands out to lanes."""

from typing import Literal, NamedTuple, TypeAlias

TargetName: TypeAlias = Literal["amdgpu", "nvgpu"]


class Instruction(NamedTuple):
    """`acc += lhs * rhs` on one subgroup. The last three fields are one lane's elements."""

    inputs: tuple[str, ...]
    accumulators: tuple[str, ...]
    m: int
    n: int
    k: int
    lhs: dict[str, int]
    rhs: dict[str, int]
    acc: dict[str, int]


class Subgroup(NamedTuple):
    lanes: int
    instructions: tuple[Instruction, ...]
    """Largest first: the first that tiles a contraction is the one used."""


def _mfma(size: int, k: int) -> Instruction:
    """A lane has four consecutive elements of each input, and part of one accumulator column."""
    lhs, rhs, acc = {"m": 1, "k": 4}, {"n": 1, "k": 4}, {"m": size * size // 64, "n": 1}
    return Instruction(("f16",), ("f32",), size, size, k, lhs, rhs, acc)


def _mma_sync(inputs: str, accumulators: str, m: int, k: int) -> Instruction:
    """The lanes form an 8x4 grid: four of them share a row of each operand."""
    lhs, rhs, acc = {"m": m // 8, "k": k // 4}, {"n": 1, "k": k // 4}, {"m": m // 8, "n": 2}
    return Instruction(tuple(inputs.split()), tuple(accumulators.split()), m, 8, k, lhs, rhs, acc)


TARGETS: dict[TargetName, Subgroup] = {
    "amdgpu": Subgroup(64, (_mfma(32, k=8), _mfma(16, k=16))),
    "nvgpu": Subgroup(
        32,
        (
            _mma_sync("f16", "f16 f32", m=16, k=16),
            _mma_sync("f16", "f16 f32", m=16, k=8),
            _mma_sync("bf16", "f32", m=16, k=16),
            _mma_sync("bf16", "f32", m=16, k=8),
            _mma_sync("f32 tf32", "f32", m=16, k=8),
            _mma_sync("f32 tf32", "f32", m=16, k=4),
            _mma_sync("f64", "f64", m=8, k=4),
            _mma_sync("i8", "i32", m=16, k=32),
            _mma_sync("i8", "i32", m=16, k=16),
            _mma_sync("i4", "i32", m=16, k=64),
            _mma_sync("i4", "i32", m=16, k=32),
        ),
    ),
}
