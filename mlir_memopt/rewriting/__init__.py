"""Edits that keep the live IR and its snapshot in step."""
