"""Pixels to metres."""
