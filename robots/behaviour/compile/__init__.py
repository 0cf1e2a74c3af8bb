"""Checks rows and conditions at load, and binds them to what runs."""
