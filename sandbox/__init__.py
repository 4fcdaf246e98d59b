"""Scenarios, virtual cameras and sensors, and the demo."""
