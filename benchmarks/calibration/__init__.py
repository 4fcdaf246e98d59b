"""Calibration from marks and from traffic, and the placing of noses."""
