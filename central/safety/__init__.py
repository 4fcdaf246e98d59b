"""Decides, from tracks and clearances, what the tower must be told."""
