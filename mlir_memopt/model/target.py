"""What is assumed of the machine that will run the program."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    vector_length: int = 16
    """The contiguous elements that an inner loop needs to vectorise: 512 bits of f32."""
    first_level_cache: int = 32 * 1024
    work_per_byte: int = 2
    """The multiply-adds that take as long as reading one byte of an operand.

    Fitting time to rows for OpenBLAS's sgemm on an AMD EPYC core gives 1.8 with 768 x 3072
    weights, and 3.3 with 256 x 256.
    """


HOST = Target()
