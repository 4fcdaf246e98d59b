"""FHMM-IMM: an interacting multiple model filter whose mode switching adapts."""
