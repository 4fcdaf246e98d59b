"""Coverage-guided fuzzing of our own parsers: `python -m fuzz --help`."""
