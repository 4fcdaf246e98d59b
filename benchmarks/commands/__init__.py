"""Every command, timed as a user runs it."""
