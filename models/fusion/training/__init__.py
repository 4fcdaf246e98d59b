"""Training Trans-Attention. Needs torch."""
