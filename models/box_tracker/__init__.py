"""Follows boxes from picture to picture, in numba."""
