"""Records what the central node heard and said, and reads it back."""
