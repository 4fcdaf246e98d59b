"""Checks a computer's equipment, and says how to mend what is wrong."""
