"""Tells a solid newcomer from a change of light, given the scene as it was."""
