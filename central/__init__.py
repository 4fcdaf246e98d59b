"""The central node."""
