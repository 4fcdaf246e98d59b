"""Stands a solid body on the ground so that it fills an outline in a picture."""
