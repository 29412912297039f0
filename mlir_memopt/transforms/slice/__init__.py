"""Runs linalg ops a slice at a time."""
