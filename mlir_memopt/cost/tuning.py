"""The constants by which transforms weigh one choice against another. None affects legality.

A bound that only keeps a search linear stands beside that search.
"""

ARENA_FRAGMENTATION = 1.25
"""How far above the peak of separate allocations an arena may peak. A real heap has gaps too."""

PACKING_REUSE = 16
"""A transpose stays if it makes contiguous an operand that is read this many times."""

DONATED_RESULT_SHARE = 1 / 16
"""A result moves into a donated argument if it is this much of the peak. Its caller must then not
free it, which is a poor trade for the 12 bytes of a classifier's scores."""

UNALIGNED_BYTES = 1 << 20
"""A function with no larger buffer drops the alignment that bufferization adds. That is 128 of the
1,408 heap bytes of MLPerf Tiny's autoencoder, and under 0.3% of MobileNetV2's."""
