"""Plots in, one track per real object out."""
