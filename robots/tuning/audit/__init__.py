"""Checks the win rates in a live game's match log."""
