"""Infers each lane's share of the vectors in a GPU kernel."""
