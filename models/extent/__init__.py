"""The particle filter for several extended targets (Han and Han)."""
