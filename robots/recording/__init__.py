"""Captures in, a project out."""
