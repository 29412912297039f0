"""Gives each content a buffer of its own."""
