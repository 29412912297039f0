"""Turns tensor programs into memref ones."""
