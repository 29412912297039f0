"""Recomputes a value rather than hold it."""
