"""What a pass is, and the state that consecutive passes share."""
