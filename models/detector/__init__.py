"""A compact Mask R-CNN for aircraft, vehicles and people."""
