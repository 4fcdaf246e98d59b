"""The whole system on a built-in airfield."""
