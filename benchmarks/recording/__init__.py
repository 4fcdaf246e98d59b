"""What recording costs, and what survives a kill."""
