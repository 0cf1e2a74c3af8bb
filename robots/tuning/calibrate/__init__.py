"""Finds the value of a game's knob for each level."""
