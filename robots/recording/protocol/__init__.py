"""Finding the protocol of recorded traffic, and reading its messages."""
