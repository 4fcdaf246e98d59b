"""The particle filter for extended targets, beside two PHD filters."""
