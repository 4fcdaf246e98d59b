"""The filter's accuracy and speed, and the search that tuned it."""
