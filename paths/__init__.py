"""The starter project: robots that play the embedded game."""
