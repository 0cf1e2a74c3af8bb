"""The server under test: launching it, and watching its process and its metrics."""
