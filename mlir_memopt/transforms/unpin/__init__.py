"""Turns buffers that the other passes would have to leave alone into plain allocations."""
