"""What the calibrate commands need from other packages."""
