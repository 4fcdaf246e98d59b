"""The half-adder circuit and its service."""
