"""Surveillance feeds, live and from files, as plots."""
