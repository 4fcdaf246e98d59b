"""Algorithms over arrays, with their weights and training. No devices or sockets."""
