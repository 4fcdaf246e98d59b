"""Fitting several trajectories to unlabelled points, by EM (Liu, Li and Sheng)."""
