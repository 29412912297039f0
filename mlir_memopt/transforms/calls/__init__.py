"""Lets the buffers that cross a call be planned with those of its caller."""
