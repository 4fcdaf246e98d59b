"""Reports from a recording, each one HTML page that needs nothing else."""
