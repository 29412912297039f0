"""Offsets, orders and slices: decisions made on numbers alone."""
