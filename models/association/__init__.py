"""Indexes and global assignment, over plain arrays."""
