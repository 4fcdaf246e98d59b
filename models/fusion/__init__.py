"""Several sources' reports of one object, made into one position."""
