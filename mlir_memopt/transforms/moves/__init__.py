"""Drops copies, transposes, broadcasts and casts."""
