"""Trains the change network. Needs the train extra."""
