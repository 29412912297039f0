"""The constants by which transforms weigh one choice against another. None affects legality.

A bound that only keeps a search linear stands beside that search.
"""

ARENA_FRAGMENTATION = 1.25
"""How far above the peak of separate allocations an arena may peak. A real heap has gaps too."""

PACKING_REUSE = 16
"""A transpose stays if it makes contiguous an operand that is read this many times."""
