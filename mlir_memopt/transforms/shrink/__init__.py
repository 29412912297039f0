"""Computes and stores only the regions of a buffer that are read."""
