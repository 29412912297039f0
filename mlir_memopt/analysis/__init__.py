"""Facts about a snapshot. Nothing here changes the IR."""
