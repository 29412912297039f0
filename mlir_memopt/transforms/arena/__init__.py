"""Packs buffers into arenas."""
