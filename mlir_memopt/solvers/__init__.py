"""Offsets and orders: from numbers to numbers, with no knowledge of the IR."""
