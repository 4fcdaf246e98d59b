"""A printed mat, one webcam and small models, standing in for an airport."""
