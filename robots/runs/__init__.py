"""Conducting a run, a soak or a capacity search."""
