"""One central node under a large airport's load."""
