"""Learning what recorded players do."""
