"""Draws shaded 3-D aircraft, vehicles and people on an airfield."""
