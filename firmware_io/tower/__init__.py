"""The serial link to the tower. docs/tower-protocol.md describes it."""
