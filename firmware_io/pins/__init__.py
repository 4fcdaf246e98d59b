"""GPIO pins, on gpiozero."""
