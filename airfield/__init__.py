"""The shared vocabulary: site file, geometry, messages and units."""
