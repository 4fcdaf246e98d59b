"""The tracker's identities and speed."""
